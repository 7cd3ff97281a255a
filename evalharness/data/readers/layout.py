"""Where the table lies in a grid of cells: titles, the header, empty rows and totals."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalharness.core import Finding, InputError
from evalharness.core.errors import counted
from evalharness.data.readers import limits
from evalharness.data.readers.dates import WRITTEN
from evalharness.data.readers.names import folded, positions, unique_names
from evalharness.data.readers.source import Source
from evalharness.data.readers.surveys import survey_headings, survey_start
from evalharness.data.readers.table import Cells, assumed, shown
from evalharness.data.readers.values import Column, column_of, flags, is_text, text_of
from evalharness.data.readers.words import MARKERS

HEAD_ROWS = 100
PROBED_COLUMNS = 40
NUMBER = re.compile(r"[-+−(]?[$€£¥]? ?[.,]?\d[\d.,' \xa0]*([eE][-+]?\d+)? ?[%€)]?|-?inf")
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)
REMARK = re.compile(r"^[*#©]|: |( \S+){3}")
USUAL_NAMES = {"id", "class", "label", "target", "text", "message", "model", "prediction", "name"}
Row = list[str]


@dataclass
class Layout:
    start: int
    """The first row of data."""
    header: Row | None
    notes: list[Finding] = field(default_factory=list)


def find_layout(head: list[Row], source: Source) -> Layout:
    """The layout of a grid, from its first rows."""
    rows = {index: row for index, cells in enumerate(head) if any(row := [*map(str.strip, cells)])}
    if not rows:
        raise InputError("It holds no rows. Save or download it again.")
    notes = []
    if (above := survey_start(list(rows.values()))) is None:
        above = count_titles(rows)
    if titles := [rows.pop(index) for index in list(rows)[:above]]:
        first = " ".join(filter(None, titles[0]))
        notes.append(
            assumed(f"Skipped {counted(len(titles), 'line')} above the table: {shown(first)}.")
        )
    (start, top), *below = rows.items()
    body = [row for _, row in below if row != top] or [row for _, row in below]
    headed = source.options.header
    names, extra = survey_headings(top, [row for _, row in below[:2]])
    if extra and headed is not False:
        notes.append(assumed(f"Skipped {counted(extra, 'row')} of a survey tool's headings."))
        return Layout(below[extra - 1][0] + 1, names, notes)
    if headed is None:
        headed, doubtful = has_header(top, body, source)
        if not headed and not source.options.names:
            notes.append(assumed("The first row was read as data, not as names.", "--header"))
        elif headed and doubtful:
            notes.append(assumed("The first row was read as column names.", "--no-header"))
    if headed and len(body) > 2 and is_second_header(top, body[0], body[1:]):
        start, second = below[0]
        if len(set(top) - {""}) < len(set(second) - {""}):
            top, second = second, top
        line = shown(", ".join(filter(None, second)))
        notes.append(assumed(f"Skipped a row of units or headings: {line}.", None, "warning"))
    return Layout(start + headed, top if headed else None, notes)


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_quantity(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or WRITTEN.fullmatch(cell))


def is_word(cell: str) -> bool:
    return cell not in MARKERS and cell.strip("-.") != "" and not is_quantity(cell)


def count_titles(numbered: dict[int, Row]) -> int:
    """How many rows come before the table: comments, a title, details of an export."""
    indexes, rows = list(numbered), list(numbered.values())
    width = Counter(map(len, rows[len(rows) // 2 :])).most_common(1)[0][0]
    full = max(map(filled, rows[len(rows) // 2 :]))
    certain = 0
    for count, row in enumerate(rows[:-1]):
        comment = row[0].startswith(("#", "%", "//")) and len(row) != width
        if count == certain and (comment or (len(row) == 1 < width and is_word(row[0]))):
            certain += 1
            continue
        # Rows with a few cells are titles only if a row of names follows them.
        apart = any(b - a > 1 for a, b in pairwise(indexes[count : count + 8]))
        sparse = filled(row) <= full / 2 or (apart and len(row) < width - 1)
        is_index_header = not row[0] and filled(row) == len(row) - 1 == width - 1
        if is_index_header or not sparse or not is_word(next(filter(None, row))):
            is_names = all(is_word(cell) for cell in row if cell) and not recurs(
                row, rows[count + 1 :]
            )
            return count if is_names else certain
    return certain


def column_in(rows: list[Row], index: int) -> Row:
    return [row[index] for row in rows if index < len(row) and row[index]]


def probed(row: Row) -> list[int]:
    """The columns worth examining: both ends of a wide row."""
    indexes = range(len(row))
    return sorted({*indexes[:PROBED_COLUMNS], *indexes[-PROBED_COLUMNS:]})


def recurs(row: Row, below: list[Row]) -> list[str]:
    """The row's words that come again in their own column."""
    others = [other for other in below if other != row]
    return [row[i] for i in probed(row) if is_word(row[i]) and row[i] in column_in(others, i)]


