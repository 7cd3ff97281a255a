"""Tidy delimited text, parsed by Arrow. Each function declines what it cannot read exactly."""

import re
from itertools import zip_longest

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evalharness.data.readers import limits
from evalharness.data.readers.layout import Row, rows_equal_to
from evalharness.data.readers.names import positions
from evalharness.data.readers.values import STRING, Column
from evalharness.data.readers.words import MARKERS

NULLS = {"", *MARKERS}
WHOLE = re.compile(r"(?:-?[0-9]{1,15}\n)+")
DECIMALS = {mark: re.compile(rf"(?:-?\d+(?:[{mark}]\d+)?(?:[eE][-+]?\d+)?\n)+") for mark in ".,"}
NOT_THOUSANDS = re.compile(r"[.,](?!\d{3}\n)|(?<!\d)0[.,]|\d{4}[.,]")


def contains(data: bytes, pattern: str) -> bool:
    """Whether the pattern occurs, by RE2, which scans in linear time."""
    offsets = pa.array([0, len(data)], pa.int64()).buffers()[1]
    text = pa.Array.from_buffers(pa.large_binary(), 1, [None, offsets, pa.py_buffer(data)])
    return bool(pc.match_substring_regex(text, pattern)[0].as_py())


def is_well_quoted(data: bytes, separator: str, *, multiline: bool = True) -> bool:
    gap = rf"\x{{{ord(separator):x}}}\n"
    inside = '[^"]' if multiline else r'[^"\n]'
    cell = rf'(?:"(?:{inside}|"")*"| *(?:[^" {gap}][^{gap}]*)?)'
    return contains(data, rf"^(?:{cell}[{gap}])*{cell}$")


def tidy_columns(
    data: bytes, separator: str, types: list[pa.DataType], quoted: bool, mark: str = "."
) -> list[Column] | None:
    """The columns, if every row is complete and every cell has its column's type."""
    names = positions(len(types))
    if len(data) > limits.MAX_CELLS and not quoted:
        limits.check_shape(data.count(b"\n"), len(types))
    block = max(2**22, min(len(types) * 2**15, 2**30))
    try:
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=names, block_size=block),
            csv.ParseOptions(
                delimiter=separator, quote_char=quoted and '"', newlines_in_values=quoted
            ),
            csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=NULLS,
                decimal_point=mark,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    limits.check_shape(*table.shape)
    return list(table.columns)


def typed_columns(
    data: bytes, separator: str, head: list[Row], quoted: bool
) -> tuple[list[Column], str | None] | None:
    """The columns with plain numbers already converted, and the decimal mark that they prove."""
    styles = [style_of(cells) for cells in zip_longest(*head, fillvalue="")]
    mark = next((mark for mark in ".," if mark in styles), None)
    if "whole" in styles and contains(data, rf'(?:^|[\n\x{{{ord(separator):x}}}])["\s]*0[\dxX]'):
        styles = [None if style == "whole" else style for style in styles]  # Perhaps 007.
    arrow = {"whole": pa.int64(), mark or ".": pa.float64()}
    types = [arrow.get(style or "", STRING) for style in styles]
    if {".", ","} <= set(styles) or not any(styles):
        return None
    columns = tidy_columns(data, separator, types, quoted, mark or ".")
    if columns is None or rows_equal_to([""] * len(columns), columns).any():
        return None  # A row of NA would now pass for an empty one.
    return columns, mark


def style_of(cells: tuple[str, ...]) -> str | None:
    """The decimal mark that these cells prove, or "whole", or None if neither is sure."""
    lines = "".join([cell.lstrip(" ") + "\n" for cell in cells if cell not in NULLS])
    if WHOLE.fullmatch(lines):
        return "whole"
    marks = (mark for mark, pattern in DECIMALS.items() if pattern.fullmatch(lines))
    return next(marks, None) if NOT_THOUSANDS.search(lines) else None
