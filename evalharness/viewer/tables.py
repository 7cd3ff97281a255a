"""What the viewer adds to a table: links, pictures and a CSV."""

from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from evalharness.core import Estimate
from evalharness.layout.table import Link, Table, Tag

if TYPE_CHECKING:
    import pandas as pd


class Picture(NamedTuple):
    src: str
    text: str = ""


def linked(table: Table, hrefs: Iterable[str], at: int = 0) -> Table:
    """With one column's cells as links, as far as there are addresses."""
    rows = [list(row) for row in table.rows]
    for row, href in zip(rows, hrefs, strict=False):
        row[at] = None if row[at] is None else Link(row[at], href)
    return table._replace(rows=rows)


def to_frame(table: Table) -> "pd.DataFrame":
    import pandas as pd

    table = table.trimmed() if table.rows else table
    columns: list[pd.Series] = []
    for place, name in enumerate(table.header):
        cells = [row[place] for row in table.rows]
        if not any(isinstance(cell, Estimate) for cell in cells):
            columns.append(pd.Series(list(map(_plain, cells)), name=name).convert_dtypes())
            continue
        found = [cell if isinstance(cell, Estimate) else Estimate(value=cell) for cell in cells]
        for key, suffix in (("value", ""), ("low", " low"), ("high", " high")):
            values = [getattr(one, key) for one in found]
            columns.append(pd.Series(values, name=name + suffix, dtype=float))
        if any(one.reason for one in found):
            columns.append(pd.Series([one.reason for one in found], name=f"{name} note"))
    return pd.concat(columns, axis=1) if columns else pd.DataFrame()


def _plain(cell: Any) -> Any:
    if isinstance(cell, list):
        return "; ".join(str(_plain(part)) for part in cell)
    if isinstance(cell, datetime):
        return cell.isoformat(timespec="seconds")
    return _plain(cell.text) if isinstance(cell, Link | Tag | Picture) else cell
