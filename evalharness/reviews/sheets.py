"""The sheet that people fill in: written for a spreadsheet, and read as one saves it."""

import csv
import re
from pathlib import Path

import pandas as pd

from evalharness.core import InputError, ReadOptions, listed
from evalharness.data.exchange import guarded
from evalharness.data.readers import read_cells
from evalharness.data.readers.names import folded
from evalharness.runner.labels import Scale

_LONGEST_CELL = 32_000
"""Excel's limit is 32,767 characters."""
_RETYPED = r"(?i)(?!')(?:\s*(?:true|false)\s*|(?=.*\d).{1,24})"
"""Short texts that a spreadsheet might turn into a number, a date or a truth value."""
_LABELS = re.compile(r"(?i)\s*label(?!led|er|ler)")


def sheet_bytes(rows: pd.DataFrame, scale: Scale) -> bytes:
    """`rows` has `id` and the texts. Ids are hashes, so their order is a shuffle."""
    rows = rows.sort_values("id")
    sheet = {"id": rows["id"]}
    for name in ("question", "reply", "rubric"):
        texts = rows[name].astype("str").str.replace("\0", "")
        for start in range(0, max(texts.str.len().max(), 1), _LONGEST_CELL):
            title = f"{name}, part {start // _LONGEST_CELL + 1}" if start else name
            cells = guarded(texts.str[start : start + _LONGEST_CELL])
            retyped = [bool(re.fullmatch(_RETYPED, cell)) for cell in cells]
            sheet[title] = cells.mask(retyped, "'" + cells)
    frame = pd.DataFrame(sheet).assign(scale=scale.guide, label="")
    # Excel takes a file for UTF-8 only by its byte order mark.
    return frame.to_csv(index=False, quoting=csv.QUOTE_ALL).encode("utf-8-sig", "replace")


def read_sheet(path: Path, scale: Scale, options: ReadOptions) -> dict[str, pd.Series]:
    """For each column of labels, the labels by id. Empty cells are left out."""
    cells = read_cells(path, options)
    ids = next((cells[name] for name in cells if folded(name) == "id"), None)
    columns = [name for name in cells if _LABELS.match(name)]
    if ids is None or not columns:
        raise InputError(
            f"{path.name} needs the columns id and label, and has {listed(cells)}. Fill in the "
            "sheet that `review --items` wrote, and keep its first row."
        )
    found = {}
    for name in columns:
        given = cells[name].set_axis(ids.str.strip().str.lower()).dropna()
        if given.index.isna().any():
            raise InputError(f"A row of {path.name} has a label and no id. Restore its id.")
        labels = scale.numbers(given, f"{name} in {path.name}")
        if len(twice := labels.groupby(level=0).nunique().loc[lambda count: count > 1]):
            raise InputError(
                f"{path.name} gives {listed(twice.index, 4)} different labels in different rows. "
                "Give each person a file, or a column such as `label 2`."
            )
        found[name] = labels[~labels.index.duplicated()]
    if not any(map(len, found.values())):
        raise InputError(f"{path.name} has no label in {listed(columns)}. Was it saved?")
    return found
