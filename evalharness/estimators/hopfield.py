"""Hopfield's associative memory, as a restorer of images and as a classifier."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import PositiveInt
from sklearn.base import ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning

from evalharness.estimators._base import Matrix, NumericEstimator, Several, dense, encode_classes
from evalharness.estimators.ising import Restorer

Rule = Literal["pseudo-inverse", "hebb"]
_LEVEL = 1e-9
"""A field weaker than this is rounding, and turns no unit."""


class Network:
    """Stores rows of -1 and 1. The weights are `reads @ patterns` without its diagonal.

    They are never multiplied out, so time and memory grow with units times patterns.
    """

    def __init__(self, patterns: np.ndarray, rule: Rule = "pseudo-inverse") -> None:
        self.patterns = patterns = np.asarray(patterns, float)
        self.reads = patterns.T / patterns.shape[1] if rule == "hebb" else np.linalg.pinv(patterns)
        self.diagonal = np.einsum("up,pu->u", self.reads, patterns)

    def energy(self, states: np.ndarray) -> np.ndarray:
        paired = ((states @ self.reads) * (states @ self.patterns.T)).sum(axis=1)
        return (self.diagonal.sum() - paired) / 2

    def sweep(self, states: np.ndarray) -> np.ndarray:
        """Each unit in turn takes the sign of its field, which cannot raise the energy."""
        units = np.array(states.T, float, order="C")
        overlaps = units.T @ self.patterns.T
        for unit, signs in enumerate(units):
            field = overlaps @ self.reads[unit] - self.diagonal[unit] * signs
            turned = np.flatnonzero(field * signs < -_LEVEL)
            signs[turned] *= -1
            overlaps[turned] += 2 * np.outer(signs[turned], self.patterns[:, unit])
        return units.T

    def recall(self, states: np.ndarray) -> np.ndarray:
        """Sweep until nothing turns. Every turn lowers the energy, so this ends."""
        states, moving = np.array(states, float), np.arange(len(states))
        while len(moving):
            before, states[moving] = states[moving], self.sweep(states[moving])
            moving = moving[(before != states[moving]).any(axis=1)]
        return states


def _typical(spins: np.ndarray, count: int | None, seed: Any) -> np.ndarray:
    """The distinct rows or, if there are more than `count`, the signs of k-means centres."""
    distinct = np.unique(spins, axis=0)
    if count is None or len(distinct) <= count:
        return distinct
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        centres = KMeans(count, random_state=seed).fit(spins).cluster_centers_
    return np.unique(np.where(centres > 0, 1.0, -1.0), axis=0)


@dataclass(eq=False, repr=False)
class HopfieldMemory(Restorer):
    """Restores a corrupted row to the stored pattern into which it settles.

    It stores every row that it is fitted on, or `n_patterns` typical ones.
    """

    rule: Rule = "pseudo-inverse"
    n_patterns: PositiveInt | None = None
    random_state: Any = None

    def _learn(self, spins: np.ndarray) -> None:
        self.network_ = Network(_typical(spins, self.n_patterns, self.random_state), self.rule)

    def _settle(self, spins: np.ndarray) -> np.ndarray:
        return self.network_.recall(spins)


@dataclass(eq=False, repr=False)
class HopfieldClassifier(ClassifierMixin, NumericEstimator):
    """Stores `n_patterns` for each class, and answers with the class of the one that a row recalls.

    A column's range is cut into `n_bins`, with a unit for each cut. A row that settles in a state
    that was never stored takes the nearest pattern; among equals, the one nearest to the row.
    """

    rule: Rule = "pseudo-inverse"
    n_patterns: PositiveInt = 3
    n_bins: Several = 16
    random_state: Any = None

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y)
        X, (self.classes_, y) = dense(X), encode_classes(y)
        self.cuts_ = np.linspace(X.min(axis=0), X.max(axis=0), self.n_bins + 1)[1:-1]
        spins = self._spins(X)
        stored = [
            _typical(spins[y == label], self.n_patterns, self.random_state)
            for label in range(len(self.classes_))
        ]
        self.network_ = Network(np.vstack(stored), self.rule)
        self.labels_ = self.classes_.repeat([len(patterns) for patterns in stored])
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        spins = self._spins(dense(self._queries(X)))
        states = self.network_.recall(spins) + spins / (2 * spins.shape[1])
        return self.labels_[(states @ self.network_.patterns.T).round(9).argmax(axis=1)]

    def _spins(self, X: np.ndarray) -> np.ndarray:
        return np.where(X[:, None] > self.cuts_, 1.0, -1.0).reshape(len(X), -1)
