"""How a table's cells were read, kept so that other rows can be read in the same way.

The reader decides by whole columns: `007` is a code, and `1,234` a thousand, because of the cells
around them. Here those decisions are fixed, so a row means the same in any company, or alone.
Saved models refer to these classes, so they stay where they are.
"""

import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from evalharness.core import InputError, listed
from evalharness.core.grouping import grouped
from evalharness.data.keys import plain_names
from evalharness.data.labels import same_meaning
from evalharness.data.readers import words
from evalharness.data.readers.column import Kind, examples_of, kind_of, stored_values
from evalharness.data.readers.columnar import frame_cells
from evalharness.data.readers.dates import read_dates
from evalharness.data.readers.numbers import plain_numbers, read_numbers, without_infinity
from evalharness.data.readers.table import Convention, shown
from evalharness.data.readers.typed import frame_of
from evalharness.data.readers.values import STRING, Column, Distinct, matching

LOST_BY_PANDAS = {"NA", "N/A", "n/a", "None", "NULL", "null", "NaN", "nan", "#N/A", "<NA>"}
"""Values that `pandas.read_csv` makes missing."""
EXACT_DIGITS = 15
Remark = Callable[[str, list[str]], None]
"""Hears what is odd, and the cells of which it is true."""


class UnfamiliarCells(UserWarning):
    """Rows hold cells that a saved model cannot use as they are."""


def warn(remark: str, cells: Iterable[str]) -> None:
    warnings.warn(f"{remark}: {listed(map(shown, sorted(cells)), 5)}.", UnfamiliarCells, 2)


class OtherConvention(InputError):
    """Numbers or dates are not written as they were in the tested table."""

    def __init__(self, name: str, examples: str, option: str, value: str) -> None:
        super().__init__(
            f"Column {name!r} holds {examples}, which is not how the tested table wrote them. "
            "Write every row in that table's way, or convert the column first."
        )
        self.column, self.option, self.value = name, option, value


@dataclass(frozen=True)
class ColumnReading:
    name: str
    kind: Kind
    convention: Convention
    levels: tuple[str, ...] = ()
    """Every category, in the one spelling that it was given."""
    unlearnt: frozenset[str] = frozenset()
    """Those of them that no training row had."""
    has_gaps: bool = False

    def values(self, column: Column, remark: Remark) -> Any:
        if self.kind == "category":
            return words.categories(self._levelled(column, remark))
        if self.kind == "number" and pa.types.is_boolean(column.type):
            column = column.cast(pa.int8())
        if self.kind == "number" and (plain := self._plain(column)) is not None:
            return plain
        if self.kind != "text":
            native = stored_values(column, self.kind)
            if native is None:
                return self._quantities(_filled(column), remark)
            return self._finite(native) if self.kind == "number" else native
        return pd.array(_filled(column).strings(), dtype="str")

    def _plain(self, column: Column) -> np.ndarray | None:
        """Texts that are all plain numbers need no tidying."""
        is_filled = column.type == STRING and len(column) and not column.null_count
        numbers = plain_numbers(column) if is_filled else None
        return numbers.readings.get(self.convention.mark) if numbers else None

    def _finite(self, values: np.ndarray) -> np.ndarray:
        if self.convention.points_group and (values % 1 > 0).any():
            raise InputError(
                f"Column {self.name!r} holds fractions, but in the tested table a point parted "
                "the thousands. Read the file with dtype=str."
            )
        return without_infinity(values)

    def _quantities(self, cells: Distinct, remark: Remark) -> np.ndarray:
        cells = cells.without(matching(cells.texts, words.NO_QUANTITY))
        is_date = self.kind == "date"
        read: Any = read_dates if is_date else read_numbers
        own = self.convention.order if is_date else self.convention.mark
        values = read(cells.texts, own).readings[own]
        if (strays := np.isnan(values)).any():
            other = {".": ",", ",": ".", "dmy": "mdy", "mdy": "dmy"}[own]
            if (
                not self.convention.has_strays
                and read(cells.texts.filter(strays), other).found.any()
            ):
                option = "dates" if is_date else "decimal"
                raise OtherConvention(self.name, examples_of(cells, strays), option, other)
            remark(
                f"In column {self.name!r}, what is not a {self.kind} was read as missing",
                cells.texts.filter(strays).to_pylist(),
            )
        if is_date:
            return cells.spread(values, "NaT")
        return cells.spread(without_infinity(values), np.nan)

    def _levelled(self, column: Column, remark: Remark) -> Distinct:
        cells = Distinct.of(column)
        is_float = pa.types.is_floating(column.type)
        if is_float or pa.types.is_integer(column.type):
            self._require_spelling(cells, is_float)
        if strangers := [text for text in cells.texts.to_pylist() if text not in self._known]:
            meant = dict(zip(strangers, self._meanings(strangers, is_float), strict=True))
            texts = [meant.get(text, text) for text in cells.texts.to_pylist()]
            cells = cells.respelled(pa.array(texts, STRING))
        found = cells.texts.to_pylist()
        if unseen := [text for text in found if text not in self._known or text in self.unlearnt]:
            remark(f"Column {self.name!r} has categories that the model never learnt", unseen)
        return cells

    def _meanings(self, texts: list[str], is_float: bool) -> list[str | None]:
        """The level that each text stands for, else the text tidied, or None for a gap."""
        tidy = Distinct.of(pa.array(texts, STRING)).tidied().strings().to_pylist()
        left = {text for text in tidy if text and text not in self._known}
        gaps = left & words.MARKERS
        # Two long codes can be one float, so unless they come as floats they match as text.
        short = [t for t in left - gaps if is_float or not _is_long(t)]
        meant: dict[str, str | None] = {**same_meaning(short, self.levels), **dict.fromkeys(gaps)}
        meant |= {t: self._lowered[t.lower()] for t in left - gaps if t.lower() in self._lowered}
        return [meant.get(text, text) for text in tidy]

    def _require_spelling(self, cells: Distinct, is_float: bool) -> None:
        for text in cells.texts.to_pylist() if self._twins else ():
            if (is_float or not _is_long(text)) and (twins := self._twins.get(float(text))):
                raise InputError(
                    f"Column {self.name!r} holds the number {text}, which could be the category "
                    f"{' or '.join(map(shown, twins))}. Give it as text, as dtype=str does."
                )

    def restored(self, column: Column, remark: Remark) -> Column:
        """A DataFrame's column with the value that pandas takes for a gap, if that is sure."""
        lost = sorted(LOST_BY_PANDAS & self._known)
        if not lost or not column.null_count:
            return column
        texts = Distinct.of(column).strings()
        if set(lost) & set(texts.unique().to_pylist()):
            return column
        advice = "Read the file with keep_default_na=False, since pandas makes gaps of"
        if self.has_gaps or len(lost) > 1:
            remark(f"Gaps in column {self.name!r} may be categories. {advice}", lost)
            return column
        remark(f"Gaps in column {self.name!r} were read as a category. {advice}", lost)
        return texts.fill_null(lost[0])

    @cached_property
    def _known(self) -> frozenset[str]:
        return frozenset(self.levels)

    @cached_property
    def _lowered(self) -> dict[str, str]:
        groups = grouped((level.lower(), level) for level in self.levels)
        return {key: group[0] for key, group in groups.items() if len(group) == 1}

    @cached_property
    def _twins(self) -> dict[float, list[str]]:
        """Levels that are one number, as 1.1 and 1.10 are."""
        numbers = pd.to_numeric(pd.Series(self.levels, dtype=object), errors="coerce")
        groups = grouped(zip(numbers.astype(float).tolist(), self.levels, strict=True))
        return {key: group for key, group in groups.items() if len(group) > 1}


