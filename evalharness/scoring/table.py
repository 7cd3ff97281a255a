"""The confusion table, and the jackknife of any metric that is a function of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalharness.scoring.base import Undefined
from evalharness.scoring.outcomes import Outcomes
from evalharness.stats import Jackknife


class Table:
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
        self.hits = np.bincount(self.rows, self.counts * (self.rows == self.columns), size)
        self.actual = np.bincount(self.rows, self.counts, size)
        self.predicted = np.bincount(self.columns, self.counts, size)


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A ratio of counts, with 0 for 0 / 0."""
    return top / np.maximum(bottom, 1)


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
        with np.errstate(all="ignore"):
            value = float(self.combine(*self._terms(outcomes, 0, 0, 0).sum(axis=1)))
        if not np.isfinite(value):
            raise Undefined(self.undefined.format(positive=outcomes.problem.positive))
        return value

    def __call__(self, outcomes: Outcomes) -> Jackknife:
        table, value = outcomes.derived(Table), self.value(outcomes)
        influence = -self._changes(outcomes, table.rows, table.columns, -1, value)
        # One more item: right in each class, or confused with one of the two rarest classes.
        present = np.flatnonzero(table.actual)
        rarest = present[np.argsort(table.actual[present], kind="stable")[:2]]
        others = np.append(rarest, table.size - 1)
        if self.positive_only:
            others[-1] = outcomes.positive
        rows = np.tile(present, len(others) + 1)
        columns = np.concatenate([present, others.repeat(len(present))])
        added = self._changes(outcomes, rows, columns, 1, value)
        fall, rise = max(-added.min(), 0), max(added.max(), 0)
        if not fall + rise:
            fall = rise = 1 / len(outcomes)
        return Jackknife(value, influence[table.cell], fall, rise, flip=fall + rise)

    def _terms(self, outcomes: Outcomes, hits: int, actual: int, predicted: int) -> np.ndarray:
        """Each class's terms, were its counts changed by these amounts."""
        table = outcomes.derived(Table)
        terms = np.array(
            self.terms(table.hits + hits, table.actual + actual, table.predicted + predicted), float
        )
        return terms * (np.arange(table.size) == outcomes.positive) if self.positive_only else terms

    def _changes(
        self, outcomes: Outcomes, rows: np.ndarray, columns: np.ndarray, step: int, value: float
    ) -> np.ndarray:
        """How the value would change with `step` more items in each of these cells."""
        now = self._terms(outcomes, 0, 0, 0)
        right = self._terms(outcomes, step, step, step) - now
        missed = self._terms(outcomes, 0, step, 0) - now
        claimed = self._terms(outcomes, 0, 0, step) - now
        change = np.where(rows == columns, right[:, rows], missed[:, rows] + claimed[:, columns])
        with np.errstate(all="ignore"):
            changes = self.combine(*(now.sum(axis=1, keepdims=True) + change)) - value
        return np.where(np.isfinite(changes), changes, 0)


def confusion(outcomes: Outcomes) -> list[list[int]]:
    """Targets by predictions, with a last column for items that have no valid prediction."""
    table = outcomes.derived(Table)
    matrix = np.zeros((table.size - 1, table.size), int)
    matrix[table.rows, table.columns] = table.counts
    return matrix.tolist()
