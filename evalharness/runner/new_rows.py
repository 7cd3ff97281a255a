"""Whether an extension's rows are new, and drawn as the earlier ones were."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import fisher_exact

from evalharness.core import Finding
from evalharness.core.errors import counted
from evalharness.core.finding import EVERY_METRIC
from evalharness.data import Dataset
from evalharness.data.keys import among, first_rows, row_keys

UNLIKE = "unlike_rows"
_BY_CHANCE, _TIMES = 1e-4, 2
_MOST_DECIMALS, _DISTINCT = 6, 0.99


def rounded_copies(dataset: Dataset, is_used: np.ndarray) -> np.ndarray:
    """A mask of the rows that are used ones with fewer decimals or more, as a second export gives
    them. The search for near copies leaves them alone in a table of few columns."""
    frame, found = dataset.frame[dataset.features], np.zeros(len(dataset), bool)
    columns = {name: name for name in frame}
    numbers = list(frame.select_dtypes("floating"))
    keys = row_keys(frame, columns)
    distinct = len(np.unique(keys[is_used]))
    for decimals in range(_MOST_DECIMALS + 1) if numbers else ():
        rounded = row_keys(frame.round(dict.fromkeys(numbers, decimals)), columns)
        # Rows that equal each other once rounded would equal new ones by chance.
        left = len(np.unique(rounded[is_used]))
        if left >= _DISTINCT * distinct:
            found |= among(keys, rounded[is_used])
        if left >= _DISTINCT * is_used.sum():
            found |= among(rounded, keys[is_used])
    return found & ~among(keys, keys[is_used])


def unlike_rows(dataset: Dataset, is_old: np.ndarray, is_new: np.ndarray) -> list[Finding]:
    """New rows of mostly one class, or one end of the range, can pass any model."""
    old, new = (_one_of_each_unit(dataset, rows) for rows in (is_old, is_new))
    parts = list(_parts(dataset, old))
    for words, is_in in parts:
        counts = [[is_in[rows].sum(), (~is_in[rows]).sum()] for rows in (old, new)]
        before, after = is_in[old].mean(), is_in[new].mean()
        is_far = max(before, after) > _TIMES * min(before, after)
        if is_far and fisher_exact(counts).pvalue < _BY_CHANCE / len(parts):
            fix = "add all the new rows, not a choice of them"
            if dataset.time:  # later rows may differ though nobody chose them
                fix = "to judge the later period alone, make a new run with --fresh-test"
            finding = Finding(
                kind=UNLIKE,
                severity="warning",
                message=f"{words} {after:.1%} of the new rows, and was {before:.1%} of the earlier "
                "ones. A figure over both is not the one that the test set out to measure.",
                fix=fix,
                undermines=[EVERY_METRIC],
                vouch=UNLIKE,
            )
            return [finding]
    return []


def _one_of_each_unit(dataset: Dataset, mask: np.ndarray) -> np.ndarray:
    """Chosen by hash: a group's first row may be its first hour, or visit, and unlike the rest."""
    rows = np.flatnonzero(mask)[dataset.items[mask].argsort()]
    return rows[first_rows(dataset.units[rows])]


def _parts(dataset: Dataset, old: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    kind, targets = dataset.problem.type, dataset.y
    for code in np.unique(targets) if kind.predicts_classes else ():
        yield "One class is", targets == code
    if kind.is_quantity:
        low, high = np.quantile(targets[old], [0.1, 0.9])
        yield "The low end of the target is", targets <= low
        yield "The high end of the target is", targets >= high


def tied_rows(rows: pd.Index) -> list[Finding]:
    if rows.empty:
        return []
    left_out = Finding(
        kind="tied_rows",
        severity="warning",
        rows=rows[:10].tolist(),
        message=f"Left out {counted(len(rows), 'new row')} with an earlier row's content or group. "
        "Only new cases add to the test.",
        evidence={"rows": len(rows)},
    )
    return [left_out]
