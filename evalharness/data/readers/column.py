"""One column: deciding which of the four kinds it is, and converting it."""

import re
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalharness.core import Finding, InputError, listed
from evalharness.core.errors import counted
from evalharness.core.finding import Severity, option
from evalharness.data.readers import words
from evalharness.data.readers.dates import DATE, Dates, read_dates
from evalharness.data.readers.numbers import (
    INFINITE,
    Numbers,
    floats,
    is_code,
    plain_numbers,
    read_numbers,
    without_infinity,
)
from evalharness.data.readers.table import Convention, assumed, shown
from evalharness.data.readers.values import (
    EXACT_INTEGERS,
    STRING,
    Column,
    Distinct,
    all_match,
    flags,
    is_text,
    matching,
    whole,
)

Kind = Literal["number", "date", "category", "text"]
STRAY_SHARE = 0.05
MANY_VALUES = 10
GAPS = {"", *words.MARKERS}
DATE_NAME = re.compile(r"(?<![a-z])(date|day)(?![a-z])", re.IGNORECASE)


def kind_of(column: pd.Series) -> Kind:
    kinds: dict[str, Kind] = {"float64": "number", "category": "category", "str": "text"}
    return kinds.get(column.dtype.name, "date")


def stored_values(column: Column, kind: Kind | None) -> np.ndarray | None:
    """The values of a column that its format already holds as numbers or dates."""
    stored, types = column.type, pa.types
    if kind in (None, "date") and (types.is_timestamp(stored) or types.is_date(stored)):
        return whole(column).to_numpy(zero_copy_only=False).astype("datetime64[us]")
    if kind not in (None, "number") or is_text(column):
        return None
    if types.is_duration(stored):
        return whole(column).to_numpy(zero_copy_only=False) / np.timedelta64(1, "s")
    if stored == pa.float32():  # By way of text, so that 0.1 is 0.1 as it is in a CSV.
        encoded = whole(pc.dictionary_encode(column))
        return floats(encoded.dictionary.cast(STRING).cast(pa.float64()).take(encoded.indices))
    if not types.is_floating(stored) and not types.is_integer(stored):
        return None
    values = whole(column).to_numpy(zero_copy_only=False).astype(float, copy=False)
    spoilt = types.is_integer(stored) and (np.abs(values) >= EXACT_INTEGERS).any()
    return None if spoilt and not kind else values


