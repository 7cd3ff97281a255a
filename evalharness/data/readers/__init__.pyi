from .limits import MAX_CLASSES as MAX_CLASSES
from .names import find_column as find_column
from .names import find_columns as find_columns
from .read import ReadOptions as ReadOptions
from .read import read_cells as read_cells
from .read import read_table as read_table
from .read import table_from_frame as table_from_frame
from .table import TypedTable as TypedTable
