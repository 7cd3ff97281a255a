"""The ways in: a file, typed or as text, and a DataFrame."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd

from evalharness.core import InputError, ReadOptions
from evalharness.core.errors import counted
from evalharness.data.readers import (  # noqa: F401 (each registers its formats)
    arff,
    delimited,
    folder,
    json_records,
    workbook,
)
from evalharness.data.readers.columnar import frame_cells
from evalharness.data.readers.names import unique_names
from evalharness.data.readers.numbers import PLAIN, STYLES, plainly
from evalharness.data.readers.source import existing, format_of, open_source
from evalharness.data.readers.table import Cells, TypedTable
from evalharness.data.readers.typed import typed_table
from evalharness.data.readers.values import Column, Distinct, all_match, is_text
from evalharness.data.readers.words import MISSING

DEFAULTS = ReadOptions()


def read_table(
    path: str | Path, options: ReadOptions = DEFAULTS, *, like: TypedTable | None = None
) -> TypedTable:
    """A file or folder as a typed table.

    `like` is the training table, when this is its test file: it lends its column types, and
    its names if the file has none.
    """
    found = existing(path)
    with naming(found):
        return typed_table(file_cells(found, options, like), options, like)


def read_cells(path: str | Path, options: ReadOptions = DEFAULTS) -> pd.DataFrame:
    """A file's cells as text. Missing are the empty ones, and NA or the like among numbers."""
    found = existing(path)
    with naming(found):
        columns = file_cells(found, options, None).columns
    return pd.DataFrame({name: as_text(cells, options) for name, cells in columns.items()})


def table_from_frame(
    frame: pd.DataFrame, options: ReadOptions = DEFAULTS, *, like: TypedTable | None = None
) -> TypedTable:
    """A DataFrame with the types that it would have if it were saved and read again."""
    with naming("the DataFrame"):
        return typed_table(checked(frame_cells(frame), options), options, like)


@contextmanager
def naming(source: object) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {source}. {error}") from None
    except OSError as error:
        raise InputError(f"Cannot read {source}. {error.strerror or error}.") from None
    except MemoryError:
        raise InputError(
            f"Cannot read {source}. It does not fit in the memory that this process may use. "
            "Use a sample of it, or allow more memory."
        ) from None


def file_cells(path: Path, options: ReadOptions, like: TypedTable | None) -> Cells:
    source = open_source(path, options, like)
    cells = format_of(source).read(source)
    cells.notes[:0] = source.notes
    return checked(cells, options)


def checked(cells: Cells, options: ReadOptions) -> Cells:
    """The cells, if there are any, under the names that the user gave."""
    if not any(map(len, cells.columns.values())):
        raise InputError("It has no rows of data. Check that it was saved whole.")
    if options.names:
        if len(options.names) != len(cells.columns):
            raise InputError(
                f"It has {counted(len(cells.columns), 'column')} but --names gives "
                f"{len(options.names):,}. Give one name for each column."
            )
        renamed = dict(zip(cells.columns, unique_names(options.names), strict=True))
        cells.columns = {renamed[name]: column for name, column in cells.columns.items()}
        cells.target = renamed.get(cells.target or "")
        cells.text = tuple(renamed[name] for name in cells.text)
        cells.annotations = tuple(renamed[name] for name in cells.annotations)
    return cells


def as_text(column: Column, options: ReadOptions) -> pd.api.extensions.ExtensionArray:
    cells = Distinct.of(column)
    if is_text(column):
        cells = cells.tidied()
        markers = cells.among(MISSING)
        style = STYLES[","] if options.decimal == "," else PLAIN
        if not markers.all() and all_match(cells.texts.filter(~markers), style):
            cells = cells.without(markers)
            if options.decimal == ",":
                cells = cells.respelled(plainly(cells.texts, ","))
    return pd.array(cells.strings(), dtype="str")
