"""No answers that unscored items could have had lie outside their best and worst cases."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from evalharness import scorer
from evalharness.core import Problem
from evalharness.scoring import SCORERS, UNSCORED, Outcomes
from evalharness.scoring.predictions import SLICE
from evalharness.scoring.scikit import from_scikit

FOUR = Problem(kind="classification", classes=list("abcd"))
GAPS = np.arange(40) < 4
quadratic = partial(metrics.cohen_kappa_score, weights="quadratic")


@scorer(higher_is_better=False)
def cost(target, prediction):
    """Calling d anything else is dear, and most of all calling it a"""
    return (target != prediction) + (target == "d") * (
        (prediction != "d") + 9 * (prediction == "a")
    )


def by_hand(target, prediction):
    prices = 1 - np.eye(4)
    prices[3] = [11, 2, 2, 0]
    return prices[target, prediction].mean()


CASES = {
    "macro_f1": (SCORERS["macro_f1"], partial(metrics.f1_score, average="macro")),
    "weighted_f1": (SCORERS["weighted_f1"], partial(metrics.f1_score, average="weighted")),
    "kappa": (SCORERS["kappa"], metrics.cohen_kappa_score),
    "mcc": (SCORERS["mcc"], metrics.matthews_corrcoef),
    "scikit-learn's": (from_scikit(quadratic), quadratic),
    "a user's": (cost, by_hand),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", CASES)
def test_the_worst_labels_are_those_that_trying_all_would_find(name, seed):
    (ours, reference), random = CASES[name], np.random.default_rng(seed)
    target = random.permutation(np.repeat(range(4), [18, 10, 7, 5]))
    said = np.where(random.random(40) < 0.7, target, random.integers(4, size=40))
    values = [reference(target, np.r_[fill, said[4:]]) for fill in product(range(4), repeat=4)]
    gappy = Outcomes(FOUR, target, np.where(GAPS, UNSCORED, said))
    found = sorted(ours.value(ours.resolved(gappy, best)) for best in (False, True))
    assert found == pytest.approx([min(values), max(values)])


def test_many_gaps_are_spread_over_the_classes_that_they_harm_most():
    target = np.repeat(range(4), [1500, 890, 310, 300])
    said = np.select([np.arange(3000) < 700, np.arange(3000) >= 2800], [UNSCORED, 0], target)
    ours, shares = SCORERS["macro_f1"], range(0, 701, 100)
    fills = (
        np.repeat([1, 2, 3], [b, c, 700 - b - c]) for b in shares for c in shares if b + c <= 700
    )
    least = min(
        metrics.f1_score(target, np.r_[fill, said[700:]], average="macro") for fill in fills
    )
    assert least - 0.002 < ours.value(ours.resolved(Outcomes(FOUR, target, said), False)) <= least


@pytest.mark.parametrize(
    ("name", "classes"), [("ece", 2), ("ece", 4), ("roc_auc", 4), ("pr_auc", 4)]
)
def test_no_probabilities_lie_outside_the_extremes(name, classes):
    """The model is too timid when it is sure, so that a confident mistake would mend its bin."""
    random, ours = np.random.default_rng(0), SCORERS[name]
    target, is_gap = random.integers(classes, size=400), np.arange(400) < 30
    chances = np.where(np.eye(classes)[target], 0.92, 0.08 / (classes - 1))
    problem = Problem(kind="classification", classes=list("abcd")[:classes])
    whole = Outcomes(problem, target, target, chances)
    gappy = replace(whole, probabilities=np.where(is_gap[:, None], np.nan, chances))
    low, high = sorted(ours.value(ours.resolved(gappy, best)) for best in (False, True))
    for concentration in (0.01, 0.1, 1, 10):
        chances[is_gap] = random.dirichlet([concentration] * classes, 30)
        assert low <= ours.value(replace(whole, probabilities=chances)) <= high
    chances[is_gap] = (1 - np.eye(classes)[target[is_gap]]) / (classes - 1)
    assert low <= ours.value(replace(whole, probabilities=chances)) <= high


def test_unanswered_positives_rank_last_and_one_by_one():
    random = np.random.default_rng(0)
    target, chances = random.integers(2, size=200), random.uniform(0.1, 0.9, 200)
    is_gap, ours = (target == 1) & (chances < 0.6), SCORERS["pr_auc"]
    problem = Problem(kind="classification", classes=["a", "b"], positive="b")
    stated = np.where(is_gap, np.nan, chances)
    gappy = Outcomes(problem, target, target, np.c_[1 - stated, stated])
    least = metrics.average_precision_score(target, np.where(is_gap, chances / 100, chances))
    assert ours.value(ours.resolved(gappy, best=False)) == pytest.approx(least)


@scorer(higher_is_better=False)
def alerts(target, prediction):
    """Share of items called b"""
    return (prediction == "b").mean()


def test_the_right_label_may_be_the_worst():
    target = np.arange(40) % 2
    problem = Problem(kind="classification", classes=["a", "b"])
    gappy = Outcomes(problem, target, np.where(GAPS, UNSCORED, target))
    assert alerts.value(alerts.resolved(gappy, best=False)) == 22 / 40


@scorer(higher_is_better=False)
def harmed(target, prediction, allergy):
    """Whether the drug given is the one that the patient must not have"""
    return prediction == allergy


@scorer(higher_is_better=False)
def share_harmed(target, prediction, allergy):
    """The same as one number"""
    return (prediction == allergy).mean()


def test_each_item_has_its_own_worst_label_where_a_scorer_reads_other_columns():
    target = np.zeros(40, int)
    table = pd.DataFrame({f"{SLICE}allergy": np.resize(list("bcd"), 40)})
    gappy = Outcomes(FOUR, target, np.where(np.arange(40) < 30, UNSCORED, target)).beside(table)
    assert harmed.value(harmed.resolved(gappy, best=False)) == 30 / 40
    assert share_harmed.resolved(gappy, best=False) is None
