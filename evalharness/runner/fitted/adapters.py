"""Other libraries' models, behind the few names of scikit-learn's that `--fitted` asks for."""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.learners.models import is_from

_OF_CLASSES = {
    *("binary", "multiclass", "multiclassova", "cross_entropy"),
    *("binary:logistic", "multi:softprob", "multi:softmax", "reg:logistic"),
}


def as_estimator(model: Any, is_classifier: bool) -> Any:
    """A bare booster's `predict` gives probabilities, where an estimator's gives labels."""
    if type(model).__name__ != "Booster":
        return model
    if is_from(model, "lightgbm"):
        objective = model.dump_model(num_iteration=1).get("objective", "custom").split()[0]
        _require_suitable(objective, is_classifier)
        return LightGbmClassifier(model) if is_classifier else LightGbmModel(model)
    return _from_xgboost(model, is_classifier) if is_from(model, "xgboost") else model


def _require_suitable(objective: str, is_classifier: bool) -> None:
    is_for_either = objective in ("cross_entropy", "reg:logistic")
    if (objective in _OF_CLASSES) != is_classifier and not is_for_either:
        wanted = "probabilities of classes" if is_classifier else "quantity"
        raise InputError(
            f"its objective, {objective}, gives no {wanted}. Check --target and --kind, or give "
            "its predictions to `score`"
        )


def _from_xgboost(booster: Any, is_classifier: bool) -> Any:
    import xgboost

    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    _require_suitable(objective, is_classifier)
    booster = booster.copy()
    # After early stopping, XGBoost's estimators use the best round, and its bare boosters all.
    if booster.attr("scikit_learn") is None:
        booster.set_attr(best_iteration=None)
    booster.set_attr(scikit_learn=None)
    estimator = (xgboost.XGBClassifier if is_classifier else xgboost.XGBRegressor)(n_jobs=1)
    estimator.load_model(booster.save_raw())
    return estimator


def two_columns(chances: np.ndarray) -> np.ndarray:
    """One probability for a row is that of class 1."""
    chances = np.asarray(chances, float).reshape(len(chances), -1)
    return np.hstack([1 - chances, chances]) if chances.shape[1] == 1 else chances


class LightGbmModel:
    def __init__(self, booster: Any) -> None:
        self.estimator_, self.n_features_in_ = booster, booster.num_feature()
        if not all(re.fullmatch(r"Column_\d+", name) for name in booster.feature_name()):
            self.feature_names_in_ = booster.feature_name()

    def predict(self, X: Any) -> np.ndarray:
        return self.estimator_.predict(X, num_threads=1)


class LightGbmClassifier(LightGbmModel):
    @property
    def classes_(self) -> np.ndarray:
        return np.arange(max(self.estimator_.num_model_per_iteration(), 2))

    def predict_proba(self, X: Any) -> np.ndarray:
        return two_columns(super().predict(X))

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


class MlflowModel:
    """Of any flavour, by its `predict` alone. Its signature names its columns and their types."""

    def __init__(self, model: Any) -> None:
        self.model, schema, self.types = model, model.metadata.get_input_schema(), {}
        if schema and schema.has_input_names() and not schema.is_tensor_spec():
            self.feature_names_in_ = schema.input_names()
            self.types = dict(zip(schema.input_names(), schema.pandas_types(), strict=True))

    def predict(self, X: Any) -> Any:
        if isinstance(X, pd.DataFrame):
            # MLflow refuses 3 where it expects 3.0.
            X = X.astype({name: one for name, one in self.types.items() if one.kind == "f"})
        return self.model.predict(X)