def over_quantities(row: Row, below: list[Row]) -> list[str]:
    """The row's cells that stand above numbers or dates."""
    cells = []
    for index in probed(row):
        column = [cell for cell in column_in(below[:30], index) if cell not in MARKERS]
        if column and sum(map(is_quantity, column)) >= 0.75 * len(column):
            cells.append(row[index])
    return cells


def has_header(top: Row, body: list[Row], source: Source) -> tuple[bool, bool]:
    """Whether the first row holds names, and whether that is in doubt."""
    known = source.options.names or (list(source.like.frame) if source.like else [])
    names = {folded(name) for name in known if not name.isdecimal()}
    if sum(folded(cell) in names for cell in top) > len(top) / 2:
        return True, False
    again = recurs(top, body)
    over = [cell for cell in over_quantities(top, body) if cell not in again]
    quantities = [top[index] for index in probed(top) if is_quantity(top[index])]
    usual = any(cell.lower() in USUAL_NAMES and cell not in again for cell in top)
    if any(map(is_word, over)) and not (quantities and again):
        return True, bool(quantities)
    columns = [column_in(body, index) for index in probed(top) if is_word(top[index])]
    repeating = sum(0 < len(set(column)) <= len(column) / 2 for column in columns)
    if top in (positions(len(top)), ["0", *positions(len(top) - 1)]) and body and not over:
        return True, True  # Positions, as pandas writes them, above columns of words.
    if quantities:
        counts_up = is_series(top) and not any(map(is_series, body[:3]))
        names_lead = repeating >= 2 and sum(map(is_word, top)) > 2 * len(quantities)
        return usual or ((counts_up or names_lead) and not again), True
    if usual:
        return True, False
    is_data = len(again) >= max(repeating / 2, 1) or any(cell in MARKERS for cell in over)
    return not is_data and not (known and len(known) == len(top) and again), True


def is_series(row: Row) -> bool:
    """Whether a row's numbers are such as name columns: 0, 1, 2 or 2019, 2020."""
    cells = [cell for cell in row if is_quantity(cell)]
    if not all(cell.isdecimal() and len(cell) < 6 for cell in cells) or len(cells) < 2:
        return False
    numbers = list(map(int, cells))
    steps = {b - a for a, b in pairwise(numbers)}
    if 1900 <= numbers[0] < numbers[-1] <= 2100:
        return min(steps) > 0
    return steps == {1} and numbers[0] <= 1 and len(numbers) >= 3 + numbers[0]


def is_second_header(top: Row, row: Row, body: list[Row]) -> bool:
    """Whether a row under the header holds units, or the names that the first one groups."""
    cells = [row[index] for index in probed(row)]
    if any(map(is_quantity, cells)) or recurs(row, body):
        return False
    words = [cell for cell in cells if is_word(cell)]
    over = [cell for cell in over_quantities(row, body) if is_word(cell)]
    if not over:
        return all(re.fullmatch(":?--+:?", cell) for cell in cells if cell)  # A rule.
    groups = len(set(top) - {""}) < len(set(row) - {""}) - 1
    # A word among other words makes it a record whose numbers are missing, such as a failure.
    return groups or len(over) == len(words) or all(cell[0] in "([" for cell in over)


