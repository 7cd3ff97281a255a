"""Locally weighted regression: a small linear fit around each query."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import gen_batches

from evalharness.estimators._base import (
    Matrix,
    MostProbableClass,
    NumericEstimator,
    Several,
    dense,
    encode_classes,
)

CELLS_AT_ONCE = 2_000_000


@dataclass(eq=False, repr=False)
class _LocallyWeighted(NumericEstimator):
    """Fits the `n_neighbors` nearest rows under tricube weights, with ridge penalty `alpha`."""

    n_neighbors: Several = 50
    _: KW_ONLY
    alpha: PositiveFloat = 1.0

    def _remember(self, X: Matrix, targets: np.ndarray) -> Self:
        self.rows_, self.targets_ = X, targets
        self.index_ = NearestNeighbors(n_neighbors=min(self.n_neighbors, len(targets))).fit(X)
        return self

    def _smooth(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        cells = self.index_.n_neighbors * max(X.shape[1], self.targets_.shape[1])
        distances, near = self.index_.kneighbors(X)
        batches = gen_batches(X.shape[0], max(CELLS_AT_ONCE // cells, 1))
        return np.vstack([self._fit_around(X[b], distances[b], near[b]) for b in batches])

    def _fit_around(self, X: Matrix, distances: np.ndarray, near: np.ndarray) -> np.ndarray:
        # The radius passes the last neighbour a little, so that equally distant rows all count.
        radius = 1.001 * distances[:, -1:] + np.finfo(float).tiny
        weights = (1 - (distances / radius) ** 3) ** 3
        weights /= weights.max(axis=1, keepdims=True)
        mean = weights / weights.sum(axis=1, keepdims=True)
        rows = self.rows_[near.ravel()]
        X, rows = dense(X), dense(rows)
        rows = rows.reshape(*near.shape, -1)
        centre = mean[:, None, :] @ rows
        root = np.sqrt(weights)[:, :, None]
        design, offset = root * (rows - centre), (X[:, None, :] - centre).mT
        # The smaller of the two equivalent systems: neighbours or columns.
        if near.shape[1] < X.shape[1]:
            slope = self._solve(design @ design.mT, design @ offset)
        else:
            slope = design @ self._solve(design.mT @ design, offset)
        targets = self.targets_[near]
        level = mean[:, None, :] @ targets
        return (level + (root * slope).mT @ (targets - level))[:, 0]

    def _solve(self, gram: np.ndarray, right: np.ndarray) -> np.ndarray:
        diagonal = np.einsum("qii->qi", gram)
        # On huge unscaled values, `alpha` alone would vanish in rounding.
        diagonal += self.alpha + 1e-13 * diagonal
        return np.linalg.solve(gram, right)


class LocallyWeightedRegressor(RegressorMixin, _LocallyWeighted):
    """LOESS of degree one, in any number of columns."""

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y, y_numeric=True)
        return self._remember(X, y.astype(float)[:, None])

    def predict(self, X: Matrix) -> np.ndarray:
        return self._smooth(X)[:, 0]


class LocallyWeightedClassifier(MostProbableClass, ClassifierMixin, _LocallyWeighted):
    """Regresses each class's indicator locally, and clips the results to probabilities."""

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y)
        self.classes_, y = encode_classes(y)
        return self._remember(X, np.eye(len(self.classes_))[y])

    def predict_proba(self, X: Matrix) -> np.ndarray:
        fitted = np.maximum(self._smooth(X), 0)
        return fitted / fitted.sum(axis=1, keepdims=True)
