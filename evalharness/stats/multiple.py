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
    from statsmodels.stats.multitest import multipletests

    tests = [p for p in p_values if p is not None]
    adjusted = iter(multipletests(tests, method="holm")[1].tolist() if len(tests) > 1 else tests)
    return [None if p is None else next(adjusted) for p in p_values]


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
    from scipy import stats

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
    means = dict(zip(names, stats.rankdata(-table, axis=0).mean(1).tolist(), strict=True))
    if (table == table[0]).all():
        statistic, p = 0.0, 1.0
    elif models == 2:  # scipy wants three; for two, the test compares wins with losses
        statistic, p = stats.chisquare((table > table[::-1]).sum(1))
    else:
        statistic, p = stats.friedmanchisquare(*table)
    pairs = list(combinations(names, 2))
    if baseline is not None:
        pairs = [(name, baseline) for name in names if name != baseline]
    gaps = [means[model] - means[other] for model, other in pairs]
    error = math.sqrt(models * (models + 1) / (6 * sets))
    raw = [float(2 * stats.norm.sf(abs(gap) / error)) for gap in gaps]
    return Friedman(
        mean_ranks=dict(sorted(means.items(), key=lambda entry: entry[1])),
        statistic=statistic,
        p=p,
        data_sets=sets,
        pairs=[
            RankDifference(model=model, other=other, value=gap, p=p, p_adjusted=adjusted)
            for (model, other), gap, p, adjusted in zip(pairs, gaps, raw, holm(raw), strict=True)
        ],
    )
