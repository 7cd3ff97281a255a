"""A list of items: searched, paged and saved from the same rows, so that all three agree."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.run import Run
from evalharness.decide.comparison.listing import BETWEEN_GRADES, Listing, Reader, as_written
from evalharness.layout.items import preview
from evalharness.layout.table import Link, Table, tag
from evalharness.runner.exchanges import first_exchanges, logs_of
from evalharness.viewer.background import Background, StillReading
from evalharness.viewer.features import cells_of, pictures
from evalharness.viewer.library import stamp_of
from evalharness.viewer.page import PAGE_SIZE, Page
from evalharness.viewer.tables import Picture

_PATIENCE = 0.6
_replies = Background[list]("The logs are being read. This page will follow.", workers=2, kept=16)


@dataclass
class ItemList:
    page: Page
    run: Run
    """Whose data describes the items."""
    keys: np.ndarray
    """Of the items that pass the filters, in the order that they are listed."""
    listed: Callable[[np.ndarray, Reader], Listing]
    """The rows at some positions among those."""
    titles: dict[str, str]
    path: str
    item_path: str
    size: int = PAGE_SIZE
    unread: list[str] = field(default_factory=list)
    is_waiting: bool = False

    def add(self, name: str) -> None:
        if "csv" in self.page.query:
            self.page.frames[name] = self._whole
            return
        found = self._matches(_PATIENCE)
        visible = found[self.page.pager(len(found), self.size).rows]
        rows = self._rows(visible, _PATIENCE)
        if self.run.data.image_shape and (cells := self._cells(visible, _PATIENCE)) is not None:
            rows.insert(1, "image", pictures(self.run, cells))
        hrefs = (self._address(key) for key in self.keys[visible].tolist())
        shown = as_table(rows, self.titles, name, preview)
        links = [
            [Link(id, href), *rest] for (id, *rest), href in zip(shown.rows, hrefs, strict=True)
        ]
        self.page.add(shown._replace(rows=links))
        is_searching = self.is_waiting and bool(self.page.query.get("q"))
        self.page.show(unread=list(dict.fromkeys(self.unread)), is_searching=is_searching)

    def steps(self, key: int) -> dict[str, Any]:
        """From one item's page: its neighbours, and the page of the list that holds it."""
        keys = self.keys[self._matches(_PATIENCE)]
        at = next(iter(np.flatnonzero(keys == np.uint64(key)).tolist()), None)
        number = (at or 0) // self.size + 1
        back = self.page.here(self.path, item=None, page=number if number > 1 else None)
        steps: dict[str, Any] = {"back": back, "at": at, "total": len(keys)}
        for name, step in (("previous", -1), ("next", 1)):
            is_there = at is not None and 0 <= at + step < len(keys)
            steps[name] = self._address(int(keys[(at or 0) + step])) if is_there else None
        return steps

    def _address(self, key: int) -> str:
        return self.page.here(self.item_path, item=f"{key:x}", page=None)

    def _whole(self) -> pd.DataFrame:
        rows = self._rows(self._matches(None), None)
        rows = rows.dropna(axis=1, how="all") if len(rows) else rows
        return rows.rename(columns=self.titles)

    def _matches(self, patience: float | None) -> np.ndarray:
        """None until every text has been read: a part of them would look like the answer."""
        every, phrase = np.arange(len(self.keys)), self.page.query.get("q", "").strip()
        if not phrase:
            return every
        texts = self._rows(every, patience).select_dtypes("str")
        is_found = np.zeros(len(every), bool)
        for _, column in texts.items():
            # A list shows a text on one line, so a phrase may be copied from across two.
            pattern = r"\s+".join(map(re.escape, phrase.split()))
            is_found |= column.str.contains(pattern, case=False, na=False).to_numpy(bool)
        return every[is_found & (not self.is_waiting)]

    def _rows(self, positions: np.ndarray, patience: float | None) -> pd.DataFrame:
        rows, unread = self.listed(positions, partial(self._read, patience))
        self.unread += unread
        texts = [c.name for c in self.run.data.columns if c.type == "text" and c.role == "feature"]
        cells = self._cells(positions, patience) if texts and "question" not in rows else None
        if cells is not None:
            rows.insert(1, "text", as_written(cells[texts[0]]).array)
        return rows

    def _read(self, patience: float | None, run: Run, model: str, cells: Sequence[object]) -> list:
        key = (run.path, model, tuple(map(str, cells)), stamp_of(*logs_of(run, model)))
        try:
            return _replies.result(key, lambda: first_exchanges(run, model, cells), patience)
        except StillReading:
            self._wait()
            raise

    def _cells(self, positions: np.ndarray, patience: float | None) -> pd.DataFrame | None:
        try:
            return cells_of(self.run, self.keys[positions], patience)
        except InputError as error:
            self.unread.append(str(error))
            if isinstance(error, StillReading):
                self._wait()
            return None

    def _wait(self) -> None:
        self.is_waiting = True
        self.page.show(live=True)


def as_table(
    rows: pd.DataFrame, titles: dict[str, str], name: str, text: Callable = lambda cell: cell
) -> Table:
    def cell(key: str, value: Any) -> Any:
        if pd.isna(value):
            return None
        if key in ("grade", "change"):
            return list(map(tag, value.split(BETWEEN_GRADES)))
        return Picture(value) if key == "image" else text(value)

    cells = [list(map(cell, row, row.values())) for row in rows.to_dict("records")]
    return Table([titles.get(key, key) for key in rows], cells, name)
