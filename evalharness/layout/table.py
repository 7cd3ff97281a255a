"""A table whose cells are values, and how each value reads."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from html import escape
from typing import Any, NamedTuple

from evalharness.core import Estimate, figure, listed

NOTES = "Notes"
_TONES = {
    **dict.fromkeys(["pass", "better", "right", "fixed", "supported"], "good"),
    **dict.fromkeys(["fail", "worse", "wrong", "broken", "refuted", "invalid"], "bad"),
    **dict.fromkeys(["failed", "damaged", "blocker"], "bad"),
    **dict.fromkeys(["inconclusive", "stale", "interrupted", "warning", "unverified"], "warn"),
    **dict.fromkeys(["selected", "running", "sealed"], "accent"),
}


class Tag(NamedTuple):
    """A word with a tone: `good`, `bad`, `warn`, `accent` or none. The word carries the meaning."""

    text: str
    tone: str = ""


class Link(NamedTuple):
    """A cell that leads somewhere, in a medium that can follow it."""

    text: Any
    href: str


class PValue(float):
    """Its digits mean nothing below a thousandth."""


class Part(str):
    """A long name that a narrow medium may give as `own`, under one heading for its `whole`."""

    whole: str
    own: str

    @classmethod
    def of(cls, name: str, whole: str, own: str) -> "Part":
        part = cls(name)
        part.whole, part.own = whole, own
        return part


class Table(NamedTuple):
    """A cell is None, text, a number, a time, an `Estimate`, one of the above, or a list."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    name: str = ""
    """Tells it from the other tables on a page, and names its CSV."""
    title: str = ""
    notes: Sequence[str] = ()

    def trimmed(self) -> "Table":
        """Without the columns that are empty throughout."""
        places = range(len(self.header))
        kept = [at for at in places if not all(is_empty(row[at]) for row in self.rows)]
        rows = [[row[at] for at in kept] for row in self.rows]
        return self._replace(header=[self.header[at] for at in kept], rows=rows)

    @property
    def texts(self) -> list[list[str]]:
        return [list(map(text_of, row)) for row in self.rows]

    @property
    def numeric(self) -> set[int]:
        cells = ((at, cell) for row in self.rows for at, cell in enumerate(row))
        values = ((at, cell.text if isinstance(cell, Link) else cell) for at, cell in cells)
        return {at for at, value in values if isinstance(value, int | float | Estimate)}

    @property
    def footnotes(self) -> list[str]:
        """Why a figure is undefined or rough, once for each reason, and then the notes."""
        places: dict[str, list[tuple[str, str]]] = {}
        for row in self.rows:
            for column, cell in zip(self.header, row, strict=True):
                if isinstance(cell, Estimate) and cell.reason:
                    reason = "~ " * cell.approximate + cell.reason
                    places.setdefault(reason, []).append((text_of(row[0]), column))
        told = []
        for reason, cells in places.items():
            rows, columns = (dict.fromkeys(names) for names in zip(*cells, strict=True))
            which = f"; {listed(rows, 4)}" * (len(rows) < len(self.rows))
            told.append(f"{reason} ({listed(columns, 4)}{which})")
        return [*told, *self.notes]

    def to_html(self) -> str:
        import pandas as pd

        grid = pd.DataFrame(self.texts, columns=list(self.header)).to_html(index=False)
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.footnotes)
        return f"<p><b>{escape(self.title)}</b></p>{grid}{notes}"


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    name: str = "",
    title: str = "",
    notes: Iterable[str] = (),
) -> Table:
    """With no empty column, and so with no header if it has no rows."""
    return Table(header, list(rows), name, title, list(notes)).trimmed()


def tag(word: str) -> Tag:
    return Tag(word.replace("_", " "), _TONES.get(word, ""))


def tally(counts: dict[str, int]) -> list[Tag]:
    """Mishaps by kind: `3 refused`."""
    return [Tag(f"{count:,} {tag(word).text}", "warn") for word, count in counts.items()]


def tones_of(cell: Any) -> list[str]:
    if isinstance(cell, list):
        return [tone for part in cell for tone in tones_of(part)]
    return [cell.tone] if isinstance(cell, Tag) and cell.tone else []


def is_empty(cell: Any) -> bool:
    if isinstance(cell, Estimate):
        return cell.value is None and not cell.reason
    return cell is None or (isinstance(cell, str | list) and not cell)


def text_of(cell: Any) -> str:
    match cell:
        case Tag() | Link():
            return text_of(cell.text)
        case list():
            return ", ".join(map(text_of, cell))
        case PValue() if cell < 0.001:
            return "<0.001"
        case float():
            return figure(cell)
        case int():
            return f"{cell:,}"
        case datetime():
            return f"{cell.astimezone(UTC):%Y-%m-%d %H:%M}"
    return "" if is_empty(cell) else str(cell)
