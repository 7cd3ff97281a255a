"""The delta rule (least mean squares) of Widrow and Hoff, on scikit-learn's gradient descent."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.utils.extmath import row_norms

from evalharness.estimators._base import Matrix, NumericEstimator, Rate


@dataclass(eq=False, repr=False, kw_only=True)
class _DeltaRule(NumericEstimator):
    """After each row, w += rate * (target - w.x) * x, with the rate falling as progress stalls.

    The first rate is `learning_rate` over the greatest squared length of a row, so that no step
    overshoots and the rule cannot diverge.
    """

    learning_rate: Rate = 0.5
    max_iter: int = 100
    random_state: Any = None

    def _descend(self, kind: Any, X: Matrix, y: np.ndarray) -> None:
        self.unit_ = kind(
            loss="squared_error",
            penalty=None,
            learning_rate="adaptive",
            eta0=self.learning_rate / (1 + row_norms(X, squared=True).max()),
            max_iter=self.max_iter,
            tol=1e-5,
            random_state=self.random_state,
        )
        # The number of passes is a setting like any other, so reaching it is no fault.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            self.unit_.fit(X, y)
        self.coef_, self.intercept_ = self.unit_.coef_, self.unit_.intercept_
        self.n_iter_ = self.unit_.n_iter_


class DeltaRuleClassifier(ClassifierMixin, _DeltaRule):
    """Adaline: a linear unit for each class, trained towards +1 on it and -1 on the rest."""

    def fit(self, X: Matrix, y: Any) -> Self:
        self._descend(SGDClassifier, *self._training(X, y))
        self.classes_ = self.unit_.classes_
        return self

    def decision_function(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        return self.unit_.decision_function(X)

    def predict(self, X: Matrix) -> np.ndarray:
        X = self._queries(X)
        return self.unit_.predict(X)


class DeltaRuleRegressor(RegressorMixin, _DeltaRule):
    """One linear unit, which approaches the least-squares fit."""

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y, y_numeric=True)
        mean, scale = y.mean(), y.std()
        self._descend(SGDRegressor, X, (y - mean) / (scale or 1))
        self.coef_, self.intercept_ = self.coef_ * scale, self.intercept_[0] * scale + mean
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        return self._queries(X) @ self.coef_ + self.intercept_
