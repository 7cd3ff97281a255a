"""Kohonen's self-organising map as a scikit-learn clusterer, on MiniSom."""

from dataclasses import KW_ONLY, dataclass
from math import isqrt
from typing import Any, Self

import numpy as np
from minisom import MiniSom
from pydantic import PositiveInt
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.cluster import kmeans_plusplus
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from evalharness.estimators._base import Matrix, Rate, check_parameters


@dataclass(eq=False, repr=False)
class SelfOrganisingMap(ClusterMixin, BaseEstimator):
    """A grid of `n_clusters` units, as near square as that number allows; each is a cluster.

    Attributes:
        cluster_centers_: each unit's weights, row by row of the grid.
        shape_: the grid's rows and columns.
        labels_: the nearest unit to each training row.
    """

    n_clusters: PositiveInt = 9
    _: KW_ONLY
    learning_rate: Rate = 0.5
    steps_per_unit: PositiveInt = 250
    random_state: Any = None

    def fit(self, X: Matrix, y: Any = None) -> Self:
        check_parameters(self)
        X = validate_data(self, X, dtype=float)
        random, units = check_random_state(self.random_state), self.n_clusters
        rows = max(size for size in range(1, isqrt(units) + 1) if units % size == 0)
        self.shape_ = (rows, units // rows)
        weights = kmeans_plusplus(X, units, random_state=random)[0].reshape(*self.shape_, -1)
        # A wide neighbourhood orders the map; a narrow one then settles each unit on its rows.
        for radius, rate in [(self.shape_[1] / 2, 1.0), (0.6, 0.2)]:
            som = MiniSom(
                *self.shape_,
                X.shape[1],
                sigma=radius,
                learning_rate=self.learning_rate * rate,
                decay_function="linear_decay_to_zero",
            )
            som.get_weights()[:] = weights
            steps = self.steps_per_unit * units
            for step, row in enumerate(random.randint(len(X), size=steps)):
                som.update(X[row], som.winner(X[row]), step, steps)
            weights = som.get_weights()
        self.cluster_centers_ = weights.reshape(units, -1)
        self.labels_ = pairwise_distances_argmin(X, self.cluster_centers_)
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=float, reset=False)
        return pairwise_distances_argmin(X, self.cluster_centers_)