@dataclass(frozen=True)
class Reading:
    columns: list[ColumnReading]
    """Those that the model takes, in its order."""
    names: list[str] = field(default_factory=list)
    """Every column of the table, for rows that come with no header."""

    @classmethod
    def of(
        cls, table: pd.DataFrame, training: pd.DataFrame, conventions: dict[str, Convention]
    ) -> "Reading":
        """`training` has the model's columns, and the rows of `table` that it learnt from."""
        columns = []
        for name, learnt in training.items():
            cells = table[name]
            column = ColumnReading(name, kind_of(cells), conventions.get(name, Convention()))
            if column.kind == "category":
                levels = tuple(cells.cat.categories)
                unlearnt = frozenset(levels).difference(learnt.unique())
                column = replace(column, levels=levels, unlearnt=unlearnt, has_gaps=cells.hasnans)
            columns.append(column)
        return cls(columns, list(table))

    def written_with(
        self, decimal: str | None = None, dates: str | None = None, only: str | None = None
    ) -> "Reading":
        """For a file, or `only` one column, known to have this decimal mark or order of dates."""
        changes: dict[str, Any] = {"mark": decimal, "points_group": False} if decimal else {}
        changes |= {"order": dates} if dates else {}
        columns = [
            replace(one, convention=replace(one.convention, **changes))
            if only in (None, one.name)
            else one
            for one in self.columns
        ]
        return replace(self, columns=columns)

    def of_cells(self, cells: dict[str, Column], remark: Remark) -> pd.DataFrame:
        found = zip(self.columns, self._find(list(cells)), strict=True)
        return frame_of({one.name: one.values(cells[name], remark) for one, name in found})

    def of_frame(self, frame: pd.DataFrame, remark: Remark = warn) -> pd.DataFrame:
        if 0 in list(frame.columns) and "0" not in self.names:  # as header=None leaves them
            frame = frame.rename(columns=dict(enumerate(self.names)))
        cells = frame_cells(frame).columns
        found = zip(self.columns, self._find(list(cells)), strict=True)
        restored = {one.name: one.restored(cells[name], remark) for one, name in found}
        return self.of_cells(restored, remark).set_axis(frame.index)

    def _find(self, names: list[str]) -> list[str]:
        """The given name of each column, which may differ by case and punctuation."""
        wanted, given = [one.name for one in self.columns], set(names)
        if given.issuperset(wanted):
            return wanted
        theirs = plain_names(given.difference(self.names))
        found = {name: theirs.get(plain) for plain, name in plain_names(self.names).items()}
        if absent := [name for name in wanted if name not in given and not found[name]]:
            raise InputError(
                f"The model needs columns that the table lacks: {listed(absent)}. "
                f"It has {listed(names)}."
            )
        return [name if name in given else str(found[name]) for name in wanted]


def _filled(column: Column) -> Distinct:
    cells = Distinct.of(column).tidied()
    return cells.without(cells.among(words.MISSING))


def _is_long(text: str) -> bool:
    return len(text) > EXACT_DIGITS and text.isdecimal()
