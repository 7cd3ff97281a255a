"""Shares one error rate among the stages of a test, by Lan and DeMets' (1983) method."""

import math
from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

EARLY_SHARE = 0.7
"""Of the error rate, spread evenly over the doublings. The rest waits for the last planned item."""
EXTENDED = 0.85
"""Scales an extension's alphas, since its size may be chosen after seeing the results so far."""
_SCALE, _CELLS = 25, 300


def spent(items: int, most: int) -> float:
    """The share of the error rate that may have been used once so many items are judged."""
    if items >= most:
        return 1.0
    return EARLY_SHARE * math.log1p(items / _SCALE) / math.log1p(most / _SCALE)


def planned_alphas(sizes: Sequence[int], first: int, most: int, alpha: float) -> list[float]:
    """For a test that began with `first` items at hand, and may have `most`."""
    shares = tuple(spent(size, most) for size in sizes)
    found = zip(sizes, stage_alphas(tuple(sizes), shares, alpha), strict=True)
    return [own if size <= first else own * EXTENDED for size, own in found]


@cache
def stage_alphas(sizes: tuple[int, ...], shares: tuple[float, ...], alpha: float) -> list[float]:
    """Each stage's two-sided alpha, so that the chance of a miss by stage k is `shares[k] * alpha`.

    Stages share their items, so these add up to more than `alpha`. None depends on a later stage.

    >>> stage_alphas((500,), (1.0,), 0.05)
    [0.05]
    """
    sums, chances, found = np.zeros(1), np.ones(1), []
    steps = zip(sizes, np.diff(sizes, prepend=0), np.diff(shares, prepend=0), strict=True)
    for size, added, share in steps:
        spread, reach = math.sqrt(added), math.sqrt(size)
        limit = brentq(_excess, 0, 12 * reach, (sums, chances, spread, share * alpha))
        found.append(float(f"{2 * ndtr(-limit / reach):.6g}"))
        # Where a running sum may lie, given that it has crossed no limit yet.
        edges = np.linspace(-limit, limit, _CELLS + 1)
        chances = np.diff(ndtr((edges[:, None] - sums) / spread), axis=0) @ chances
        sums = (edges[1:] + edges[:-1]) / 2
    return found


def _excess(
    limit: float, sums: np.ndarray, chances: np.ndarray, spread: float, allowed: float
) -> float:
    return float(2 * chances @ ndtr((sums - limit) / spread)) - allowed
