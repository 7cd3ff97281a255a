"""Tables of numeric and nominal columns with missing cells, as the trees and TAN read them."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_X_y
from sklearn.utils.validation import check_is_fitted, validate_data

from evalharness.core import InputError
from evalharness.estimators._base import Matrix, MostProbableClass, check_parameters, encode_classes


class MixedClassifier(MostProbableClass, ClassifierMixin, BaseEstimator):
    """Nominal columns are a DataFrame's category, text and boolean ones, and any that
    `categorical_features` lists by position, name or mask. An unseen category counts as missing.
    """

    categorical_features: Any

    def _training(self, X: Matrix, y: Any) -> tuple[np.ndarray, np.ndarray]:
        """The cells as numbers, nominal ones as positions in `categories_`, and the class codes."""
        check_parameters(self)
        columns = self._columns(X, y=y, reset=True)
        self.categories_: dict[int, pd.Index] = {
            index: _categorical(columns[index]).categories for index in self._nominal(columns)
        }
        X, y = check_X_y(self._numbers(columns), y, ensure_all_finite="allow-nan", estimator=self)
        self.classes_, y = encode_classes(y)
        return X, y

    def _queries(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self)
        X = self._numbers(self._columns(X, reset=False))
        return check_array(X, ensure_all_finite="allow-nan", estimator=self)

    def _columns(self, X: Matrix, **checks: Any) -> list[Any]:
        if not isinstance(X, pd.DataFrame):
            kind = "numeric" if self.categorical_features is None else None
            X = check_array(X, dtype=kind, ensure_all_finite=False, estimator=self)
        validate_data(self, X, skip_check_array=True, **checks)
        return [cells.array for _, cells in X.items()] if isinstance(X, pd.DataFrame) else list(X.T)

    def _nominal(self, columns: list[Any]) -> list[int]:
        nominal = np.array([cells.dtype.kind in "ObSU" for cells in columns])
        if any(isinstance(cells, np.ndarray) for cells in columns):
            nominal[:] = False  # an array has one type for all its columns, which tells nothing
        named = [] if self.categorical_features is None else list(self.categorical_features)
        try:
            names = self._names()
            nominal[[names.index(c) if isinstance(c, str) else c for c in named]] = True
        except (IndexError, ValueError):
            raise InputError(
                f"categorical_features={named} does not fit the {len(columns)} columns of X. "
                "Give their names, their positions or one boolean for each."
            ) from None
        return np.flatnonzero(nominal).tolist()

    def _numbers(self, columns: list[Any]) -> np.ndarray:
        numbers = np.empty((len(columns[0]) if columns else 0, len(columns)), order="F")
        for index, cells in enumerate(columns):
            if index in self.categories_:
                known, cells = self.categories_[index], _categorical(cells)
                same = cells.categories is known or cells.categories.equals(known)
                codes = (cells if same else cells.set_categories(known)).codes
                numbers[:, index] = np.where(codes < 0, np.nan, codes)
            elif isinstance(cells, np.ndarray):
                numbers[:, index] = cells
            else:
                numbers[:, index] = cells.to_numpy(float, na_value=np.nan)
        return numbers

    def _names(self) -> list[str]:
        unnamed = (f"x{index}" for index in range(self.n_features_in_))
        return list(getattr(self, "feature_names_in_", unnamed))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _categorical(cells: Any) -> pd.Categorical:
    return cells if isinstance(cells, pd.Categorical) else pd.Categorical(cells)
