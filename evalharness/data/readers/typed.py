"""From a format's cells to a typed table."""

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, ReadOptions, listed
from evalharness.core.grouping import grouped
from evalharness.data.readers.column import ColumnReader, Kind, examples_of
from evalharness.data.readers.names import find_columns, folded
from evalharness.data.readers.table import Cells, TypedTable, assumed, shown
from evalharness.data.readers.values import all_match


def typed_table(cells: Cells, options: ReadOptions, like: TypedTable | None = None) -> TypedTable:
    names = spelled_like(list(cells.columns), like)
    forced = forced_kinds(cells, options, list(like.frame) if like else list(names.values()))
    models = dict(like.frame.items()) if like else {}
    readers = [
        ColumnReader(name, cells.columns[original], forced.get(name), models.get(name))
        for original, name in names.items()
    ]
    inherited = like.options if like else options
    marks = {reader.numbers.proven for reader in readers if reader.numbers}
    orders = {reader.dates.proven for reader in readers if reader.dates}
    mark = options.decimal or agreed(marks) or inherited.decimal
    order = options.dates or agreed(orders) or inherited.dates
    columns, conventions = {}, {}
    for reader in readers:
        way = (
            decimal_mark(reader, mark, options, cells.separator),
            date_order(reader, order, options),
        )
        columns[reader.name] = reader.values(*way)
        conventions[reader.name] = reader.convention(*way)
    if "," in marks:
        cells.notes.append(assumed("Commas in numbers such as 0,5 were read as decimal marks."))
    return TypedTable(
        frame_of(columns),
        cells.notes + gathered([note for reader in readers for note in reader.notes]),
        names.get(cells.target or ""),
        cells.image_shape,
        options.model_copy(update={"decimal": mark, "dates": order}),
        cells.annotations,
        conventions,
    )


def frame_of(columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Numbers share one block, which keeps wide tables quick to build and to slice."""
    numbers = {name: values for name, values in columns.items() if values.dtype == "float64"}
    rest = pd.DataFrame({name: values for name, values in columns.items() if name not in numbers})
    if not numbers:
        return rest
    block = pd.DataFrame(np.stack(list(numbers.values())).T, columns=list(numbers), copy=False)
    return block if rest.empty else pd.concat([block, rest], axis=1)[list(columns)]


def spelled_like(names: list[str], like: TypedTable | None) -> dict[str, str]:
    """Each name as the training table spells it."""
    theirs = set(like.frame) if like else set()
    spare = {folded(name): name for name in sorted(theirs.difference(names))}
    return {name: name if name in theirs else spare.pop(folded(name), name) for name in names}


def forced_kinds(cells: Cells, options: ReadOptions, names: list[str]) -> dict[str, Kind]:
    text = set(find_columns(options.text, names))
    nominal = set(find_columns(options.categorical, names))
    if both := sorted(text & nominal):
        raise InputError(f"{listed(both)} cannot be both --text and --categorical. Choose one.")
    kinds: dict[str, Kind] = dict.fromkeys([*cells.text, *text], "text")
    return kinds | dict.fromkeys(nominal, "category")


def agreed(evidence: set[str | None]) -> str | None:
    proven = evidence - {None}
    return proven.pop() if len(proven) == 1 else None


def decimal_mark(
    reader: ColumnReader, settled: str | None, options: ReadOptions, separator: str | None
) -> str:
    """The mark for a column such as 1.234, which reads either way."""
    if options.decimal or not (reader.numbers and reader.numbers.ambiguous):
        return settled or "."
    readings, texts = reader.numbers.readings, reader.cells.texts.to_pylist()
    differs = np.flatnonzero(np.abs(readings["."] - readings[","]) > 0)
    example = min(differs, key=texts.__getitem__)
    has_comma = "," in texts[example]
    mark = settled or ("," if has_comma and separator == ";" else ".")
    if settled == "." and not has_comma:
        return mark  # Ordinary decimals, in a file that is known to write them so.
    other = "." if mark == "," else ","
    reader.note(
        f"{shown(texts[example])} was read as {readings[mark][example]:.15g}, "
        f"not {readings[other][example]:.15g}",
        f"--decimal {other}",
        "warning" if not settled and (has_comma or separator == ";") else "info",
    )
    return mark


def date_order(reader: ColumnReader, settled: str | None, options: ReadOptions) -> str:
    """The order for a column such as 01/02/2024, which reads either way."""
    dates = reader.dates
    if options.dates or not (dates and dates.ambiguous):
        return settled or "dmy"
    if not dates.mixed and (settled or all_match(reader.cells.texts, r"\d+\.\d+\..*")):
        first, other = ("month", "dmy") if settled == "mdy" else ("day", "mdy")
        reader.note(f"dates were read with the {first} first", f"--dates {other}")
        return settled or "dmy"
    day_first, month_first = (reading.view("int64") for reading in dates.readings.values())
    problem = "put the day first in some rows and the month in others"
    raise InputError(
        f"The dates in column {reader.name!r} "
        f"({examples_of(reader.cells, day_first != month_first)}) "
        f"{problem if dates.mixed else 'could have the day or the month first'}. "
        "Pass --dates dmy or --dates mdy."
    )


def gathered(notes: list[Finding]) -> list[Finding]:
    """One note for all the columns of which the same was assumed."""
    findings = []
    for message, group in grouped((note.message, note) for note in notes).items():
        columns = [note.columns[0] for note in group]
        place = f"In {'column' if len(columns) == 1 else 'columns'} {listed(columns, 4)}"
        update = {"message": f"{place}, {message}.", "columns": columns}
        findings.append(group[0].model_copy(update=update))
    return findings