def grid_cells(rows: Sequence[Sequence[object]], source: Source) -> Cells:
    """The table in rows of Python values, such as a sheet's."""
    head = [[text_of(cell) or "" for cell in row] for row in rows[:HEAD_ROWS]]
    layout = find_layout(head, source)
    body = rows[layout.start :]
    width = max(len(layout.header or ()), *map(len, body), 0)
    limits.check_shape(len(body), width)
    columns = [
        column_of([row[i] if i < len(row) and row[i] != "" else None for row in body])
        for i in range(width)
    ]
    return laid_out(columns, layout, source)


def laid_out(columns: list[Column], layout: Layout, source: Source) -> Cells:
    """Name the columns, and leave out the rows and columns that are no part of the table."""
    header = layout.header and layout.header + [""] * (len(columns) - len(layout.header))
    lent = list(source.like.frame) if source.like and not (header or source.options.names) else []
    if header:
        kept = [i for i, name in enumerate(header) if name or not is_blank(columns[i]).all()]
        header, columns = [header[i] for i in kept], [columns[i] for i in kept]
    else:
        expected = max(len(source.options.names or lent), 1)
        while len(columns) > expected and is_blank(columns[-1]).all():
            columns = columns[:-1]
    if lent and len(lent) != len(columns):
        raise InputError(
            f"It has {counted(len(columns), 'column')} but the training data has {len(lent):,}. "
            "Add a header row."
        )
    notes = layout.notes
    unwanted = rows_equal_to([""] * len(columns), columns)
    if header and len(header) > 1 and any(map(is_word, header)):
        repeats = rows_equal_to(header, columns)
        if repeats.any():
            notes.append(
                assumed(f"Skipped the header where it recurs, in {counted(repeats.sum(), 'row')}.")
            )
            unwanted |= repeats
    for row in () if source.goes_on else np.flatnonzero(~unwanted)[:-6:-1]:
        if not (footer := footer_text(columns, row)):
            break
        unwanted[row] = True
        notes.append(
            assumed(f"Skipped a total or note below the table: {shown(footer)}.", None, "warning")
        )
    if unwanted.any():
        wanted = pa.array(~unwanted)
        columns = [column.filter(wanted) for column in columns]
    names = unique_names(header or lent or positions(len(columns)))
    return Cells(dict(zip(names, columns, strict=True)), notes)


def is_blank(column: Column, text: str = "") -> np.ndarray:
    """Which cells hold nothing or, if `text` is given, just that."""
    if not is_text(column):
        return flags(column.is_null()) & (not text)
    return flags(pc.equal(pc.utf8_trim_whitespace(column), text).fill_null(not text))


def rows_equal_to(cells: Row, columns: list[Column]) -> np.ndarray:
    equal = np.ones(len(columns[0]), bool)
    for cell, column in zip(cells, columns, strict=True):
        equal &= is_blank(column, cell)
        if not equal.any():
            break
    return equal


def footer_text(columns: list[Column], row: int) -> str | None:
    """The opening of a last row that is a total or a remark, and no record."""

    def cell(column: Column, index: int) -> str:
        return (text_of(column[index].as_py()) or "").strip()

    cells = [cell(column, row) for column in columns[:PROBED_COLUMNS]]
    opening = next(filter(None, cells), "")
    if not opening or row < 2 or len(cells) < 2:
        return None
    column = columns[cells.index(opening)]
    above = [cell(column, index) for index in range(max(row - HEAD_ROWS, 0), row)]
    if TOTAL.fullmatch(opening) and opening not in above:
        rest = [text for text in cells if text and text != opening]
        return opening if rest and not any(map(is_word, rest)) else None
    is_remark = REMARK.search(opening) and sum(" " in text for text in above) <= len(above) / 4
    is_alone = filled(cells) == 1 and cells[0] and len(cells) > 2 and is_word(opening)
    return opening if opening == "```" or (is_alone and is_remark) else None
