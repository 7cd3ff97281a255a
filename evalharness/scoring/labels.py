"""Metrics of predicted labels. An item with no valid prediction is wrong."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evalharness.core import ALPHA, Estimate, InputError, Problem, listed
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.confusion import TableMetric, ratio
from evalharness.scoring.outcomes import Outcomes, filled_with
from evalharness.scoring.shapes import Rate, Smooth
from evalharness.stats import Jackknife, proportion

CLASSIFICATION = ("classification",)
MANY_CLASSES = 30
"""Beyond this, the bias of a mean over tiny classes can outgrow its standard error."""


def _accuracy(outcomes: Outcomes) -> tuple[np.ndarray, None]:
    if not outcomes.problem.type.is_marked:
        return outcomes.correct, None
    grades = np.where(outcomes.unscored, 0, outcomes.prediction)
    if (outside := grades[(grades < 0) | (grades > 1)]).size:
        raise InputError(
            f"Accuracy needs grades from 0 to 1, but one is {outside[0]:g}. "
            "Correct the grades, or treat them as a score with its own range."
        )
    return grades, None


def _sensitivity(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    counted = outcomes.target == outcomes.positive
    if not counted.any():
        raise Undefined(f"no target is {outcomes.problem.positive}")
    return outcomes.correct[counted], counted


def _specificity(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    counted = outcomes.target != outcomes.positive
    if not counted.any():
        raise Undefined(f"every target is {outcomes.problem.positive}")
    predicted = outcomes.prediction[counted]
    return (predicted >= 0) & (predicted != outcomes.positive), counted


def _share_right(outcomes: Outcomes, items: np.ndarray, alpha: float) -> Estimate:
    return proportion(outcomes.correct[items], outcomes.grouping.among(items), alpha)


def _f1_from_jaccard(jaccard: Estimate) -> Estimate:
    """F1 is 2J / (1 + J), and J is a proportion: right, of the items in a class or put in it."""
    for name in ("value", "low", "high"):
        if (share := getattr(jaccard, name)) is not None:
            setattr(jaccard, name, 2 * share / (1 + share))
    return jaccard


def _precision(outcomes: Outcomes, alpha: float) -> Estimate:
    return _share_right(outcomes, outcomes.prediction == outcomes.positive, alpha)


def _f1(outcomes: Outcomes, alpha: float) -> Estimate:
    involved = (outcomes.prediction == outcomes.positive) | (outcomes.target == outcomes.positive)
    return _f1_from_jaccard(_share_right(outcomes, involved, alpha))


@dataclass(frozen=True, eq=False)
class Counted(Smooth):
    """A function of the confusion table."""

    function: TableMetric
    bounds: tuple[float, float] = (0, 1)
    fewest: int = 0
    interval: Callable[[Outcomes, float], Estimate] | None = None
    """A better interval for one model, where the metric is a proportion in disguise."""

    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        if best or len(outcomes.problem.classes) < 3 or not outcomes.unscored.any():
            return super().resolved(outcomes, best)
        return filled_with(outcomes, self.function.worst_labels(outcomes))

    def _value(self, outcomes: Outcomes, /) -> float:
        return self.function.value(outcomes)

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        # A heavy item may be missing from those predicted positive, and only the rest can show it.
        if self.interval is None or outcomes.grouping.weights is not None:
            return super()._estimate(outcomes, alpha)
        self._value(outcomes)
        return self.interval(outcomes, alpha)

    def _pair(self, candidate: Outcomes, baseline: Outcomes) -> list[Jackknife]:
        pair = super()._pair(candidate, baseline)
        if self.remark is not absent_classes:
            return pair
        return [one.stratified(candidate.support[candidate.target]) for one in pair]

    def _doubt(self, outcomes: Outcomes) -> str | None:
        if self.remark is not absent_classes:
            return super()._doubt(outcomes)
        lone, present = np.count_nonzero(outcomes.support == 1), np.count_nonzero(outcomes.support)
        if present == 1:
            return "approximate, since a mean over one class says nothing of the others"
        if 3 * lone > present > MANY_CLASSES:
            return "approximate, since over a third of the classes have only one item"
        # Beside tiny classes, others are absent by luck, and a model may have forgotten just those.
        absent = np.count_nonzero(outcomes.support == 0)
        if 8 * absent > absent + present and np.isin(outcomes.support, (1, 2)).any():
            return "approximate, since over an eighth of the classes have no item"
        return super()._doubt(outcomes)


def needs_positive(problem: Problem) -> str | None:
    if problem.positive in problem.classes:
        return None
    return f"it needs a positive class; name one of {listed(problem.classes)} with --positive"


def absent_classes(outcomes: Outcomes) -> str | None:
    absent = [outcomes.problem.classes[code] for code in np.flatnonzero(outcomes.support == 0)]
    return f"leaves out classes with no target here: {listed(absent)}" if absent else None


def _agreement_terms(
    hits: np.ndarray, actual: np.ndarray, predicted: np.ndarray
) -> tuple[np.ndarray, ...]:
    return hits, actual, actual * predicted, actual**2, predicted**2


ACCURACY = Rate("accuracy", "Share of items that are right", (*CLASSIFICATION, "graded"), _accuracy)
LABEL_SCORERS: list[Scorer] = [
    ACCURACY,
    Counted(
        "balanced_accuracy",
        "Mean over classes of the share of each that is found",
        CLASSIFICATION,
        TableMetric(lambda hits, actual, _: (ratio(hits, actual), actual > 0), np.divide),
        remark=absent_classes,
    ),
    Counted(
        "precision",
        "Share of positive predictions that are right",
        CLASSIFICATION,
        TableMetric(
            lambda hits, _, predicted: (hits, predicted),
            np.divide,
            "{positive} is never predicted",
            positive_only=True,
        ),
        objection=needs_positive,
        interval=_precision,
    ),
    Rate(
        "sensitivity",
        "Share of positive items that are found (recall)",
        CLASSIFICATION,
        _sensitivity,
        objection=needs_positive,
    ),
    Rate(
        "specificity",
        "Share of negative items that are cleared",
        CLASSIFICATION,
        _specificity,
        objection=needs_positive,
    ),
    Counted(
        "f1",
        "Harmonic mean of precision and sensitivity",
        CLASSIFICATION,
        TableMetric(
            lambda hits, actual, predicted: (2 * hits, actual + predicted),
            np.divide,
            "{positive} is neither a target nor a prediction",
            positive_only=True,
        ),
        objection=needs_positive,
        interval=_f1,
    ),
    Counted(
        "macro_f1",
        "Mean of the classes' F1",
        CLASSIFICATION,
        TableMetric(
            lambda hits, actual, predicted: (ratio(2 * hits, actual + predicted), actual > 0),
            np.divide,
        ),
        remark=absent_classes,
    ),
    Counted(
        "weighted_f1",
        "Mean of the classes' F1, weighted by their size",
        CLASSIFICATION,
        TableMetric(
            lambda hits, actual, predicted: (actual * ratio(2 * hits, actual + predicted), actual),
            np.divide,
        ),
    ),
    Counted(
        "mcc",
        "Matthews correlation of predictions with targets",
        CLASSIFICATION,
        TableMetric(
            _agreement_terms,
            lambda hits, n, chance, actual, predicted: (
                (hits * n - chance) / np.sqrt((n * n - actual) * (n * n - predicted))
            ),
            "the targets or the predictions are all of one class",
        ),
        bounds=(-1, 1),
    ),
    Counted(
        "kappa",
        "Cohen's agreement beyond chance",
        CLASSIFICATION,
        TableMetric(
            _agreement_terms,
            lambda hits, n, chance, *_: (hits * n - chance) / (n * n - chance),
            "the targets and the predictions are all of one class",
        ),
        bounds=(-1, 1),
    ),
]
OF_ONE_CLASS = [one for one in LABEL_SCORERS if one.name in ("precision", "sensitivity", "f1")]


def _as_positive(outcomes: Outcomes, name: str, alpha: float) -> dict[str, Estimate]:
    turned = replace(outcomes, problem=outcomes.problem.model_copy(update={"positive": name}))
    return {one.name: one.estimate(turned, alpha) for one in OF_ONE_CLASS}


def per_class(outcomes: Outcomes, alpha: float = ALPHA) -> dict[str, dict[str, Estimate]]:
    """Precision, sensitivity and F1 of each class against the rest."""
    classes = outcomes.problem.classes
    if outcomes.grouping.weights is not None:  # then precision and F1 are no plain proportions
        return {name: _as_positive(outcomes, name, alpha) for name in classes}

    def members(codes: np.ndarray) -> list[np.ndarray]:
        short = codes.astype(np.min_scalar_type(-len(classes) - 1))  # which sort in linear time
        order = short.argsort(kind="stable")
        return np.split(order, np.searchsorted(codes[order], np.arange(len(classes))))[1:]

    def share(items: np.ndarray, undefined: str) -> Estimate:
        return _share_right(outcomes, items, alpha) if len(items) else Estimate.undefined(undefined)

    figures = {}
    for name, actual, predicted in zip(
        classes, members(outcomes.target), members(outcomes.prediction), strict=True
    ):
        involved = np.concatenate([actual, predicted[~outcomes.correct[predicted]]])
        figures[name] = {
            "precision": share(predicted, f"{name} is never predicted"),
            "sensitivity": share(actual, f"no target is {name}"),
            "f1": _f1_from_jaccard(share(involved, f"{name} is neither a target nor a prediction")),
        }
    return figures
