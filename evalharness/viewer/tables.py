"""A table, described once for the page and for its CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import pandas as pd

from evalharness.core import Estimate, listed


@dataclass(frozen=True)
class Link:
    text: Any
    href: str


@dataclass(frozen=True)
class Tag:
    """A word with a tone: `good`, `bad`, `warn`, `accent` or none. The word carries the meaning."""

    text: str
    tone: str = ""


@dataclass(frozen=True)
class Picture:
    src: str
    text: str = ""


TONES = {
    **dict.fromkeys(["pass", "better", "right", "fixed", "supported"], "good"),
    **dict.fromkeys(["fail", "worse", "wrong", "broken", "refuted", "invalid"], "bad"),
    **dict.fromkeys(["failed", "damaged", "blocker"], "bad"),
    **dict.fromkeys(["inconclusive", "stale", "interrupted", "warning", "unverified"], "warn"),
    **dict.fromkeys(["selected", "running", "sealed"], "accent"),
}


def tag(word: str) -> Tag:
    return Tag(word.replace("_", " "), TONES.get(word, ""))


@dataclass
class Table:
    """A cell is text, a number, a time, an `Estimate`, one of the classes above, or a list."""

    name: str
    header: Sequence[Any]
    rows: list[list[Any]]
    whole: Callable[[], pd.DataFrame] | None = None
    """Every row, when the page shows only some."""

    @property
    def columns(self) -> list[int]:
        """Those that are not empty throughout."""
        places = range(len(self.header))
        return [i for i in places if any(not is_empty(row[i]) for row in self.rows)]

    @property
    def numeric(self) -> set[int]:
        cells = ((place, _inner(cell)) for row in self.rows for place, cell in enumerate(row))
        return {place for place, cell in cells if isinstance(cell, int | float | Estimate)}

    @property
    def remarks(self) -> list[str]:
        """Why a figure is undefined or rough, once for each reason."""
        places: dict[str, list[tuple[Any, Any]]] = {}
        for row in self.rows:
            for column, cell in zip(self.header, row, strict=True):
                if isinstance(cell, Estimate) and cell.reason:
                    reason = "~ " * cell.approximate + cell.reason
                    places.setdefault(reason, []).append((plain(row[0]), column))
        told = []
        for reason, cells in places.items():
            rows, columns = (dict.fromkeys(names) for names in zip(*cells, strict=True))
            which = f"; {listed(rows, 4)}" * (len(rows) < len(self.rows))
            told.append(f"{reason} ({listed(columns, 4)}{which})")
        return told

    def to_frame(self) -> pd.DataFrame:
        if self.whole:
            return self.whole()
        columns: list[pd.Series] = []
        for place in self.columns or range(len(self.header)):
            name, cells = plain(self.header[place]) or "notes", [row[place] for row in self.rows]
            if not any(isinstance(cell, Estimate) for cell in cells):
                columns.append(pd.Series(list(map(plain, cells)), name=name).convert_dtypes())
                continue
            found = [cell or Estimate() for cell in cells]
            for key, suffix in (("value", ""), ("low", " low"), ("high", " high")):
                values = [getattr(one, key) for one in found]
                columns.append(pd.Series(values, name=name + suffix, dtype=float))
            if any(one.reason for one in found):
                columns.append(pd.Series([one.reason for one in found], name=f"{name} note"))
        return pd.concat(columns, axis=1)


def is_empty(cell: Any) -> bool:
    if isinstance(cell, Estimate):
        return cell.value is None and not cell.reason
    return cell is None or (isinstance(cell, str | list) and not cell)


def plain(cell: Any) -> Any:
    if isinstance(cell, list):
        return "; ".join(str(plain(part)) for part in cell)
    if isinstance(cell, datetime):
        return cell.isoformat(timespec="seconds")
    return plain(cell.text) if isinstance(cell, Link | Tag | Picture) else cell


def _inner(cell: Any) -> Any:
    return cell.text if isinstance(cell, Link) else cell
