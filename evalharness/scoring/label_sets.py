"""Metrics of several labels for an item. An unscored item has found none of its labels."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate, Problem, listed
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.confusion import of_a_rare_class
from evalharness.scoring.labels import OF_ONE_CLASS
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.shapes import Rate, Smooth
from evalharness.stats import Jackknife
from evalharness.stats.weights import heft, relative

MULTILABEL = ("multilabel",)
_YES_OR_NO = Problem(kind="classification", classes=["absent", "the label"], positive="the label")


def _f1(outcomes: Outcomes, is_pooled: bool) -> Jackknife:
    """The mean F1 of the labels that have a target, or the one F1 of all the labels' counts."""
    target, said = outcomes.target > 0, outcomes.prediction > 0
    counts = [target, target & said, said]
    if is_pooled:
        counts = [one.sum(axis=1, keepdims=True) for one in counts]
    if not (present := np.flatnonzero(counts[0].any(axis=0))).size:
        raise Undefined("no item has a label")
    n = len(outcomes)
    weights = np.ones(n) if (given := relative(outcomes.weights)) is None else given
    values, sizes, without, labels_left = [], [], np.zeros(n), np.zeros(n)
    for label in present:
        actual, hits, predicted = (one[:, label] * weights for one in counts)
        top, bottom = 2 * hits, actual + predicted
        values.append(top.sum() / bottom.sum())
        sizes.append(bottom.sum())
        is_left = np.count_nonzero(actual) > (actual > 0)
        without += np.where(is_left, (top.sum() - top) / (bottom.sum() - bottom), 0)
        labels_left += is_left
    value, each, size = float(np.mean(values)), np.array(values), np.array(sizes)
    influence = np.where(labels_left > 0, value - without / labels_left, 0)
    # One more item is a typical one, wholly wrong or right, or else it has a rare label.
    fall, rise = (
        heft(weights) * max(share / n, of_a_rare_class(effects / len(present)))
        for share, effects in ((value, each / (size + 1)), (1 - value, 2 * (1 - each) / (size + 2)))
    )
    return Jackknife(value, influence, fall, rise, fall + rise)


def _absent_labels(outcomes: Outcomes) -> str | None:
    absent = np.array(outcomes.problem.classes)[~outcomes.target.any(axis=0)]
    return f"leaves out labels with no target here: {listed(absent)}" if len(absent) else None


def of_label(outcomes: Outcomes, label: str | None) -> Outcomes:
    """One label, as a problem of two classes."""
    place = outcomes.problem.classes.index(str(label))
    target, prediction = (
        flags[:, place].astype(np.int64) for flags in (outcomes.target, outcomes.prediction)
    )
    return replace(outcomes, problem=_YES_OR_NO, target=target, prediction=prediction)


@dataclass(frozen=True, eq=False, kw_only=True)
class OfPositive(Scorer):
    """A metric of two classes, for the label that is named as positive."""

    binary: Scorer

    def value(self, outcomes: Outcomes) -> float | None:
        return self.binary.value(self.function(outcomes))

    def estimate(self, outcomes: Outcomes, alpha: float = ALPHA) -> Estimate:
        return self.binary.estimate(self.function(outcomes), alpha)

    def difference(
        self, candidate: Outcomes, baseline: Outcomes, alpha: float = ALPHA
    ) -> Difference:
        return self.binary.difference(self.function(candidate), self.function(baseline), alpha)


def _needs_label(problem: Problem) -> str | None:
    advice = f"it is of one label; name one of {listed(problem.classes)} with --positive"
    return None if problem.positive else advice


LABEL_SET_SCORERS: list[Scorer] = [
    Smooth(
        "micro_f1",
        "F1 of all the labels' counts together",
        MULTILABEL,
        partial(_f1, is_pooled=True),
        bounds=(0, 1),
    ),
    Smooth(
        "macro_f1",
        "Mean of the labels' F1",
        MULTILABEL,
        partial(_f1, is_pooled=False),
        bounds=(0, 1),
        remark=_absent_labels,
    ),
    Rate(
        "exact_match",
        "Share of items with just the right labels",
        MULTILABEL,
        lambda outcomes: (outcomes.correct, None),
    ),
    *(
        OfPositive(
            one.name,
            one.summary,
            MULTILABEL,
            lambda outcomes: of_label(outcomes, outcomes.problem.positive),
            bounds=one.bounds,
            objection=_needs_label,
            binary=one,
        )
        for one in OF_ONE_CLASS
    ),
]


def per_label(outcomes: Outcomes, most: int, alpha: float) -> dict[str, dict[str, Estimate]]:
    """Precision, sensitivity and F1 of each of the commonest labels."""
    commonest = np.sort(np.argsort(-outcomes.target.sum(axis=0), kind="stable")[:most])
    labels = (outcomes.problem.classes[place] for place in commonest)
    alone = ((label, of_label(outcomes, label)) for label in labels)
    return {
        label: {one.name: one.estimate(items, alpha) for one in OF_ONE_CLASS}
        for label, items in alone
    }
