"""Average-linkage hierarchical clustering that can place new rows."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from pydantic import PositiveInt
from scipy.cluster.hierarchy import cut_tree, linkage
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import pairwise_distances_chunked
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from evalharness.estimators._base import Matrix, Several, check_parameters


@dataclass(eq=False, repr=False)
class UPGMA(ClusterMixin, BaseEstimator):
    """A new row joins the cluster whose rows are nearest on average, as in the merging itself.

    The tree needs memory for every pair of rows, so it is built on at most `max_samples`.

    Attributes:
        linkage_: the merges, as `scipy.cluster.hierarchy.linkage` gives them.
        labels_: each training row's cluster.
    """

    n_clusters: PositiveInt = 2
    _: KW_ONLY
    max_samples: Several = 2000
    random_state: Any = None

    def fit(self, X: Matrix, y: Any = None) -> Self:
        check_parameters(self)
        X = validate_data(self, X, dtype=float, ensure_min_samples=max(2, self.n_clusters))
        sample = check_random_state(self.random_state).permutation(len(X))[: self.max_samples]
        self.rows_ = X[np.sort(sample)]
        self.linkage_ = linkage(self.rows_, "average")
        clusters = cut_tree(self.linkage_, self.n_clusters).ravel()
        members = np.eye(clusters.max() + 1)[clusters]
        self.weights_ = members / members.sum(axis=0)
        self.labels_ = clusters if len(sample) == len(X) else self._nearest(X)
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        return self._nearest(validate_data(self, X, dtype=float, reset=False))

    def _nearest(self, X: np.ndarray) -> np.ndarray:
        chunks = pairwise_distances_chunked(X, self.rows_, working_memory=64)
        return np.concatenate([(chunk @ self.weights_).argmin(axis=1) for chunk in chunks])
