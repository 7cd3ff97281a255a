"""The confusion table, and the jackknife of any metric that is a function of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalharness.scoring.base import Undefined
from evalharness.scoring.outcomes import Outcomes, unscored_lots, wrong_labels
from evalharness.stats import Jackknife, among_largest
from evalharness.stats.weights import countable, heft, pseudo_items

Terms = Callable[[np.ndarray, np.ndarray, np.ndarray], tuple[np.ndarray, ...]]
LOTS = 200


class Confusion:
    """The non-empty cells. One more class than the problem's stands for "no valid prediction".

    With weights, each item is a cell of its own.
    """

    def __init__(self, outcomes: Outcomes) -> None:
        self.size = size = len(outcomes.problem.classes) + 1
        self.keys = keys = outcomes.target * np.int64(size) + outcomes.prediction
        if (invalid := outcomes.prediction < 0).any():
            keys[invalid] += size - 1 - outcomes.prediction[invalid].astype(np.int64)
        self.weights = countable(outcomes.weights)
        self.is_dense = size**2 <= 10 * len(keys)
        if self.weights is not None:
            self.cells, self.counts = keys, self.weights
        elif self.is_dense:
            counts = np.bincount(keys)
            self.cells, self.counts = np.flatnonzero(counts), counts[counts > 0]
        else:
            self.cells, self.counts = np.unique(keys, return_counts=True)
        self.rows, self.columns = np.divmod(self.cells, size)
        hits = np.bincount(self.rows, self.counts * (self.rows == self.columns), size)
        self.actual = np.bincount(self.rows, self.counts, size)
        self.margins = np.array([hits, self.actual, np.bincount(self.columns, self.counts, size)])
        """Each class's hits, targets and predictions."""
        self.positive = [] if outcomes.problem.positive is None else [outcomes.positive]

    def by_item(self, values: np.ndarray) -> np.ndarray:
        """From a value for each cell."""
        if self.weights is not None:
            return values
        if not self.is_dense:
            return values[self.cells.searchsorted(self.keys)]
        return np.bincount(self.cells, values)[self.keys]

    @cached_property
    def moves(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Take an item from each cell, and then add some: for the target's class and then for the
        predicted one, which class it is and its margins afterwards.

        An added item is right, or else put in the positive class, a rarest class or none.
        """
        present = np.flatnonzero(self.actual)
        rarest = present[np.argsort(self.actual[present], kind="stable")[:2]]
        others = np.array([*rarest, *self.positive, self.size - 1])
        rows = np.concatenate([self.rows, *[present] * (len(others) + 1)])
        columns = np.concatenate([self.columns, present, others.repeat(len(present))])
        taken = np.ones(len(self.rows)) if self.weights is None else self.weights
        added = np.ones(len(present))
        if self.weights is not None:
            added = np.array([heft(taken[self.rows == code]) for code in present])
        step, right = np.concatenate([-taken, np.tile(added, len(others) + 1)]), rows == columns
        return [
            (rows, self.margins[:, rows] + [step * right, step, step * right]),
            (columns, self.margins[:, columns] + [0 * step, 0 * step, step * ~right]),
        ]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A ratio of counts, with 0 for 0 / 0."""
    return top / np.where(bottom > 0, bottom, 1)


def of_a_rare_class(effects: np.ndarray) -> float:
    """The greatest of the classes' effects; among many, less, as one is rarest only by chance."""
    return min(float(effects.max()), 1.25 * among_largest(effects, power=1))


@dataclass(frozen=True)
class TableMetric:
    """A metric written as `combine` of sums, over classes, of `terms(hits, actual, predicted)`.

    One item touches two classes, so adding or removing it changes just two terms of each sum.
    """

    terms: Terms
    combine: Callable[..., np.ndarray]
    undefined: str = ""
    positive_only: bool = False

    def value(self, outcomes: Outcomes) -> float:
        return self._total(outcomes, self._of_each_class(outcomes).sum(axis=1))

    def __call__(self, outcomes: Outcomes) -> Jackknife:
        table, terms = outcomes.derived(Confusion), self._of_each_class(outcomes)
        sums = terms.sum(axis=1)
        value = self._total(outcomes, sums)
        first, second = (self._terms(outcomes, *move) - terms[:, move[0]] for move in table.moves)
        with np.errstate(all="ignore"):
            changes = self.combine(*(sums[:, None] + first + second)) - value
        changes[~np.isfinite(changes)] = 0
        added = changes[len(table.counts) :].reshape(-1, np.count_nonzero(table.actual))
        falls, rises = np.maximum(-added.min(axis=0), 0), np.maximum(added.max(axis=0), 0)
        fall, rise, flip = map(of_a_rare_class, (falls, rises, falls + rises))
        if not flip:
            fall = rise = flip = 1 / pseudo_items(len(outcomes), outcomes.weights)
        return Jackknife(value, table.by_item(-changes[: len(table.counts)]), fall, rise, flip)

    def worst_labels(self, outcomes: Outcomes) -> np.ndarray:
        """A wrong label for each unscored item. These only swell some class's predictions, so
        each lot goes where it does most harm, and then again once the others have gone."""
        labels, table = wrong_labels(outcomes), outcomes.derived(Confusion)
        codes, margins = np.arange(table.size), table.margins.astype(float)
        lots = unscored_lots(outcomes, LOTS)
        places = [table.size - 1] * len(lots)
        for number, lot in [*enumerate(lots)] * 2:
            amount = len(lot) if table.weights is None else table.weights[lot].sum()
            margins[2, places[number]] -= amount
            terms = self._terms(outcomes, codes, margins)
            changes = self._terms(outcomes, codes, margins + np.c_[[0, 0, amount]]) - terms
            with np.errstate(all="ignore"):
                values = self.combine(*(terms.sum(axis=1)[:, None] + changes))[:-1]
            values[outcomes.target[lot[0]]] = np.inf
            labels[lot] = places[number] = int(np.nan_to_num(values, nan=1e9).argmin())
            margins[2, places[number]] += amount
        return labels

    def _of_each_class(self, outcomes: Outcomes) -> np.ndarray:
        table = outcomes.derived(Confusion)
        return self._terms(outcomes, np.arange(table.size), table.margins)

    def _terms(self, outcomes: Outcomes, classes: np.ndarray, margins: np.ndarray) -> np.ndarray:
        terms = np.array(self.terms(*margins), float)
        return terms * (classes == outcomes.positive) if self.positive_only else terms

    def _total(self, outcomes: Outcomes, sums: np.ndarray) -> float:
        with np.errstate(all="ignore"):
            value = float(self.combine(*sums))
        if not math.isfinite(value):
            raise Undefined(self.undefined.format(positive=outcomes.problem.positive))
        return min(max(value, -1.0), 1.0)


def confusion(outcomes: Outcomes) -> list[list[int]]:
    """Counts of targets by predictions, with a last column for no valid prediction."""
    table = Confusion(replace(outcomes, weights=None))
    matrix = np.zeros((table.size - 1, table.size), int)
    matrix[table.rows, table.columns] = table.counts
    return matrix.tolist()
