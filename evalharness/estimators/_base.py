"""What the estimators share in reading their input."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Matrix = Any
"""Rows by columns: an array, a DataFrame or, where the estimator allows, a sparse matrix."""


def encode_classes(y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each row's position among them."""
    check_classification_targets(y)
    classes, codes = np.unique(y, return_inverse=True)
    return classes, codes


def class_totals(
    y: np.ndarray, bins: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int]
) -> np.ndarray:
    """The weight in each (class, bin)."""
    return np.bincount(y * shape[1] + bins, weights, shape[0] * shape[1]).reshape(shape)


class NumericEstimator(BaseEstimator):
    """An estimator on finite numbers, dense or sparse."""

    def _training(self, X: Matrix, y: Any, **checks: Any) -> tuple[Matrix, np.ndarray]:
        self._validate_params()
        return validate_data(self, X, y, accept_sparse="csr", **{"dtype": float, **checks})

    def _queries(self, X: Matrix) -> Matrix:
        check_is_fitted(self)
        return validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class MostProbableClass:
    """`predict` for a classifier that has `predict_proba`."""

    classes_: np.ndarray
    predict_proba: Any

    def predict(self, X: Matrix) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]
