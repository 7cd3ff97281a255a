"""How pure both sides of every cut are, by Gini's measure, under any weights."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from evalharness.estimators._base import Matrix
from evalharness.estimators._cuts import Cuts

_LIGHTEST = 1e-12
_PASSES = 4
"""About how much more a cell of the table costs by rows than a class of a cut does by classes."""
_BLOCK = 16
_FEWEST_SAVED = 10_000
"""Cuts that must be passed over to repay the extra steps of searching by blocks."""
_MARGIN = 1e-9
"""Far more than rounding, or a tie between stumps."""


def contenders(X: Matrix, cuts: Cuts) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """A function from weights to cuts, in order, that include the purest, and their purities."""
    if cuts.n_classes == 2 and cuts.size - 8 * X.shape[1] >= _FEWEST_SAVED:
        return _Blocks(cuts)
    every, purities = np.arange(cuts.size), Purities(X, cuts)
    return lambda weights: (every, purities(weights))


class _Blocks:
    """Passes over each block of neighbouring cuts that cannot hold the purest.

    Within a block, the weights of two classes that pass lie in a rectangle. Purity is convex in
    them, so none exceeds the best corner. The lowest corner is an earlier cut, or no cut at all.
    """

    def __init__(self, cuts: Cuts) -> None:
        self.cuts, (self.blocks, self.last) = cuts, cuts.in_blocks(_BLOCK)
        self.first = np.r_[0, self.last[:-1] + 1]

    def __call__(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        totals, high = np.bincount(self.cuts.y, weights), self.blocks.class_sums(weights)
        low = np.roll(high, 1, axis=1)
        low[:, self.blocks.starts] = 0
        bounds = _of_two(high[0], high[1], totals)
        to_beat = bounds.max() - _MARGIN
        for corner in ((high[0], low[1]), (low[0], high[1])):
            np.maximum(bounds, _of_two(*corner, totals), out=bounds)
        kept = np.flatnonzero(bounds >= to_beat)
        places, last = self.first[kept, None] + np.arange(_BLOCK), self.last[kept, None]
        binned = self.cuts.class_bins(weights, np.minimum(places, last))
        side = np.where(places < last, low[:, kept, None] + binned.cumsum(2), high[:, kept, None])
        within = places <= last
        return places[within], _of_two(side[0][within], side[1][within], totals)


def _of_two(first: np.ndarray, second: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The purity of cuts that pass these weights of two classes."""
    sides = (first, second), (totals[0] - first, totals[1] - second)
    passing, failing = (a * b / np.maximum(a + b, _LIGHTEST) for a, b in sides)
    return totals.sum() - 2 * (passing + failing)


class Purities:
    """For each cut, the sum over its sides of the classes' squared weights over the side's."""

    def __init__(self, X: Matrix, cuts: Cuts) -> None:
        self.cuts = cuts
        by_classes = cuts.n_classes * cuts.size
        self.is_by_rows = not sparse.issparse(X) and _PASSES * X.size < by_classes
        if not self.is_by_rows:
            return
        # Each is columns by rows: in order of value, and within that of class.
        self.order = np.argsort(X.T, axis=1, kind="stable")
        regrouped = np.argsort(cuts.y[self.order], axis=1, kind="stable")
        self.grouped = np.take_along_axis(self.order, regrouped, axis=1)
        starts = np.arange(X.shape[1]) * len(X)
        self.back = np.argsort(regrouped, axis=1) + starts[:, None]
        self.labels = np.sort(cuts.y)
        self.last_passing = starts[cuts.feature] + np.rint(cuts.share * len(X)).astype(int) - 1

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        totals = np.bincount(self.cuts.y, weights)
        if self.is_by_rows:
            return self._by_rows(weights, totals)
        side = self.cuts.class_sums(weights)
        scores = _purity(side)
        scores += _purity(np.subtract(totals[:, None], side, out=side))
        return scores

    def _by_rows(self, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """A row that joins a side adds w(2s + w) to its squares, where s is its class's so far."""
        own = weights[self.grouped]
        so_far = own.cumsum(axis=1) - (totals.cumsum() - totals)[self.labels]
        to_come = totals[self.labels] - so_far
        ordered = weights[self.order]
        passing = (own * (2 * so_far - own)).take(self.back).cumsum(axis=1)
        passing /= np.maximum(ordered.cumsum(axis=1), _LIGHTEST)
        # From the far end, since a light side would be lost in a difference of sums.
        failing = (own * (2 * to_come + own)).take(self.back)[:, :0:-1].cumsum(axis=1)
        failing /= np.maximum(ordered[:, :0:-1].cumsum(axis=1), _LIGHTEST)
        passing[:, :-1] += failing[:, ::-1]
        return passing.take(self.last_passing)


def _purity(side: np.ndarray) -> np.ndarray:
    return np.einsum("kc,kc->c", side, side) / np.maximum(side.sum(axis=0), _LIGHTEST)
