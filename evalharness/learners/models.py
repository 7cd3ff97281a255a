"""Small changes to scikit-learn estimators that the built-in learners need."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.svm import SVR


class ScaledSVR(SVR):
    """`SVR` on the standardised target, so that `C` and `epsilon` do not depend on its units."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = np.asarray(y, dtype=float)
        self.target_mean_, self.target_scale_ = y.mean(), y.std() or 1.0
        return super().fit(X, (y - self.target_mean_) / self.target_scale_, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return super().predict(X) * self.target_scale_ + self.target_mean_


class RandomClusters(ClusterMixin, BaseEstimator):
    """The baseline for clustering: two clusters, by the toss of a coin."""

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.random.RandomState(self.random_state).randint(2, size=len(X))