class ColumnReader:
    """Reads in two steps, since one column's 0,5 or 31/01 can settle another's meaning."""

    def __init__(self, name: str, column: Column, forced: Kind | None, like: pd.Series | None):
        self.name, self.forced = name, forced
        self.kind: Kind | None = forced or (None if like is None else kind_of(like))
        self.known = like.cat.categories if like is not None and like.dtype == "category" else []
        self.was_empty = like is not None and bool(like.isna().all())
        self.declared = pa.types.is_dictionary(column.type)
        self.notes: list[Finding] = []
        self.numbers: Numbers | None = None
        self.dates: Dates | None = None
        self.has_strays = False
        self.ready = stored_values(column, self.kind)
        if self.ready is not None and pa.types.is_duration(column.type):
            self.note("durations were read as seconds")
        if self.ready is None and self.kind in (None, "number") and column.type == STRING:
            self.ready = self.plain(column)
        if self.ready is None:
            self.cells = Distinct.of(column)
            self.examine()

    def plain(self, texts: Column) -> np.ndarray | None:
        """The values of a column that holds only plain numbers and gaps."""
        head = set(texts[:20].to_pylist())
        if texts.null_count or not all(text[-1].isdigit() for text in head - GAPS):
            return None
        if any(text.startswith(" ") for text in head):
            texts = pc.ascii_ltrim(texts, " ")
        self.numbers = None if head & GAPS else plain_numbers(texts)
        if self.numbers:
            return self.numbers.readings[self.numbers.proven or "."]
        filled = pc.invert(pc.is_in(texts, pa.array(GAPS, STRING)))
        self.numbers = plain_numbers(texts.filter(filled))
        if not self.numbers:
            return None
        values = np.full(len(texts), np.nan)
        values[flags(filled)] = self.numbers.readings[self.numbers.proven or "."]
        return values

    def examine(self) -> None:
        if self.declared and self.kind in (None, "category"):
            self.kind = "category"
            return
        if self.kind in (None, "number") and (plain := plain_numbers(self.cells.texts)):
            self.kind, self.numbers = "number", plain
            return
        self.cells = self.without_markers(self.cells.tidied())
        if self.kind in ("category", "text"):
            return
        cells = self.cells.without(matching(self.cells.texts, words.NO_QUANTITY))
        if not len(self.cells.texts) and not self.kind:
            self.kind = "number"
        if self.kind == "date" or (not self.kind and look_like_dates(cells)):
            self.examine_dates(cells)
        if self.kind == "number" or (not self.kind and has_number(cells.texts).any()):
            self.examine_numbers(cells)
        if not self.kind:
            self.kind = "text" if words.is_free_text(self.cells) else "category"

    def without_markers(self, cells: Distinct) -> Distinct:
        markers = cells.among(words.MISSING)
        if not markers.any():
            return cells
        na, rest = matching(cells.texts, "NA"), cells.texts.filter(~markers)
        if not na.any() or self.kind in ("number", "date", "text") or has_number(rest).all():
            return cells.without(markers)
        if len(self.known):
            return cells.without(markers & ~na if "NA" in self.known else markers)
        if self.forced or words.na_is_a_code(cells):
            message = "NA was kept as a value. If it means missing, empty those cells"
            self.note(message, severity="warning")
            return cells.without(markers & ~na)
        if len(rest) <= 300 and not has_number(rest).any():
            self.note("NA was read as missing, not as a value", self.as_category)
        return cells.without(markers)

    def examine_dates(self, cells: Distinct) -> None:
        dates = read_dates(cells.texts)
        strays = cells.counts[~dates.found].sum()
        if self.kind or dates.mixed or (dates.found.any() and strays <= allowance(cells)):
            self.kind, self.dates, self.cells = "date", dates, cells
        else:
            self.note_mixture(cells, dates.found, "dates")

    def examine_numbers(self, cells: Distinct) -> None:
        if not self.kind and is_code(cells.texts):
            self.note("leading zeros or long digits mark codes, which were read as categories")
            self.kind = "category"
            return
        numbers = read_numbers(cells.texts)
        if self.kind or holds_quantities(cells, numbers):
            self.kind, self.numbers, self.cells = "number", numbers, cells
        elif 1 < len(numbers.units) == numbers.found.sum():
            return  # Labels such as `1. Yes` and `2. No`: no word comes with two numbers.
        elif len(numbers.units) > 1 and numbers.found.all():
            message = f"mixed units ({listed(numbers.units)}) were read as categories. Use one unit"
            self.note(message, severity="warning")
        else:
            self.note_mixture(cells, numbers.found, "numbers")

    def values(self, mark: str, order: str) -> Any:
        """The column, using this decimal mark and date order where its own cells allow both."""
        if self.ready is not None and self.numbers:  # plain numbers, which are finite
            self.note_serial_days(self.ready)
            return self.ready
        if self.ready is not None:
            return self.finite(self.ready) if self.ready.dtype == float else self.ready
        if self.numbers:
            return self.number_values(self.numbers, mark)
        if self.dates:
            moments = self.dates.readings[self.dates.proven or order]
            self.note_strays(np.isnat(moments), "a date")
            return self.cells.spread(moments, "NaT")
        if self.kind == "text":
            return pd.array(self.cells.strings(), dtype="str")
        return words.categories(self.one_spelling())

    def convention(self, mark: str, order: str) -> Convention:
        """What `values` went by."""
        numbers, dates = self.numbers, self.dates
        mark, order = (numbers and numbers.proven) or mark, (dates and dates.proven) or order
        points = bool(mark == "," and numbers and numbers.ambiguous and not numbers.grouped)
        return Convention(mark, order, self.has_strays, points)

    def number_values(self, numbers: Numbers, mark: str) -> np.ndarray:
        mark = numbers.proven or mark
        values = numbers.readings[mark]
        if numbers.units:
            meaning = "as hundredths" if "%" in numbers.units else "without it"
            self.note(f"numbers with {listed(numbers.units)} were read {meaning}")
        if "%" in numbers.units:
            self.note_bare_percentages(values)
        if numbers.grouped and numbers.proven != "," and not numbers.ambiguous:
            self.note("marks between thousands were left out")
        self.note_strays(np.isnan(values), "a number")
        return self.finite(self.cells.spread(values, np.nan))

    def note_bare_percentages(self, values: np.ndarray) -> None:
        """Beside 7%, a cell of 0.07 is likely the same thing, but one of 12 is seldom 1200%."""
        bare = ~matching(self.cells.texts, ".*%.*") & np.isfinite(values) & (np.abs(values) > 1)
        if bare.any():
            rows = self.cells.rows(bare)
            message = (
                f"a number that lacks the % of the others, in {counted(len(rows), 'row')}, was "
                "read as over 100%. Write them all in one way"
            )
            self.note(message, severity="warning", rows=rows)

    def note_serial_days(self, values: np.ndarray) -> None:
        """A spreadsheet that loses a date's format leaves its count of days since 1900."""
        days = values[~np.isnan(values)] if DATE_NAME.search(self.name) else values[:0]
        if len(days) and days.min() > 25_000 and days.max() < 60_000:
            self.note("numbers that may be a spreadsheet's dates were left as numbers")

    def finite(self, values: np.ndarray) -> np.ndarray:
        self.note_serial_days(values)
        infinite = np.isinf(values)
        if infinite.any():
            rows = np.flatnonzero(infinite)
            message = f"infinity, in {counted(len(rows), 'row')}, was read as missing"
            self.note(message, severity="warning", rows=rows)
        return without_infinity(values)

    def one_spelling(self) -> Distinct:
        exact = self.declared or (len(self.known) and self.cells.among(pa.array(self.known)).all())
        cells = words.canonical(self.cells, declared=bool(exact))
        if exact or self.forced or not (len(self.known) or words.lookalikes(cells.texts)):
            return cells
        if merges := words.case_merges(cells, self.known):
            pairs = listed((f"{shown(old)} as {shown(new)}" for old, new in merges.items()), 3)
            self.note(f"letter case was ignored, reading {pairs}", self.as_category)
            texts = [merges.get(text, text) for text in cells.texts.to_pylist()]
            cells = cells.respelled(pa.array(texts, STRING))
        if alike := words.lookalikes(cells.texts):
            pairs = listed((" and ".join(map(shown, group)) for group in alike), 3)
            self.note(f"values that look alike were kept apart: {pairs}", severity="warning")
        return cells

    def note_strays(self, strays: np.ndarray, noun: str) -> None:
        if not strays.any():
            return
        self.has_strays = True
        rows, examples = self.cells.rows(strays), examples_of(self.cells, strays)
        if strays.all() and not self.was_empty and len(rows) > 1:
            raise InputError(
                f"Column {self.name!r} holds {examples} where the training data has {noun}. "
                f"Check that the files have the same columns, or pass {self.as_category}."
            )
        message = (
            f"what is not {noun} ({examples}; {counted(len(rows), 'row')}) was read as missing"
        )
        self.note(message, self.as_category, "warning", rows)

    def note_mixture(self, cells: Distinct, found: np.ndarray, noun: str) -> None:
        if found.all() or cells.counts[found].sum() < cells.counts.sum() / 2:
            return
        if noun == "numbers" and are_codes(cells, found):
            self.note(f"codes such as {examples_of(cells, ~found)} make all values categories")
        else:
            message = (
                f"{noun} are mixed with {examples_of(cells, ~found)}, so all were read as "
                f"categories. To have {noun}, correct or empty those cells"
            )
            self.note(message, self.as_category, "warning", cells.rows(~found))

    @property
    def as_category(self) -> str:
        return option("--categorical", self.name)

    def note(
        self, message: str, fix: str | None = None, severity: Severity = "info", rows: Any = ()
    ) -> None:
        where = {"columns": [self.name], "rows": [int(row) for row in rows[:10]]}
        self.notes.append(assumed(message, fix, severity).model_copy(update=where))


