"""What a page is asked, and what it has to show."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request

from evalharness.core import InputError, unknown
from evalharness.layout.account import Plot
from evalharness.layout.table import Table
from evalharness.viewer.library import Library
from evalharness.viewer.tables import to_frame

if TYPE_CHECKING:  # the list of runs is shown before these are loaded
    import pandas as pd

    from evalharness.viewer.open_run import OpenRun

PAGE_SIZE = 50


class NotFound(InputError):
    """The address names a run, model or item that is not there."""


@dataclass(frozen=True)
class Pager:
    total: int
    size: int
    number: int

    @property
    def last(self) -> int:
        return _pages(self.total, self.size)

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * self.size, min(self.number * self.size, self.total))


def address(path: str, **query: Any) -> str:
    given = {key: value for key, value in query.items() if value is not None}
    return quote(path) + f"?{urlencode(given, doseq=True)}" * bool(given)


def run_address(id: str, view: str = "", **query: Any) -> str:
    return address(f"/runs/{id}" + f"/{view}" * bool(view), **query)


class Page:
    def __init__(self, library: Library, request: Request) -> None:
        self.library, self.query = library, request.query_params
        self.path, self.named = request.scope["path"], request.path_params
        self.context: dict[str, Any] = {}
        self.tables: dict[str, Table] = {}
        self.frames: dict[str, Callable[[], pd.DataFrame]] = {}
        """What each CSV holds."""
        self.charts: dict[str, Plot] = {}
        self.mistakes: dict[str, str] = {}
        """What to say beside each field whose value cannot be used."""
        self.is_pinned = False

    def show(self, **context: Any) -> None:
        self.context |= context

    def add(self, table: Table, whole: Callable[[], "pd.DataFrame"] | None = None) -> Table:
        """`whole` gives every row, when the page shows only some."""
        self.tables[table.name] = table
        self.frames[table.name] = whole or partial(to_frame, table)
        return table

    def table(self, name: str, header: Sequence[str], rows: Iterable[list[Any]]) -> Table:
        return self.add(Table(header, list(rows), name))

    def paged(
        self, name: str, header: Sequence[str], things: Sequence[Any], row: Callable[[Any], list]
    ) -> Table:
        """One page of a long list, whose CSV holds it all."""
        visible = Table(header, list(map(row, things[self.pager(len(things)).rows])), name)
        return self.add(visible, lambda: to_frame(Table(header, list(map(row, things)))))

    def chart(self, name: str, caption: str, draw: Callable, *of: Any) -> Plot:
        """`draw(*of)` is one of the report's charts. It is drawn when the browser asks for it."""
        self.charts[name] = Plot(name, caption, partial(draw, *of))
        return self.charts[name]

    def pager(self, total: int, size: int = PAGE_SIZE) -> Pager:
        asked = self.query.get("page", "")
        number = int(asked) if asked.isdecimal() and len(asked) < 10 else 1
        self.show(pager=Pager(total, size, min(max(number, 1), _pages(total, size))))
        return self.context["pager"]

    def choice(self, key: str, among: Iterable[str], default: str | None = None) -> str:
        """The value asked for, which must be one of these. By default the first."""
        options, asked = list(among), self.query.get(key)
        if asked and asked not in options:
            raise NotFound(str(unknown(f"{key} here called", asked, options)))
        return asked or (default if default in options else next(iter(options), "")) or ""

    def pin(self, **view: str | None) -> None:
        """Put these into the address, and so into every link and form. Defaults can change."""
        kept = [(key, value) for key, value in self.query.multi_items() if key not in view]
        self.query = QueryParams(kept + [(key, value) for key, value in view.items() if value])
        self.is_pinned = True

    @contextmanager
    def field(self, key: str) -> Iterator[None]:
        """If what depends on this field is refused, the rest of the page still stands."""
        try:
            yield
        except InputError as error:
            self.mistakes[key] = str(error)

    def here(self, path: str | None = None, /, **changes: Any) -> str:
        """This page's address with its path or some of its query changed. None removes a key."""
        kept = {key: self.query.getlist(key) for key in self.query if self.query[key]}
        return address(path or self.path, **kept | changes)

    def run(self, id: str | None = None) -> "OpenRun":
        from evalharness.viewer.open_run import opened

        entry = self.library.find(id or self.named["id"])
        if entry is None:
            raise NotFound(f"There is no run {id or self.named['id']!r} in {self.library.logs}.")
        return opened(entry)


def _pages(total: int, size: int) -> int:
    return max(1, -(-total // size))
