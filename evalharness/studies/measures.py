"""A study's columns of numbers, from cells as survey tools and people write them."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd
import pyarrow as pa

from evalharness.core import Finding, InputError, ReadOptions, listed
from evalharness.core.study import POINTS, Design
from evalharness.data.readers import find_column
from evalharness.data.readers.columnar import frame_cells
from evalharness.data.readers.read import DEFAULTS, as_text, checked, file_cells, naming
from evalharness.data.readers.source import existing
from evalharness.data.readers.surveys import survey_headings
from evalharness.data.readers.table import Cells, assumed
from evalharness.data.readers.typed import typed_table
from evalharness.data.readers.values import STRING, is_text
from evalharness.studies.columns import as_numbers, refuse_cells

CODES = [n * sign for n in (66, 77, 88, 97, 98, 99) for sign in (1, -1)] + [-9]
CODES += [n * sign for n in (777, 888, 997, 998, 999, 9997, 9998, 9999, 99999) for sign in (1, -1)]
"""What survey packages and codebooks put for no answer. Only outside a scale is that certain."""
_LETTER_CODES = r"\.[a-z]|NI|INV|UNK|NASK|ASKU|NAVU?|MSK|NP|QS|QI|TRC|UNC|DER|[PN]INF|OTH"
"""Stata's and REDCap's."""
_ANSWER = r"(?i)\d|agree|support|oppose|neutral|neither"
_AS_NUMBERS = "Export the answers as plain numbers, under one row of column names."
_RANGE = re.compile(r"\s*(-?\d+(?:\.\d+)?)\s*(?:-|–|to|,|:|\.\.)\s*\+?(-?\d+(?:\.\d+)?)\s*")


def scale_of(given: str | tuple[float, float] | None) -> tuple[float, float] | None:
    """
    >>> scale_of("1-7"), scale_of("-3 to 3")
    ((1.0, 7.0), (-3.0, 3.0))
    """
    if given is None:
        return None
    found = _RANGE.fullmatch(given if isinstance(given, str) else "{:f},{:f}".format(*given))
    if not found or float(found[1]) >= float(found[2]):
        raise InputError("--scale takes the least and the greatest possible answer, as in 1-7.")
    return float(found[1]), float(found[2])


def codes_of(given: list[str | float]) -> list[float] | None:
    try:
        return [float(code) for code in given if code != "none"] if given else None
    except ValueError:
        raise InputError("--missing takes numbers, as in 8,9, or the word none.") from None


def cells_of(source: str | Path | pd.DataFrame, options: ReadOptions) -> Cells:
    if not isinstance(source, pd.DataFrame):
        return file_cells(existing(source), options, None)
    head = source.head(2).astype("str").fillna("").to_numpy().tolist()
    headings = survey_headings(list(map(str, source)), head)[1]
    return checked(frame_cells(source.iloc[headings:]), options)


@dataclass
class Measures:
    """`named` gives the file's column for each role: None for the role's own name, if any."""

    named: dict[str, str | None]
    accuracy_scale: float
    design: Design
    notes: list[Finding] = field(default_factory=list)
    columns: dict[str, str] = field(default_factory=dict)
    written: dict[str, pd.Series] = field(default_factory=dict)
    """The cells of each role whose column is text."""

    def read(self, source: str | Path | pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
        """The whole table. What a percent sign means depends on the role, so it is set aside."""
        with naming("the DataFrame" if isinstance(source, pd.DataFrame) else source):
            cells = cells_of(source, options)
            self._find(list(cells.columns))
            for role, name in self.columns.items():
                if is_text(cells.columns[name]):
                    text = self.written[role] = pd.Series(as_text(cells.columns[name], DEFAULTS))
                    bare = text.mask(text.str.fullmatch(_LETTER_CODES)).str.rstrip("% ")
                    cells.columns[name] = pa.array(bare.fillna("").tolist(), STRING)
            table = typed_table(cells, options)
        # Notes on other columns could quote their cells, which a run must not hold.
        used = set(self.columns.values())
        self.notes += [note for note in table.notes if used.issuperset(note.columns)]
        return table.frame

    def _find(self, names: list[str]) -> None:
        present = {name.casefold() for name in names}
        self.columns = {
            role: find_column(name or role, names)
            for role, name in self.named.items()
            if name or role == "post" or (name is None and role in present)
        }
        if len(set(self.columns.values())) < len(self.columns):
            raise InputError(f"{listed(f'--{role}' for role in self.columns)} need a column each.")

    def of(self, frame: pd.DataFrame) -> dict[str, pd.Series]:
        found: dict[str, pd.Series] = {}
        for role, name in self.columns.items():
            if role in ("pre", "post"):
                values = self._attitudes(role, frame[name])
            elif role == "accuracy":
                values = self._accuracy(frame[name], found.get("claims"))
            else:
                values = self._counts(role, frame[name])
            if role == "post" or values.notna().any():
                found[role] = values
        if "pre" not in found:
            told = "There is no attitude from before, so none is adjusted for."
            self.notes.append(assumed(told, "--pre COLUMN"))
        if "unverified" in found and (found["unverified"] > found.get("claims", -1)).any():
            name = self.columns["unverified"]
            raise InputError(f"{name} must count some of each row's --claims, and no more.")
        return found

    def _attitudes(self, role: str, cells: pd.Series) -> pd.Series:
        marked, (low, high) = self._percentages(role, cells), self.design.scale or POINTS
        advice = (
            f"Attitudes are read on a scale from {low:g} to {high:g}. Give another with --scale, "
            "or name the codes for no answer with --missing."
        )
        plain = self._numbers(role, cells[~marked], low, high, advice)
        if marked.any() and not self.design.scale and 0 < plain.max() <= 1:
            raise InputError(f"{cells.name} mixes percentages with shares. Write it one way.")
        if (low, high) != POINTS:
            plain = (100 * (plain - low) / (high - low)).round(10)
        return plain.combine_first(self._numbers(role, cells[marked], *POINTS, advice))

    def _counts(self, role: str, cells: pd.Series) -> pd.Series:
        advice = "It should count claims, or be empty. --missing names the codes for no answer."
        counts = self._numbers(role, cells, 0, 1e9, advice)
        refuse_cells(cells[counts % 1 > 0], advice)
        return counts

    def _accuracy(self, cells: pd.Series, claims: pd.Series | None) -> pd.Series:
        marked, most = self._percentages("accuracy", cells), self.accuracy_scale
        advice = (
            f"Accuracy is read as a share from 0 to {most:g}."
            + " If it is a percentage, give --accuracy-scale 100." * (most == 1)
            + " If it counts the accurate claims, divide it by all claims."
        )
        plain = self._numbers("accuracy", cells[~marked], 0, most, advice)
        if most > 1 and 0 < plain.max() <= 1:
            raise InputError(f"{cells.name} is never above 1. Leave out --accuracy-scale.")
        percent = self._numbers("accuracy", cells[marked], 0, 100, advice)
        accuracy = (plain / most).combine_first(percent / 100)
        if claims is not None and (filled := int(accuracy[claims == 0].count())):
            told = f"A conversation with no claims has no accuracy; ignored {filled:,} such."
            self.notes.append(assumed(told))
            accuracy = accuracy.mask(claims == 0)
        return accuracy

    def _percentages(self, role: str, cells: pd.Series) -> pd.Series:
        if role not in self.written:
            return pd.Series(False, cells.index)
        return self.written[role][cells.index].str.endswith("%")

    def _numbers(
        self, role: str, cells: pd.Series, low: float, high: float, advice: str
    ) -> pd.Series:
        values = as_numbers(cells)
        if role in self.written:  # "100 (strongly agree)" is an answer, and no drop-out
            text = self.written[role][cells.index].rename(cells.name)
            refuse_cells(text[values.isna() & text.str.contains(_ANSWER)], _AS_NUMBERS)
        outside = cells.notna() & ~values.between(low, high)
        named = values.isin(self.design.missing or [])
        if role not in ("pre", "post"):  # where an attitude's 0, 8 or 9 is an ordinary value
            named &= outside | values.isin(CODES) | (values > 2 * values[~named].max())
        coded = named | outside & values.isin(CODES)
        refuse_cells(cells[outside & ~coded], advice)
        if coded.any():
            codes = listed(f"{code:g}" for code in sorted(set(values[coded])))
            told = f"In column {cells.name}, {codes} was read as no answer (rows: {coded.sum():,})."
            self.notes.append(assumed(told))
        return values.mask(coded)
