"""Signs that rows come in time order, so that a random split lets a model see the future."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from evalharness.audits.falls import Fall, fall_between
from evalharness.audits.open_rows import FEWEST_ROWS, OpenRows
from evalharness.core import Finding
from evalharness.core.finding import EVERY_METRIC, option
from evalharness.data.keys import among

_STRETCHES = 10
DRIFT = 0.15
"""The share of variance that a row's place in the file must explain."""
_CLOCK = re.compile(r"(?:.*[\W_])?(?:timestamp|date|datetime|unix_?time)|time|ts", re.I)
_PERIOD = re.compile(
    r"(?:year|quarter|month|week|day|period|step)(?:[\W_]?(?:no|num|number))?", re.I
)
_BIRTH = re.compile(r"birth|born|\bdob\b", re.I)
_SAMPLE, _MOST_CLOCKS, _MOST_COLUMNS, _PERIODS = 6000, 3, 40, 5


def time_order(rows: OpenRows) -> Iterator[Finding]:
    if len(rows) < FEWEST_ROWS:
        return
    for name in _clocks_in_the_mix(rows)[:_MOST_CLOCKS]:
        if fall := _fall(rows, name):
            yield _overstated(rows, name, fall)
            return
    if rows.is_random:
        yield from _hints(rows)


def _clocks_in_the_mix(rows: OpenRows) -> list[str]:
    """Columns of dates by which the test rows are not the latest."""
    names = [rows.time] if rows.time else rows.features + rows.dropped + rows.identifiers
    return [
        name
        for name in names
        if (kind := rows.frame[name].dtype.kind) == "M"
        or (kind == "f" and (name == rows.time or _counts_time(rows.frame[name], name)))
        if not _BIRTH.search(name) and rows.frame[name].nunique() > 2
        if (rows.frame[name] > rows.tested[name].median()).mean() > 0.1
        or (rows.tested.empty and not rows.time)
    ]


def _counts_time(column: pd.Series, name: str) -> bool:
    """A month or a day may recur, and is then a season. It is a clock if it rises down the file."""
    is_rising = _PERIOD.fullmatch(name) and column.dropna().sort_index().is_monotonic_increasing
    return bool(is_rising or _CLOCK.fullmatch(name))


def _fall(rows: OpenRows, name: str) -> Fall | None:
    """Each half of each later period is predicted twice: from the past, and from as many rows of
    any time. With the amount of training equal, only the order can make a difference."""
    sample = np.flatnonzero(rows.frame[name].notna())[:_SAMPLE]
    period = np.ceil(rows.frame[name].take(sample).rank(pct=True).to_numpy() * _PERIODS)
    X, y, units = _as_numbers(rows, name)[sample], rows.y[sample], rows.units[sample]
    # Beside many idle columns, a tree of few rows can overlook the date.
    views = [X, X[:, :1]] if name in rows.features else [X]
    tree = DecisionTreeClassifier if rows.classes else DecisionTreeRegressor
    model, found = tree(min_samples_leaf=3, random_state=0), []
    halves = pd.factorize(units)[0] % 2
    for now, half in product(np.unique(period)[1:], (0, 1)):
        held = (period == now) & (halves == half)
        free = ~among(units, units[held])
        past = np.flatnonzero(free & (period < now))
        if held.any() and len(past):
            fits = product(views, (np.flatnonzero(free)[: len(past)], past))
            guessed = [model.fit(view[fit], y[fit]).predict(view[held]) for view, fit in fits]
            found.append([y[held], *guessed])
    if not found:
        return None
    target, *guesses = np.hstack(found)
    errors = [(one != target) if rows.classes else (one - target) ** 2 for one in guesses[::2]]
    best = 2 * int(np.argmin(np.mean(errors, axis=1)))
    return fall_between(target, guesses[best : best + 2], bool(rows.classes))


def _as_numbers(rows: OpenRows, clock: str) -> np.ndarray:
    """Ranks of the features, the clock among them if the models see it."""
    names = sorted(rows.features, key=lambda name: name != clock)[:_MOST_COLUMNS]
    columns = [rows.frame[name] for name in names]
    ordered = [one if one.dtype.kind in "fM" else pd.Series(one.factorize()[0]) for one in columns]
    return np.column_stack([one.rank().fillna(0) for one in ordered]).astype(np.float32)


def _overstated(rows: OpenRows, name: str, fall: Fall) -> Finding:
    return Finding(
        kind="time_order",
        severity="warning",
        columns=[name],
        message=f"A tree's {fall} when it learns only from rows with an earlier {name!r}, so a "
        "split that mixes the dates overstates the score on later rows.",
        evidence={"by_row": fall.before, "by_time": fall.after},
        fix=option("--time", name) + ", without a supplied test set" * (not rows.is_random),
        undermines=[EVERY_METRIC],
        vouch=name,
    )


def _hints(rows: OpenRows) -> Iterator[Finding]:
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
