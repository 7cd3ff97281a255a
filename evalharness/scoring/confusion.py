"""The confusion table, and the jackknife of any metric that is a function of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalharness.scoring.base import Undefined
from evalharness.scoring.outcomes import Outcomes
from evalharness.stats import Jackknife, among_largest

# What one item adds to a class's (hits, targets, predictions): a right one to its class and to no
# other, a wrong one to its target's class and to the predicted class.
_ITEM = np.array([[1, 1, 1], [0, 0, 0], [0, 1, 0], [0, 0, 1]])
STEPS = np.vstack([[0, 0, 0], -_ITEM, _ITEM])


class Confusion:
    """The non-empty cells. One more class than the problem's stands for "no valid prediction"."""

    def __init__(self, outcomes: Outcomes) -> None:
        self.size = size = len(outcomes.problem.classes) + 1
        predicted = np.where(outcomes.prediction < 0, size - 1, outcomes.prediction)
        keys = outcomes.target.astype(np.int64) * size + predicted
        if size**2 <= 10 * len(keys):
            counts = np.bincount(keys)
            cells = np.flatnonzero(counts)
            self.cell, self.counts = (np.cumsum(counts > 0) - 1)[keys], counts[cells]
        else:
            cells, self.cell, self.counts = np.unique(keys, return_inverse=True, return_counts=True)
        self.rows, self.columns = np.divmod(cells, size)
        hits = np.bincount(self.rows, self.counts * (self.rows == self.columns), size)
        self.actual = np.bincount(self.rows, self.counts, size)
        margins = np.array([hits, self.actual, np.bincount(self.columns, self.counts, size)])
        self.stepped = margins[:, None, :] + STEPS.T[:, :, None]
        """Each class's hits, targets and predictions, after each of the STEPS."""
        self.positive = [] if outcomes.problem.positive is None else [outcomes.positive]

    @cached_property
    def moves(self) -> np.ndarray:
        """The two steps, as indices, that take an item from each cell, and then that add one.

        An added item is right, or else put in the positive class, a rarest class or none.
        """
        present = np.flatnonzero(self.actual)
        rarest = present[np.argsort(self.actual[present], kind="stable")[:2]]
        others = np.array([*rarest, *self.positive, self.size - 1])
        rows = np.concatenate([self.rows, *[present] * (len(others) + 1)])
        columns = np.concatenate([self.columns, present, others.repeat(len(present))])
        start = np.where(np.arange(len(rows)) < len(self.rows), 0, 4)
        step = start + np.where(rows == columns, [[0], [1]], [[2], [3]])
        return step * self.size + np.array([rows, columns])


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A ratio of counts, with 0 for 0 / 0."""
    return top / np.maximum(bottom, 1)


def _of_a_rare_class(effects: np.ndarray) -> float:
    """The greatest of the classes' effects; among many, less, as one is rarest only by chance."""
    return min(float(effects.max()), 1.25 * among_largest(effects, power=1))


@dataclass(frozen=True)
class TableMetric:
    """A metric written as `combine` of sums, over classes, of `terms(hits, actual, predicted)`.

    One item touches two classes, so adding or removing it changes just two terms of each sum.
    """

    terms: Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, ...]]
    combine: Callable[..., np.ndarray]
    undefined: str = ""
    positive_only: bool = False

    def value(self, outcomes: Outcomes) -> float:
        return self._total(outcomes, self._terms(outcomes)[:, 0].sum(axis=1))

    def __call__(self, outcomes: Outcomes) -> Jackknife:
        table, terms = outcomes.derived(Confusion), self._terms(outcomes)
        sums = terms[:, 0].sum(axis=1)
        value = self._total(outcomes, sums)
        steps = (terms[:, 1:] - terms[:, :1]).reshape(len(terms), -1)
        first, second = table.moves
        with np.errstate(all="ignore"):
            changes = self.combine(*(sums[:, None] + steps[:, first] + steps[:, second])) - value
        changes[~np.isfinite(changes)] = 0
        added = changes[len(table.counts) :].reshape(-1, np.count_nonzero(table.actual))
        falls, rises = np.maximum(-added.min(axis=0), 0), np.maximum(added.max(axis=0), 0)
        fall, rise, flip = map(_of_a_rare_class, (falls, rises, falls + rises))
        if not flip:
            fall = rise = flip = 1 / len(outcomes)
        return Jackknife(value, (-changes)[table.cell], fall, rise, flip)

    def _terms(self, outcomes: Outcomes) -> np.ndarray:
        """Terms by steps by classes."""
        table = outcomes.derived(Confusion)
        terms = np.array(self.terms(*table.stepped), float)
        return terms * (np.arange(table.size) == outcomes.positive) if self.positive_only else terms

    def _total(self, outcomes: Outcomes, sums: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            value = float(self.combine(*sums))
        if not math.isfinite(value):
            raise Undefined(self.undefined.format(positive=outcomes.problem.positive))
        return min(max(value, -1.0), 1.0)


def confusion(outcomes: Outcomes) -> list[list[int]]:
    """Targets by predictions, with a last column for items that have no valid prediction."""
    table = outcomes.derived(Confusion)
    matrix = np.zeros((table.size - 1, table.size), int)
    matrix[table.rows, table.columns] = table.counts
    return matrix.tolist()
