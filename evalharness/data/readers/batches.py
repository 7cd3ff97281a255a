"""A table's cells a part at a time, so that memory does not grow with the file.

Delimited text, JSON Lines and Parquet are streamed. Any other format is read whole.
"""

import io
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pyarrow as pa

from evalharness.core import InputError, ReadOptions
from evalharness.data.readers.columnar import arrow_cells, whole_file
from evalharness.data.readers.delimited import delimited_parts
from evalharness.data.readers.read import checked, file_cells, naming
from evalharness.data.readers.source import (
    DAMAGED,
    FORMATS,
    PACKED,
    Source,
    existing,
    format_of,
)
from evalharness.data.readers.table import Cells, TypedTable

PART_BYTES = 2**23
PART_CELLS = 2**20


def cell_batches(path: str | Path, options: ReadOptions, like: TypedTable) -> Iterator[Cells]:
    found = existing(path)
    with naming(found):
        try:
            yield from _parts(found, options, like)
        except DAMAGED as error:
            raise InputError(f"It cannot be read to its end ({error}).") from None


def _parts(path: Path, options: ReadOptions, like: TypedTable) -> Iterator[Cells]:
    if path.is_file():
        with path.open("rb") as file:
            packed = (opener for mark, opener in PACKED.items() if file.peek().startswith(mark))
            opener = next(packed, None)
            stream = opener(file) if opener else file
            first = Source(path.stem if opener else path.name, options, like, _lines(stream))
            if len(first.data) >= PART_BYTES and (parts := _streamed(first, stream)):
                yield from (checked(one, options) for one in parts if _has_rows(one))
                return
    yield file_cells(path, options, like)


def _streamed(first: Source, stream: io.BufferedIOBase) -> Iterator[Cells] | None:
    format = format_of(first)
    if format is FORMATS["parquet"]:
        return _parquet_parts(stream)
    if b"\0" in first.data[:4096]:  # In UTF-16, a line does not end at a byte.
        return None
    rest = (replace(first, data=data) for data in iter(lambda: _lines(stream), b""))
    if format is FORMATS["csv"]:
        return delimited_parts(first, (one.text for one in rest))
    if format is FORMATS["json"] and first.suffix in (".jsonl", ".ndjson"):
        return _filled_out(map(format.read, chain([first], rest)))
    return None


def _lines(stream: io.BufferedIOBase) -> bytes:
    """Whole lines, which end outside quotation marks if that can soon be arranged."""
    data = bytearray(stream.read(PART_BYTES) + stream.readline())
    quotes = data.count(b'"')
    while quotes % 2 and len(data) < 2 * PART_BYTES and (line := stream.readline()):
        data += line
        quotes += line.count(b'"')
    return bytes(data)


def _parquet_parts(stream: io.BufferedIOBase) -> Iterator[Cells]:
    from pyarrow import parquet

    with whole_file("Parquet"):
        file = parquet.ParquetFile(stream, buffer_size=2**16, pre_buffer=False)
        for batch in file.iter_batches(PART_CELLS // file.metadata.num_columns + 1):
            yield arrow_cells(pa.Table.from_batches([batch]))


def _filled_out(parts: Iterator[Cells]) -> Iterator[Cells]:
    """Records may leave out their empty fields."""
    names: dict[str, None] = {}
    for cells in filter(_has_rows, parts):
        names |= dict.fromkeys(cells.columns)
        empty = pa.nulls(max(map(len, cells.columns.values())))
        yield replace(cells, columns={name: cells.columns.get(name, empty) for name in names})


def _has_rows(cells: Cells) -> bool:
    return any(map(len, cells.columns.values()))
