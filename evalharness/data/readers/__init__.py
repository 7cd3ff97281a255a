"""Files as people have them, read into tables with four kinds of column."""

from evalharness.core import ReadOptions
from evalharness.data.readers.limits import MAX_CLASSES
from evalharness.data.readers.names import find_column, find_columns
from evalharness.data.readers.read import read_cells, read_table, table_from_frame
from evalharness.data.readers.table import TypedTable

__all__ = [
    "MAX_CLASSES",
    "ReadOptions",
    "TypedTable",
    "find_column",
    "find_columns",
    "read_cells",
    "read_table",
    "table_from_frame",
]
