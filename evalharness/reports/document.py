"""A document as blocks of plain text, which each format lays out and escapes in its own way."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evalharness.layout.table import Table
from evalharness.reports.charts import Spec

PAGE_WIDTH = 670
"""Of a chart that fills A4 between the margins, and so is printed at its own size."""


class Heading(NamedTuple):
    text: str


class Text(NamedTuple):
    text: str


class Note(NamedTuple):
    """Small print."""

    text: str


class Bullets(NamedTuple):
    items: list[str]


class Code(NamedTuple):
    text: str


class Facts(NamedTuple):
    pairs: list[tuple[str, str]]


class Chart(NamedTuple):
    caption: str
    spec: Spec
    instead: Table | None = None
    """For a format with no pictures, if no other table has these figures."""


class Banner(NamedTuple):
    tone: str
    """A verdict, or `none`."""
    headline: str
    lines: list[str]
    lists: Sequence[tuple[str, list[str]]] = ()
    """Each with its title: what must be read with the decision."""


class Columns(NamedTuple):
    """Two abreast, where there is room."""

    columns: list[list["Block"]]


Block = Heading | Text | Note | Bullets | Code | Facts | Table | Chart | Banner | Columns


class Section(NamedTuple):
    title: str
    blocks: list[Block]
    new_page: bool = False


class Document(NamedTuple):
    title: str
    byline: str
    summary: list[Block]
    sections: list[Section]


def abreast(charts: Iterable[Chart]) -> Columns:
    return Columns([[chart] for chart in charts])
