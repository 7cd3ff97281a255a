"""Comparing several models at once."""

import math
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import overload

import numpy as np

from evalharness.core import InputError, Record


@overload
def holm(p_values: Sequence[float]) -> list[float]: ...
@overload
def holm(p_values: Sequence[float | None]) -> list[float | None]: ...
def holm(p_values: Sequence[float | None]) -> Sequence[float | None]:
    """Holm's adjusted p-values, in the order given. None is no test, and stays None.

    >>> holm([0.01, None, 0.04])
    [0.02, None, 0.04]
    """
    tests = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for rank, (p, index) in enumerate(tests):
        adjusted[index] = highest = min(max(highest, p * (len(tests) - rank)), 1.0)
    return adjusted


class RankDifference(Record):
    model: str
    other: str
    value: float
    """The mean rank of `model` less that of `other`; below 0, `model` is the better."""
    p: float
    p_adjusted: float


class Friedman(Record):
    mean_ranks: dict[str, float]
    """Best first; rank 1 is the best on a data set."""
    statistic: float
    p: float
    data_sets: int
    pairs: list[RankDifference]


def friedman(
    scores: Mapping[str, Sequence[float]],
    higher_is_better: bool = True,
    baseline: str | None = None,
) -> Friedman:
    """Friedman's test on each model's scores over the same data sets, corrected for ties.

    Mean ranks are then compared with Holm's adjustment: every pair, or each with `baseline`.
    """
    from scipy.special import chdtrc

    names = list(scores)
    lengths = {len(row) for row in scores.values()}
    if len(names) < 2 or len(lengths) > 1 or min(lengths) < 2:
        raise InputError(
            "Ranking needs two or more models, each on the same two or more data sets."
        )
    table = np.array(list(scores.values()), float) * (1 if higher_is_better else -1)
    if np.isnan(table).any():
        raise InputError("Ranking needs a score for every model on every data set.")
    models, sets = table.shape
    ranks = (table[:, None] > table).sum(0) + ((table[:, None] == table).sum(0) + 1) / 2
    means = dict(zip(names, ranks.mean(1).tolist(), strict=True))
    centred = ranks - (models + 1) / 2
    variance = float((centred**2).sum()) / (models - 1)
    statistic = float((centred.sum(1) ** 2).sum()) / variance if variance else 0.0
    pairs = list(combinations(names, 2))
    if baseline is not None:
        pairs = [(name, baseline) for name in names if name != baseline]
    gaps = [means[model] - means[other] for model, other in pairs]
    error = math.sqrt(models * (models + 1) / (6 * sets))
    raw = [math.erfc(abs(gap) / error / math.sqrt(2)) for gap in gaps]
    return Friedman(
        mean_ranks=dict(sorted(means.items(), key=lambda entry: entry[1])),
        statistic=statistic,
        p=float(chdtrc(models - 1, statistic)),
        data_sets=sets,
        pairs=[
            RankDifference(model=model, other=other, value=gap, p=p, p_adjusted=adjusted)
            for (model, other), gap, p, adjusted in zip(pairs, gaps, raw, holm(raw), strict=True)
        ],
    )
