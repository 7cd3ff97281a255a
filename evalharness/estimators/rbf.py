"""Radial basis function networks: Gaussian units at k-means centres, then a supervised layer."""

import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import euclidean_distances

from evalharness.estimators._base import Matrix, NumericEstimator


@dataclass(eq=False, repr=False)
class _RBFNetwork(NumericEstimator):
    """Each unit is exp(-|x - centre|² / 2σ²), where σ is `width` times the root mean square
    distance from rows to centres. `alpha` is the output layer's weight decay.
    """

    n_centres: PositiveInt = 100
    _: KW_ONLY
    width: PositiveFloat = 0.7
    alpha: PositiveFloat = 0.1
    random_state: Any = None

    def _train(self, X: Matrix, y: np.ndarray, output: Any) -> Self:
        count = min(self.n_centres, X.shape[0])
        kmeans = KMeans(count, n_init=1, max_iter=20, random_state=self.random_state)
        # Centres that repeat, or have not quite settled, serve as well as any.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.centres_ = np.unique(kmeans.fit(X).cluster_centers_, axis=0)
        spread = euclidean_distances(X, self.centres_, squared=True).mean() or 1
        self.gamma_ = 1 / (2 * self.width**2 * spread)
        # Overlapping units are nearly collinear; Nystroem's linear map of them is not.
        hidden = Nystroem(gamma=self.gamma_, n_components=len(self.centres_), random_state=0)
        self.hidden_ = hidden.set_output(transform="default").fit(self.centres_)
        self.output_ = output.fit(self.hidden_.transform(X), y)
        return self

    def _activations(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        return self.hidden_.transform(X)

    def predict(self, X: Matrix) -> np.ndarray:
        activations = self._activations(X)
        return self.output_.predict(activations)


class RBFNetworkClassifier(ClassifierMixin, _RBFNetwork):
    """An RBF network with a logistic output layer."""

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y)
        self._train(X, y, LogisticRegression(C=1 / self.alpha, max_iter=2000))
        self.classes_ = self.output_.classes_
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        activations = self._activations(X)
        return self.output_.predict_proba(activations)


class RBFNetworkRegressor(RegressorMixin, _RBFNetwork):
    """An RBF network with a least-squares output layer."""

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y, y_numeric=True)
        return self._train(X, y, Ridge(self.alpha))
