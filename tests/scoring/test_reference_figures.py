"""The figures of the made-up cases, at the level of a single scorer."""

import csv

import numpy as np
import pytest
from sklearn import metrics

from evalharness.core import Problem
from evalharness.scoring import SCORERS, UNSCORED, Outcomes, resolved
from tests.cases import TABLES


@pytest.fixture
def case(made_up):
    def read(name, positive=None, model=None):
        with (made_up / f"{name}.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if model in (None, row["model"])]
        rows.sort(key=lambda row: int(row["id"]))
        classes = sorted(
            {row[column] for row in rows for column in ("target", "prediction")} - {""}
        )
        target, prediction = (
            np.array([classes.index(row[column]) if row[column] else UNSCORED for row in rows])
            for column in ("target", "prediction")
        )
        probabilities = np.array(
            [[row.get(f"p_{one}", 0) for one in classes] for row in rows], float
        )
        problem = Problem(kind="classification", classes=classes, positive=positive)
        return Outcomes(problem, target, prediction, probabilities if probabilities.any() else None)

    return read


def close(expected):
    return pytest.approx(expected, abs=1e-6)


def values(outcomes, *names):
    return [SCORERS[name].value(outcomes) for name in names]


def test_unscored_items_stay_in_the_denominator(case):
    outcomes = case("errored")
    found = SCORERS["accuracy"].estimate(outcomes)
    assert [found.value, found.low, found.high, found.n] == close([0.7, 0.396778, 0.892209, 10])
    assert outcomes.unscored.sum() == 2
    assert values(resolved(outcomes, best=True), "accuracy") == close([0.9])
    assert values(resolved(outcomes, best=False), "accuracy") == close([0.7])


def test_auc_of_one_class_is_undefined(case):
    outcomes = case("one_class", "yes")
    assert values(outcomes, "accuracy", "roc_auc", "pr_auc") == [0.75, None, None]
    assert SCORERS["roc_auc"].estimate(outcomes).reason == "every target is yes"


@pytest.mark.parametrize(("positive", "share"), [("fraud", 1 / 3), ("ok", 5 / 7)])
def test_the_positive_class_chooses_the_column(case, positive, share):
    outcomes, table = case("positive_label", positive), TABLES["positive_label"]
    assert values(outcomes, "precision", "sensitivity", "f1") == close([share] * 3)
    ranked = table.target == positive, table[f"p_{positive}"]
    expected = [metrics.roc_auc_score(*ranked), metrics.average_precision_score(*ranked)]
    assert values(outcomes, "roc_auc", "pr_auc") == close(expected)


def test_three_classes(case):
    outcomes = case("column_order")
    ranked = outcomes.target, outcomes.probabilities
    expected = [metrics.log_loss(*ranked), metrics.roc_auc_score(*ranked, multi_class="ovr"), 5 / 6]
    assert values(outcomes, "log_loss", "roc_auc", "accuracy") == close(expected)


def test_a_class_that_was_never_trained_on(case):
    outcomes = case("unseen_class")
    loss = metrics.log_loss(outcomes.target, outcomes.probabilities)
    assert values(outcomes, "accuracy", "macro_f1", "log_loss") == close([0.8, 0.6, loss])
    assert "clipped" in SCORERS["log_loss"].estimate(outcomes).reason


def test_pairing_finds_what_separate_intervals_miss(case):
    models = case("paired", model="A"), case("paired", model="B")
    found = SCORERS["accuracy"].difference(*models)
    assert [found.value, found.p] == close([0.175, 0.015625])
    assert 0 < found.low < 0.175 < found.high
    first, second = (SCORERS["accuracy"].estimate(model) for model in models)
    assert first.low < second.high
