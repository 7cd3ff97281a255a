"""Tidy delimited text, split into cells by Arrow."""

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evalharness.data.readers import limits
from evalharness.data.readers.names import positions
from evalharness.data.readers.values import STRING, Column


def is_well_quoted(data: bytes, separator: str, *, multiline: bool = True) -> bool:
    gap = rf"\x{{{ord(separator):x}}}\n"
    inside = '[^"]' if multiline else r'[^"\n]'
    cell = rf'(?:"(?:{inside}|"")*"| *(?:[^" {gap}][^{gap}]*)?)'
    # One string over the same bytes, for RE2, which scans in linear time.
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    text = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])
    return bool(pc.match_substring_regex(text, rf"^(?:{cell}[{gap}])*{cell}$")[0].as_py())


def tidy_columns(data: bytes, separator: str, width: int, quoted: bool) -> list[Column] | None:
    """The columns as text, if every row is complete."""
    names = positions(width)
    if len(data) > limits.MAX_CELLS and not quoted:
        limits.check_shape(data.count(b"\n"), width)
    block = max(2**22, min(width * 2**15, 2**30))
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=block),
            csv.ParseOptions(
                delimiter=separator, quote_char=quoted and '"', newlines_in_values=quoted
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, STRING), check_utf8=False),
        )
    except pa.ArrowInvalid:
        return None
    limits.check_shape(*table.shape)
    return list(table.columns)
