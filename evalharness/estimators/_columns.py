"""Tables of numeric and nominal columns with missing cells, as the trees and TAN read them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_X_y
from sklearn.utils.validation import check_is_fitted, validate_data

from evalharness.core import InputError
from evalharness.estimators._base import Matrix, MostProbableClass, encode_classes


class MixedClassifier(MostProbableClass, ClassifierMixin, BaseEstimator):
    """Nominal columns are a DataFrame's category, text and boolean ones, and any that
    `categorical_features` lists by position, name or mask. An unseen category counts as missing.
    """

    categorical_features: Any

    def _training(self, X: Matrix, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The cells as numbers, nominal ones as positions in `categories_`, and the class codes."""
        self._validate_params()
        X = self._table(X, y=y, reset=True)
        self.categories_: dict[int, pd.Index] = {
            index: _cells(X, index).astype("category").cat.categories
            for index in self._nominal_columns(X)
        }
        X, y = check_X_y(self._numbers(X), y, ensure_all_finite="allow-nan", estimator=self)
        self.classes_, y = encode_classes(y)
        return X, y

    def _queries(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        X = self._numbers(self._table(X, reset=False))
        return check_array(X, ensure_all_finite="allow-nan", estimator=self)

    def _table(self, X: Matrix, **checks: Any) -> Matrix:
        if not isinstance(X, pd.DataFrame):
            kind = "numeric" if self.categorical_features is None else None
            X = check_array(X, dtype=kind, ensure_all_finite=False, estimator=self)
        validate_data(self, X, skip_check_array=True, **checks)
        return X

    def _nominal_columns(self, X: Matrix) -> list[int]:
        nominal = np.zeros(X.shape[1], bool)
        if isinstance(X, pd.DataFrame):
            nominal[:] = [dtype.kind in "ObSU" for dtype in X.dtypes]
        named = [] if self.categorical_features is None else list(self.categorical_features)
        try:
            names = self._names()
            nominal[[names.index(c) if isinstance(c, str) else c for c in named]] = True
        except (IndexError, ValueError):
            raise InputError(
                f"categorical_features={named} does not fit the {X.shape[1]} columns of X. "
                "Give their names, their positions or one boolean for each."
            ) from None
        return np.flatnonzero(nominal).tolist()

    def _numbers(self, X: Matrix) -> np.ndarray:
        numbers = np.empty(X.shape)
        numeric = [index for index in range(X.shape[1]) if index not in self.categories_]
        if isinstance(X, pd.DataFrame):
            numbers[:, numeric] = X.iloc[:, numeric].to_numpy(float, na_value=np.nan)
        else:
            numbers[:, numeric] = X[:, numeric]
        for index, known in self.categories_.items():
            cells = _cells(X, index).array
            same = isinstance(cells, pd.Categorical) and cells.categories.equals(known)
            codes = cells.codes if same else known.get_indexer(cells)
            numbers[:, index] = np.where(codes < 0, np.nan, codes)
        return numbers

    def _names(self) -> list[str]:
        unnamed = (f"x{index}" for index in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _cells(X: Matrix, index: int) -> pd.Series:
    return X.iloc[:, index] if isinstance(X, pd.DataFrame) else pd.Series(X[:, index])
