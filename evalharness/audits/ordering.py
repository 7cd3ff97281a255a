"""Signs that rows come in time order, so that a random split lets a model see the future."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalharness.audits.open_rows import FEWEST_ROWS, OpenRows
from evalharness.core import Finding
from evalharness.core.finding import option

_STRETCHES = 10
DRIFT = 0.15
"""The share of variance that a row's place in the file must explain."""


def time_order(rows: OpenRows) -> Iterator[Finding]:
    if not rows.is_random or len(rows) < FEWEST_ROWS:
        return
    columns = rows.features + rows.dropped
    dates = [name for name in columns if rows.frame[name].dtype.kind == "M"]
    if dates := [name for name in dates if rows.frame[name].nunique() > 2]:
        drifts = {name: _drift(rows.frame[name], _target(rows)) for name in dates}
        name = max(drifts, key=drifts.__getitem__)
        what = f"{name!r} holds dates, which explain {drifts[name]:.0%} of the target's variance"
        yield _finding(what, drifts[name], name)
    elif not _is_arranged_by_target(rows):
        place = pd.Series(rows.frame.index)
        numbers = rows.frame[rows.features].select_dtypes("number").iloc[:, :200]
        by_column = [_drift(place, column.to_numpy()[:, None]) for _, column in numbers.items()]
        drifts = {"the target's": _drift(place, _target(rows))}
        drifts["a typical feature's"] = float(np.median(by_column)) if len(by_column) > 1 else 0.0
        whose = max(drifts, key=drifts.__getitem__)
        if drifts[whose] >= DRIFT + 3 * _STRETCHES / len(rows):
            what = f"A row's place in the file explains {drifts[whose]:.0%} of {whose} variance"
            yield _finding(what, drifts[whose], _clock(rows))


def _finding(what: str, drift: float, clock: str | None) -> Finding:
    return Finding(
        kind="time_order",
        severity="warning",
        columns=[clock] if clock else [],
        message=f"{what}. If the model is to predict later rows, a random split flatters it.",
        evidence={"variance_explained": drift},
        fix=option("--time", clock or "COLUMN"),
    )


def _target(rows: OpenRows) -> np.ndarray:
    if not rows.classes:
        return rows.y[:, None]
    return 1.0 * (rows.y[:, None] == np.argsort(-np.bincount(rows.y))[:20])


def _drift(clock: pd.Series, values: np.ndarray) -> float:
    """The share of the values' variance that lies between stretches of the clock."""
    stretch = np.ceil(clock.rank(pct=True).to_numpy() * _STRETCHES)
    frame = pd.DataFrame(values)
    total = frame.var().sum()
    return float(frame.groupby(stretch).transform("mean").var().sum() / total) if total else 0.0


def _is_arranged_by_target(rows: OpenRows) -> bool:
    steps = np.diff(rows.y[np.argsort(rows.frame.index)])
    if rows.classes:
        return bool(np.count_nonzero(steps) < 4 * len(rows.classes))
    return bool((steps >= 0).all() or (steps <= 0).all())


def _clock(rows: OpenRows) -> str | None:
    """The numeric column that rises along the file in the finest steps."""
    in_file = rows.frame[rows.identifiers + rows.features].select_dtypes("number").sort_index()
    steps = {n: c.nunique() for n, c in in_file.items() if c.is_monotonic_increasing}
    return max((n for n in steps if steps[n] > 2), key=steps.__getitem__, default=None)
