"""The rows that workers may see, and each fold of them prepared for an estimator."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError, Problem
from evalharness.learners.output import own_levels


@dataclass(frozen=True, eq=False)
class Workload:
    """Training and validation rows. A test row never belongs here."""

    features: pd.DataFrame
    target: np.ndarray | None
    """Codes into the problem's classes, or numbers. Clustering ignores it."""
    units: np.ndarray | None
    """A code for each row's group or set of copies."""
    problem: Problem
    weights: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", own_levels(self.features))
        for name in ("target", "units", "weights"):
            if (values := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.array(values))

    @cached_property
    def digest(self) -> str:
        types = [(name, str(dtype)) for name, dtype in self.features.dtypes.items()]
        found = hashlib.sha256(repr([types, self.problem.kind, self.problem.classes]).encode())
        for _, column in self.features.items():
            cells = column if column.dtype == float else pd.util.hash_pandas_object(column)
            found.update(cells.to_numpy().tobytes())
        for values in (self.target, self.units, self.weights):
            found.update(b"-" if values is None else values.astype(float).tobytes())
        return found.hexdigest()

    def labels(self, rows: np.ndarray) -> np.ndarray | None:
        if self.target is None:
            return None
        return self.problem.type.labels(self.problem, self.target[rows])

    def rows(self, rows: np.ndarray, columns: Sequence[str] = ()) -> pd.DataFrame:
        return own_levels((self.features[list(columns)] if columns else self.features).take(rows))

    def training(
        self, rows: np.ndarray, preparation: str, columns: Sequence[str] = ()
    ) -> "Training":
        from evalharness.learners.preparation import Prepare

        X, y, prepare = self.rows(rows, columns), self.labels(rows), None
        if preparation != "raw":
            prepare = Prepare(preparation, self.problem.kind)
            X = prepare.fit_transform(X, y if self.problem.type.has_one_target else None)
        # Numbered afresh, so that gaps in the codes say nothing of other rows.
        groups = None if self.units is None else np.unique(self.units[rows], return_inverse=True)[1]
        weights = None if self.weights is None else self.weights[rows] / self.weights[rows].mean()
        return Training(X, y, groups, prepare, weights)


def weight_keyword(estimator: Any) -> str | None:
    """By which `fit` takes weights, if it does. A wrapper may accept them and pass none on."""
    from sklearn.calibration import CalibratedClassifierCV
    from sklearn.utils.validation import has_fit_parameter

    if steps := getattr(estimator, "steps", None):
        name, last = steps[-1]
        return (keyword := weight_keyword(last)) and f"{name}__{keyword}"
    if isinstance(estimator, CalibratedClassifierCV) and estimator.estimator is not None:
        return "sample_weight" if weight_keyword(estimator.estimator) == "sample_weight" else None
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


@dataclass(frozen=True, eq=False)
class Training:
    """One fold's training rows, as the estimator sees them."""

    X: Any
    y: Any
    groups: np.ndarray | None = None
    prepare: Any = None
    """The fitted preparation that made `X`, unless it is the raw table."""
    weights: np.ndarray | None = None
    """With a mean of 1, so that a penalty means the same whatever their unit."""

    @property
    def names(self) -> list[str]:
        """The names of the columns of `X`."""
        return list(self.prepare.get_feature_names_out() if self.prepare else self.X.columns)

    def fit(self, estimator: Any) -> Any:
        """Fit on copies, since other estimators will use the same rows."""
        from sklearn.utils.validation import has_fit_parameter

        extra = {}
        searches = all(hasattr(estimator, name) for name in ("estimator", "cv", "refit"))
        if self.groups is not None and (searches or has_fit_parameter(estimator, "groups")):
            extra["groups"] = self.groups.copy()
        if self.weights is not None:
            if not (keyword := weight_keyword(estimator)):
                raise InputError(f"{type(estimator).__name__} takes no weights")
            extra[keyword] = self.weights.copy()
        estimator.fit(self.X.copy(), *([] if self.y is None else [self.y.copy()]), **extra)
        return estimator
