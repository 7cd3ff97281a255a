"""What the estimators share in reading their input."""

from dataclasses import fields
from functools import cache
from typing import Annotated, Any

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

Matrix = Any
"""Rows by columns: an array, a DataFrame or, where the estimator allows, a sparse matrix."""
Several = Annotated[int, Field(ge=2)]
Rate = Annotated[float, Field(gt=0, le=1)]
UpToHalf = Annotated[float, Field(gt=0, le=0.5)]


def check_parameters(estimator: Any) -> None:
    """Our estimators are dataclasses, whose annotations state each parameter's limits."""
    for field in fields(estimator):
        name, value = field.name, getattr(estimator, field.name)
        try:
            _limits(field).validate_python(value.item() if isinstance(value, np.generic) else value)
        except ValidationError as error:
            rule, kind = error.errors()[0]["msg"].removeprefix("Input "), type(estimator).__name__
            raise ValueError(f"The {name!r} parameter of {kind} {rule}, not {value!r}.") from None


@cache
def _limits(field: Any) -> TypeAdapter:
    return TypeAdapter(field.type, config={"strict": True, "allow_inf_nan": False})


def dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else X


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
        check_parameters(self)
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
