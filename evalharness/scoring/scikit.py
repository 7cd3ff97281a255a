"""scikit-learn's scorers and metric functions, called on predictions that are already made."""

import inspect
import re
import warnings
from dataclasses import dataclass
from functools import partial
from types import FunctionType
from typing import Any

import numpy as np
from sklearn import metrics
from sklearn.base import BaseEstimator
from sklearn.utils import Tags

from evalharness.core import InputError, describe
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.outcomes import Outcomes, resolved, wrong_labels
from evalharness.scoring.searched import Searched
from evalharness.scoring.shown_labels import numbers_of

KINDS = ("classification", "regression", "multilabel")
_RANKS = ("predict_proba", "decision_function")
_RESPONSES = {"y_score": _RANKS, "y_proba": _RANKS[0], "pred_decision": _RANKS[1]}
"""By the name of a metric function's second parameter."""
_WRITTEN = re.compile(
    r"make_scorer\((?:functools\.)?(?:partial\((?:<function )?)?(?P<function>[\w<>]+).*?"
    r"(?P<negated>, greater_is_better=False)?, response_method=(?:'\w+'|[(\[].*?[)\]])"
    r"(?P<options>.*)\)",
    re.S,
)
"""Its `repr` is all that a scorer makes public of itself."""


def _direction(function: str) -> bool | None:
    """By scikit-learn's rule for naming its own functions."""
    if not hasattr(metrics, function):
        return None
    if function.endswith(("_error", "_loss", "_deviance")):
        return False
    return function.endswith(("_score", "_corrcoef")) or None


def from_scikit(given: Any, name: str | None = None) -> Scorer:
    """The figure is scikit-learn's own: a function's as it is, and a scorer's with its sign."""
    made = _as_scorer(given) if isinstance(given, FunctionType | partial) else given
    if not (written := _WRITTEN.fullmatch(repr(made))):
        raise InputError(f"{given!r} is not one scorer from make_scorer. Give each by itself.")
    function, options = written["function"], written["options"]
    usual, is_negated = _direction(function), bool(written["negated"])
    if made is not given and usual is None:
        raise InputError(f"{function} is no score, error or loss. Wrap it with @scorer.")
    if made is given and usual is is_negated:
        raise InputError(
            f"{given!r} would rank the worst model first. Give it greater_is_better={usual}."
        )
    words = re.findall(r"[\w.]+", f"{function} {options.replace(', pos_label=None', '')}")
    names_labels = re.search(r"\b(pos_label|labels)=(?!None)", options)
    call = _Call(made, takes_positive=hasattr(metrics, function) and not names_labels)
    return Searched(
        name or "_".join(["neg"] * is_negated + words),
        f"scikit-learn's {function}",
        KINDS,
        call,
        higher_is_better=made is given or usual,
        source="scikit-learn",
        skips=lambda outcomes: outcomes.unscored & (not outcomes.problem.classes),
    )


def _as_scorer(given: Any) -> Any:
    function, options = (given.func, given.keywords) if isinstance(given, partial) else (given, {})
    second = [*inspect.signature(function).parameters, ""][1]
    return metrics.make_scorer(
        function, response_method=_RESPONSES.get(second, "predict"), **options
    )


class _Replay(BaseEstimator):
    """An estimator that has the methods that a model had, and gives the answers that it gave."""

    def __init__(self, classes: np.ndarray | None, **answers: np.ndarray) -> None:
        self.classes_, self.answers = classes, answers

    def __getattr__(self, method: str) -> Any:
        if (answer := vars(self).get("answers", {}).get(method)) is None:
            raise AttributeError(method)

        def respond(X: Any) -> np.ndarray:
            return answer

        respond.__name__ = method
        return respond

    def __repr__(self, N_CHAR_MAX: int = 0) -> str:
        return "the model"

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.classes_ is None else "classifier"
        return tags


@dataclass(frozen=True)
class _Call:
    made: Any
    takes_positive: bool
    """Of two classes it speaks of 1, which is then made to stand for the positive class."""

    def __call__(self, outcomes: Outcomes) -> float:
        if outcomes.problem.classes:  # Dropping unscored items would flatter the model.
            outcomes = resolved(outcomes, best=False) or outcomes
        model, target = self._replay(outcomes)
        weights = {} if outcomes.weights is None else {"sample_weight": outcomes.weights}
        try:
            with warnings.catch_warnings(action="ignore"):
                return float(self.made(model, None, target, **weights))
        except Exception as error:
            if "following attributes" in str(error):
                raise Undefined("the model gives no probabilities") from None
            raise InputError(f"The scorer {self.made!r} failed: {describe(error)}") from error

    def _replay(self, outcomes: Outcomes) -> tuple[_Replay, np.ndarray]:
        problem, target, said = outcomes.problem, outcomes.target, outcomes.prediction
        if not problem.type.predicts_classes:
            classes = np.arange(len(problem.classes)) if problem.classes else None
            return _Replay(classes, predict=said), target
        is_binary = len(problem.classes) == 2
        labels = np.array(numbers_of(problem.classes) or problem.classes)
        if is_binary and self.takes_positive and problem.positive:
            labels = (np.arange(2) == outcomes.positive).astype(int)
        order = np.argsort(labels)
        answers = {"predict": labels[np.where(said < 0, wrong_labels(outcomes), said)]}
        if outcomes.probabilities is not None:
            answers["predict_proba"] = outcomes.probabilities[:, order]
        elif outcomes.decisions is not None:
            answers["decision_function"] = outcomes.decisions[:, order[1] if is_binary else order]
        return _Replay(labels[order], **answers), labels[target]
