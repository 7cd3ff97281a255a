"""CSV, TSV and their kin. `tidy` parses tidy files; `records` parses the rest."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, zip_longest

import pyarrow as pa

from evalharness.core import InputError
from evalharness.core.errors import counted
from evalharness.data.readers import limits
from evalharness.data.readers.layout import (
    HEAD_ROWS,
    Layout,
    Row,
    find_layout,
    is_blank,
    is_quantity,
    laid_out,
)
from evalharness.data.readers.source import Source, file_format
from evalharness.data.readers.table import Cells, assumed
from evalharness.data.readers.tidy import is_well_quoted, tidy_columns
from evalharness.data.readers.values import STRING, Column

SEPARATORS = "\t;|,"  # A tie goes to the earlier, which is the less likely inside a cell.
SPACES = " "
NO_SEPARATOR = "\x1f"
HEAD_CHARACTERS = 100_000


@file_format("csv", ".csv", ".tsv", ".tab")
def read_delimited(source: Source) -> Cells:
    return next(delimited_parts(source, iter(())))


def delimited_parts(source: Source, rest: Iterator[str]) -> Iterator[Cells]:
    """The source's cells, then those of each further stretch of lines, laid out the same way."""
    text = source.text
    if re.match(r"\s*<(!doctype|html|\?xml)|version https://git-lfs", text[:200], re.IGNORECASE):
        raise InputError("It is a web page or a link to the data, not a table. Download the data.")
    if declared := re.match(r'"?sep=(.)"?\n', text):
        text, separator = text[declared.end() :], declared[1]
    else:
        separator = find_separator(text)
    quoted = '"' in text and not has_stray_quotes(text, separator)
    if '"' in text and not quoted:
        source.notes.append(assumed("Quotation marks do not pair up, and were read as text."))
    head = head_of(text, separator, quoted)
    layout = find_layout([row for _, row in head], source)
    start = head[layout.start][0] if layout.start < len(head) else len(text)
    body = [row for _, row in head[layout.start :] if any(row)]
    width = len(layout.header) if layout.header else max(map(len, body))
    limits.check_shape(0, width)
    if layout.header and has_row_names(body, width):
        layout.header.insert(0, "")
        layout.notes.append(assumed("The header is one name short: column 1 holds row names."))
        width += 1
    filled, may_quote, lines = len(body[0]) if body else 0, quoted or '"' not in text, 0
    while text:
        later, quoted = next(rest, ""), may_quote and '"' in text
        if later and quoted and not is_well_quoted(text[start:].encode(), separator):
            text, later = "".join([text, later, *rest]), ""  # The cut may be within a cell.
        columns = None
        if filled >= width:
            columns = columns_if_tidy(text[start:].encode(), separator, filled, quoted)
        if columns is None or not all(is_blank(column).all() for column in columns[width:]):
            columns = untidy_columns(text, start, separator, quoted, width, layout, lines)
        cells = laid_out(columns, layout, replace(source, goes_on=bool(later)))
        cells.separator = separator
        yield cells
        text, start, lines, layout.notes = later, 0, lines + text.count("\n"), []


def records(text: str, separator: str, quoted: bool, start: int = 0) -> Iterator[tuple[int, Row]]:
    """Each record's offset and cells. A quote that does not enclose a whole cell is text."""
    gap = r" \t" if separator == SPACES else re.escape(separator)
    cell = re.compile(
        rf' *+"((?:[^"]++|"")*+)" *?(?=[{gap}\n]|$)'
        rf'| *+"((?:[^"\\\n]++|\\.)*+)" *?(?=[{gap}\n]|$)|([^{gap}\n]*)'
    )
    while start < len(text):
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        line = text[start:end]
        if not quoted or '"' not in line:
            yield start, line.split(None if separator == SPACES else separator)
        else:
            row, end = [], start - 1
            while end < start or text[end : end + 1] not in ("\n", ""):
                match = cell.match(text, end + 1)
                assert match  # The last alternative matches anything.
                doubled, escaped, bare = match.groups()
                if doubled is not None:
                    row.append(doubled.replace('""', '"'))
                elif bare or separator != SPACES or escaped:
                    row.append(bare if escaped is None else escaped.replace('\\"', '"'))
                end = match.end()
            yield start, row
        start = end + 1


