"""Boosted hypotheses split into events that do not overlap, so that no evidence counts twice."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import xlogy
from sklearn.base import ClassifierMixin

from evalharness.estimators._base import (
    Matrix,
    MostProbableClass,
    NumericEstimator,
    Several,
    class_totals,
    encode_classes,
)
from evalharness.estimators._cuts import by_column
from evalharness.estimators.boosting import Hypothesis, StumpBoostClassifier


@dataclass(frozen=True)
class Level:
    """The cells that one more hypothesis makes of those of the level above."""

    hypothesis: Hypothesis
    codes: np.ndarray
    """Of each cell, in order: twice its parent's place, and 1 if the hypothesis fires."""
    is_kept: np.ndarray
    votes: np.ndarray
    """Each cell's smoothed class frequencies."""


class Events:
    """The cells of training rows on which the same hypotheses fire. `y` holds codes from 0.

    The hypotheses are ranked by what each adds to those before it, which depends on the set of
    them and not on how it was listed. A coarser cell leaves out the last. Each level keeps the
    `max_events` cells that cover the most rows, and a row takes the finest kept cell that holds it.
    """

    def __init__(
        self,
        hypotheses: Iterable[Hypothesis],
        X: Matrix,
        y: np.ndarray,
        max_events: int,
        alpha: float,
    ) -> None:
        X, self.prior = by_column(X), np.bincount(y) / len(y)
        ordered = sorted(set(hypotheses), key=lambda one: (sorted(one.tests), one.xor))
        sides = {one: one.sides(X) for one in ordered}
        cells = np.zeros(len(y), np.intp)
        self.levels: list[Level] = []
        while sides:
            best = min(sides, key=lambda one: _entropy(self._counts(y, 2 * cells + sides[one])))
            parents = cells.max() + 1
            codes, cells = np.unique(2 * cells + sides.pop(best), return_inverse=True)
            if len(codes) == parents:  # It parts no rows, as the twin of a copied column does not.
                continue
            counts = self._counts(y, cells)
            sizes = counts.sum(axis=1)
            is_kept = np.argsort(np.argsort(-sizes, kind="stable")) < max_events
            votes = (counts + alpha * self.prior) / (sizes[:, None] + alpha)
            self.levels.append(Level(best, codes, is_kept, votes))

    def _counts(self, y: np.ndarray, cells: np.ndarray) -> np.ndarray:
        return class_totals(y, cells, None, (len(self.prior), cells.max() + 1)).T

    def probabilities(self, X: Matrix) -> np.ndarray:
        X = by_column(X)
        answers = np.tile(self.prior, (X.shape[0], 1))
        rows, cells = np.arange(len(answers)), np.zeros(len(answers), np.intp)
        for level in self.levels:
            codes = 2 * cells + level.hypothesis.sides(X)[rows]
            known = np.isin(codes, level.codes)
            rows, cells = rows[known], np.searchsorted(level.codes, codes[known])
            kept = level.is_kept[cells]
            answers[rows[kept]] = level.votes[cells[kept]]
        return answers


def _entropy(counts: np.ndarray) -> float:
    """Of the class, given the cell. Rounded, so that equal splits tie."""
    sizes = counts.sum(axis=1)
    return round((xlogy(sizes, sizes).sum() - xlogy(counts, counts).sum()) / sizes.sum(), 10)


@dataclass(eq=False, repr=False)
class DisjointBoostClassifier(MostProbableClass, ClassifierMixin, NumericEstimator):
    """AdaBoost finds the stumps, and one of their `Events` alone votes on each row.

    An event's class counts are smoothed by `alpha` rows that are shared out as the classes are.
    """

    n_estimators: PositiveInt = 20
    _: KW_ONLY
    max_events: PositiveInt = 32
    alpha: PositiveFloat = 2.0
    max_bins: Several | None = None

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y)
        self.classes_, y = encode_classes(y)
        booster = StumpBoostClassifier(self.n_estimators, max_bins=self.max_bins).fit(X, y)
        self.events_ = Events(booster.votes_, X, y, self.max_events, self.alpha)
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        return self.events_.probabilities(X)
