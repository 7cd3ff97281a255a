"""Tables that come with types: Parquet, Feather and DataFrames."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd
import pyarrow as pa

from evalharness.core import InputError, describe
from evalharness.data.readers import limits
from evalharness.data.readers.names import unique_names
from evalharness.data.readers.source import Source, file_format
from evalharness.data.readers.table import Cells
from evalharness.data.readers.values import Column, column_of, text_of


@file_format("parquet", ".parquet", ".pq", signature=lambda s: s.data[:5] == b"PAR1\x15")
def read_parquet(source: Source) -> Cells:
    from pyarrow import parquet

    with whole_file("Parquet"):
        file = parquet.ParquetFile(pa.BufferReader(source.data))
        about = file.metadata
        limits.check_shape(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        limits.check_unpacked(sum(group.total_byte_size for group in groups))
        return arrow_cells(file.read())


@file_format("feather", ".feather", signature=lambda s: s.data[:8] == b"ARROW1\0\0")
def read_feather(source: Source) -> Cells:
    with whole_file("Feather"):
        file, size = pa.ipc.open_file(source.data), 0
        for index in range(file.num_record_batches):  # It is packed, and declares no size.
            limits.check_unpacked(size := size + file.get_batch(index).nbytes)
        return arrow_cells(file.read_all())


@contextmanager
def whole_file(format: str) -> Iterator[None]:
    try:
        yield
    except MemoryError:  # Arrow's is one of its own exceptions too
        raise
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"It is not whole {format} ({describe(error)}). Save it again.") from None


def arrow_cells(table: pa.Table) -> Cells:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    names = table.column_names
    kept = [i for i, name in enumerate(names) if not re.fullmatch(r"__index_level_\d+__", name)]
    return named_cells([names[i] for i in kept], table.select(kept).columns)


def frame_cells(frame: pd.DataFrame) -> Cells:
    """A named index is a column, as it is when the frame is saved. Row numbers are not."""
    limits.check_shape(*frame.shape)
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    pairs = [*frame.items(), *((name, frame.index.get_level_values(name)) for name in levels)]
    parts = [name if isinstance(name, tuple) else (name,) for name, _ in pairs]
    names = [" ".join(text_of(part) or "" for part in name) for name in parts]
    return named_cells(names, [arrow_column(values) for _, values in pairs])


def arrow_column(values: pd.Series | pd.Index) -> Column:
    if isinstance(values.dtype, pd.SparseDtype):
        values = pd.Series(values.to_numpy())
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes = values.array.codes
        names = pa.array([text_of(name) for name in values.dtype.categories], pa.string())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), names)
    if values.dtype != object and values.dtype.kind != "c":
        column = pa.array(values)
        if not isinstance(column.type, pa.BaseExtensionType):
            return column
    return column_of(values.tolist())


def named_cells(names: list[str], columns: list[Column]) -> Cells:
    return Cells(dict(zip(unique_names(names), columns, strict=True)))
