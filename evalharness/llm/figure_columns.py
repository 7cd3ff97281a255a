"""One metric's figures as columns of the predictions, which need its code no more."""

import math

import numpy as np
from inspect_ai.scorer import Score

from evalharness.llm.grades import number_of
from evalharness.llm.mark_sheets import View, is_scored, part_of, valued
from evalharness.llm.metrics import Metric
from evalharness.llm.questions import Unit
from evalharness.scoring.named import APART
from evalharness.stats.shares import Shares, shares

Columns = dict[str, np.ndarray]
"""By the fields of `scoring.named.Marks`."""

_RISING = ("mean", "median", "max", "min", "pass_at", "pass_k", "at_least")
"""Reducers whose result never falls when an epoch scores more."""


def columns_of(
    metric: Metric, view: View, whole: dict[str, float], is_rate: bool
) -> dict[str, Columns]:
    """For each figure of `whole`, and for any group none of whose items was scored."""
    units, shown = view.sheet.units, view.by_item
    rows = [row for row, scores in enumerate(shown) if scores]
    if not rows:
        return {}

    def on(places: np.ndarray) -> dict[str, float]:
        return metric.on_some([one for place in places for one in shown[rows[place]]])

    whole = on(np.arange(len(rows))) if view.sheet.invalidated else whole
    defined = {name: value for name, value in whole.items() if math.isfinite(value)}
    parted = shares(on, len(rows), defined, metric.is_grouped)
    found = {name: _laid_out(one, rows, len(units)) for name, one in parted.items()}
    for row, unit in enumerate(units):
        if not shown[row]:
            # Another item's score, under this one's metadata, shows which groups it is in.
            stand_in = shown[rows[0]][0].model_copy(update={"sample_metadata": unit.metadata})
            groups = list(metric.on_some([stand_in]) or found)
            blank = APART if metric.is_grouped else np.nan
            found |= {g: {"score": np.full(len(units), blank)} for g in groups if g not in found}
            for name, columns in found.items():
                columns["score"][row] = np.nan if name in groups else blank
        for end, (values, limit) in _ends(metric, view, unit, is_rate).items():
            for name, columns in found.items():
                if columns["score"][row] != APART:
                    column = columns.setdefault(end, np.full(len(units), np.nan))
                    column[row] = values.get(name, limit)
    return found


def _laid_out(found: Shares, rows: list[int], items: int) -> Columns:
    own: dict[str, np.ndarray | float] = {"score": np.nan_to_num(found.values, nan=APART)}
    if found.slack is not None:
        own |= {"among": len(rows), "slack": found.slack}
    columns = {name: np.full(items, np.nan) for name in own}
    for name, values in own.items():
        columns[name][rows] = values
    return columns


def _ends(
    metric: Metric, view: View, unit: Unit, is_rate: bool
) -> dict[str, tuple[dict[str, float], float]]:
    """For an item that lost some epochs: its figures had those scored 0, and had they scored 1.

    Where that cannot be told there are none, and the limit beside them stands.
    """
    given = list(view.sheet.of(unit).values())
    values = list(filter(is_scored, (part_of(one.score.value, view.part) for one in given)))
    lost = view.sheet.epochs - len(values)
    if not (values and lost):
        return {}
    is_known = view.reduced is None or (view.reducer and view.reducer_name.startswith(_RISING))

    def filled(grade: int) -> dict[str, float]:
        if not (is_rate and is_known):
            return {}
        scores = [Score(value=number) for number in [*map(number_of, values), *[grade] * lost]]
        scores = [view.reducer(scores)] if view.reducer else scores
        return metric.on_some([valued(given[0], one.value) for one in scores])

    return {"least": (filled(0), -math.inf), "most": (filled(1), math.inf)}