def head_of(text: str, separator: str, quoted: bool = True) -> list[tuple[int, Row]]:
    """The first records: fewer of them when they are long."""
    head: list[tuple[int, Row]] = []
    first = len(text) - len(text.lstrip("\n"))
    for offset, row in islice(records(text, separator, quoted, first), HEAD_ROWS):
        limits.check_shape(0, len(row))
        if offset > HEAD_CHARACTERS and len(head) >= 12:
            break
        head.append((offset, row))
    return head


def find_separator(text: str) -> str:
    """The one that splits most rows, into the same number of cells, leaving no loose quotes."""

    def rows_under(separator: str) -> list[Row]:
        return [row for _, row in head_of(sample, separator) if any(map(str.strip, row))]

    def fit(separator: str) -> float:
        rows = rows_under(separator) if separator in sample else []
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths.total() <= len(rows) / 3:
            return 0
        loose = sum(any(cell.count('"') % 2 for cell in row[:50]) for row in rows)
        return (widths.total() + max(widths.values()) - loose / 2) / len(rows)

    end = text.find("\n", HEAD_CHARACTERS)
    sample = text if end < 0 else text[: text.find("\n", end + 1) + 1 or None]
    fits = {separator: fit(separator) for separator in SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    if fits[best] > 0:
        return best
    rows = rows_under(SPACES)
    has_numbers = all(any(map(is_quantity, row)) for row in rows[1:])
    is_aligned = fit(SPACES) >= 1.75 and has_numbers and len(rows[0]) > 1
    return SPACES if is_aligned else NO_SEPARATOR


def has_stray_quotes(text: str, separator: str) -> bool:
    """Whether this is tab-separated text that was never quoted, in which a line is a row."""
    if separator != "\t" or text.startswith('"'):
        return False
    if is_well_quoted(text.encode(), separator, multiline=False):
        return False
    tabs = {line.count("\t") for line in text.split("\n") if line}
    return len(tabs) == 1


def has_row_names(body: list[Row], width: int) -> bool:
    """R's `write.table` gives the column of row names no heading."""
    longer = len(body) > 1 and all(len(row) == width + 1 for row in body)
    return (
        longer and any(row[-1].strip() for row in body) and len({r[0] for r in body}) == len(body)
    )


def columns_if_tidy(data: bytes, separator: str, width: int, quoted: bool) -> list[Column] | None:
    plain = separator != SPACES and separator.isascii()
    if not plain or (quoted and not is_well_quoted(data, separator)):
        return None
    return tidy_columns(data, separator, width, quoted)


def untidy_columns(
    text: str, start: int, separator: str, quoted: bool, width: int, layout: Layout, lines: int
) -> list[Column]:
    rows, short = [], 0
    for offset, row in records(text, separator, quoted, start):
        if len(row) > width and any(map(str.strip, row[width:])):
            line = lines + text.count("\n", 0, offset) + 1
            raise InputError(
                f"Line {line:,} has {len(row):,} cells where the table has {width:,} columns. "
                f"Put quotation marks round any cell that holds {separator!r}, or remove the line."
            )
        short += len(row) < width and any(map(str.strip, row))
        rows.append(row[:width] if len(row) > width else row)
    limits.check_shape(len(rows), width)
    if short:
        message = f"Cells left off the end of {counted(short, 'row')} were read as missing."
        layout.notes.append(assumed(message, severity="warning"))
    columns = [pa.array(cells, STRING) for cells in zip_longest(*rows)]
    return columns + [pa.nulls(len(rows), STRING)] * (width - len(columns))
