"""From what an estimator says, in its own labels, to arrays over the problem's classes."""

import contextlib
import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from evalharness.core import Problem

UNKNOWN = -2
"""The code of a predicted label that is none of the problem's classes."""


@dataclass(frozen=True)
class Output:
    prediction: np.ndarray
    """Codes into the problem's classes, numbers for a regression, or cluster numbers."""
    probabilities: np.ndarray | None = None
    decisions: np.ndarray | None = None
    """Like `probabilities`, a column for every class of the problem."""

    @classmethod
    def pooled(cls, parts: Sequence[Self]) -> Self:
        def joined(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(array is None for array in arrays) else np.concatenate(arrays)

        return cls(joined("prediction"), joined("probabilities"), joined("decisions"))

    def first(self, rows: int) -> Self:
        arrays = {name: one[:rows] for name, one in vars(self).items() if one is not None}
        return type(self)(**arrays)


@dataclass(frozen=True)
class Answer:
    """What a fitted estimator says about some rows, in its own terms."""

    prediction: Any
    probabilities: Any = None
    decisions: Any = None
    classes: Any = None
    """The estimator's `classes_`, which name the columns."""
    model: Any = None
    """The fitted estimator, for `explain`. A search that has none leaves it out."""

    @classmethod
    def of(cls, model: Any, X: Any) -> Self:
        classes = getattr(model, "classes_", None)
        probabilities, decisions = (
            getattr(model, method)(X) if classes is not None and hasattr(model, method) else None
            for method in ("predict_proba", "decision_function")
        )
        if getattr(model, "decision_function_shape", None) == "ovo" and len(model.classes_) > 2:
            decisions = None  # a column for each pair of classes
        return cls(model.predict(X), probabilities, decisions, classes, model)

    def output(self, problem: Problem, rows: int) -> Output:
        return problem.type.output(self, problem, rows)

    def of_one_target(self, problem: Problem, rows: int) -> Output:
        prediction = np.asarray(self.prediction)
        if prediction.shape not in ((rows,), (rows, 1)):
            raise ValueError(f"it gave predictions of shape {prediction.shape} for {rows} rows")
        prediction = prediction.reshape(rows)
        if not problem.type.predicts_classes:
            numbers = _finite(prediction, "predictions")
            return Output(numbers if problem.type.is_quantity else numbers.astype(np.int64))
        codes = codes_of(prediction, problem.classes)
        if self.classes is None:
            return Output(codes)
        columns, width = codes_of(np.asarray(self.classes), problem.classes), len(problem.classes)
        probabilities = decisions = None
        if self.probabilities is not None:
            probabilities = _widen(_finite(self.probabilities, "probabilities"), columns, width, 0)
        if self.decisions is not None:
            # An infinite margin only says that the estimator is certain.
            scores = _finite(np.clip(self.decisions, -1e300, 1e300), "decision values")
            if scores.size == rows and len(columns) == 2:
                scores = np.column_stack([-scores, scores])
            decisions = _widen(scores, columns, width, scores.min(initial=0) - 1)
        return Output(codes, probabilities, decisions)


def _finite(values: Any, what: str) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    if not np.isfinite(values).all():
        raise ValueError(f"it gave {what} that are missing or infinite")
    return values


def _widen(matrix: np.ndarray, columns: np.ndarray, width: int, fill: float) -> np.ndarray | None:
    if matrix.shape[1:] != columns.shape:
        return None
    wide = np.full((len(matrix), width), fill, dtype=float)
    wide[:, columns[columns >= 0]] = matrix[:, columns >= 0]
    return wide


def labels_of(classes: Sequence[str]) -> np.ndarray:
    """The labels that estimators see: integers where every class is one, else the names."""
    with contextlib.suppress(ValueError, OverflowError):
        if all(str(int(name)) == name for name in classes):
            return np.array([int(name) for name in classes], dtype=np.int64)
    return np.array(classes)


def codes_of(labels: np.ndarray, classes: Sequence[str]) -> np.ndarray:
    """Match labels to classes by name, or else by value: 1, 1.0, "1" and True are one class."""
    positions, distinct = pd.factorize(labels)
    if (positions < 0).any():
        raise ValueError("it gave predictions that are missing")
    by_name = {name: code for code, name in enumerate(classes)}
    by_value = {_value(name): code for name, code in by_name.items()}
    if len(by_value) < len(by_name):  # "1" and "01" are both classes, so only a name will do
        by_value = {}
    found = [by_name.get(str(x), by_value.get(_value(str(x)), UNKNOWN)) for x in distinct]
    return np.array(found, dtype=np.int64)[positions]


def _value(name: str) -> float | str:
    try:
        return float({"true": "1", "false": "0"}.get(name.lower(), name))
    except ValueError:
        return name


def own_levels(features: pd.DataFrame) -> pd.DataFrame:
    """The rows without the category levels that only other rows have."""
    features = features.reset_index(drop=True)
    for name in features.select_dtypes("category"):
        features[name] = features[name].cat.remove_unused_categories()
    return features


def predict(model: Any, features: pd.DataFrame, problem: Problem) -> Output:
    """A fitted model's output for these rows, computed in this process."""
    with (
        warnings.catch_warnings(action="ignore"),
        contextlib.redirect_stdout(io.StringIO()),
        threadpool_limits(1),
    ):
        X = own_levels(features)
        if [name for name, _ in getattr(model, "steps", [])] == ["prepare", "model"]:
            prepare, model = model[0], model[1]
            X = prepare.transform(X) if hasattr(prepare, "transform") else X
        return Answer.of(model, X).output(problem, len(features))