def has_number(texts: pa.Array) -> np.ndarray:
    """A loose, quick test that spares columns of words the full reading of numbers."""
    is_short = (pc.max(pc.binary_length(texts)).as_py() or 0) <= 400
    rest = "*" if is_short else "{0,400}"  # which takes milliseconds to compile
    return matching(texts, rf"[^\pL\pN]*(?:[A-Z]{{1,2}}\$ ?)?\pN[^\n]{rest}|{INFINITE}")


def look_like_dates(cells: Distinct) -> bool:
    dated = cells.counts[matching(cells.texts, DATE)].sum()
    return bool(dated and dated >= 0.75 * cells.counts.sum())


def allowance(cells: Distinct) -> float:
    """How many cells may be something else in a column of numbers or dates."""
    rows = cells.counts.sum()
    return max(STRAY_SHARE * rows, rows >= 4)


def holds_quantities(cells: Distinct, numbers: Numbers) -> bool:
    """Whether this is numbers with a few stray words, and not labels such as 4, 6 and rotary."""
    found = numbers.found
    values = next(iter(numbers.readings.values()))[found]
    values = values[np.isfinite(values)]
    varied = len(values) > MANY_VALUES or bool((values % 1).any())
    worded = any(unit[-1].isalpha() for unit in numbers.units)
    if len(numbers.units) > 1 or (worded and not varied):
        return False
    if found.all():
        return True
    strays = cells.texts.filter(~found)
    coded = not (values % 1).any() and all_match(strays, r"[A-Z]+-?\d+|\d+[A-Z]+")
    if not varied or coded or is_code(cells.texts.filter(found)):
        return False
    placeholders = len(strays) <= 3 and len(values) > len(strays) and all_match(strays, r"\D+")
    return placeholders or bool(cells.counts[~found].sum() <= allowance(cells))


def are_codes(cells: Distinct, numeric: np.ndarray) -> bool:
    """Whole numbers among which many cells are like `B` or `PC 17599`: tickets, seats, grades."""
    coded = cells.counts[matching(cells.texts, r"[A-Z]|[A-Z][A-Z\d./ -]*\d")].sum()
    is_common = coded > max(allowance(cells), cells.counts[~numeric].sum() / 2)
    return bool(is_common) and all_match(cells.texts.filter(numeric), r"\d+(?: \d+)*")


def examples_of(cells: Distinct, chosen: np.ndarray) -> str:
    return listed(map(shown, sorted(cells.texts.filter(chosen).to_pylist())), 3)
