"""The figures of the reference cases, at the level of a single scorer."""

import csv

import numpy as np
import pytest

from evalharness.core import Problem
from evalharness.scoring import SCORERS, UNSCORED, Outcomes, resolved


@pytest.fixture
def case(shared):
    def read(name, positive=None, model=None):
        with (shared / "cases" / f"{name}.csv").open() as file:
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


@pytest.mark.parametrize(
    ("positive", "share", "average"), [("fraud", 0.333333, 0.7), ("ok", 0.714286, 0.932540)]
)
def test_the_positive_class_chooses_the_column(case, positive, share, average):
    outcomes = case("positive_label", positive)
    assert values(outcomes, "precision", "sensitivity", "f1") == close([share] * 3)
    assert values(outcomes, "roc_auc", "pr_auc") == close([0.809524, average])


def test_three_classes(case):
    found = values(case("column_order"), "log_loss", "roc_auc", "accuracy")
    assert found == close([0.565538, 0.979167, 0.833333])


def test_a_class_that_was_never_trained_on(case):
    outcomes = case("unseen_class")
    assert values(outcomes, "accuracy", "macro_f1", "log_loss") == close([0.8, 0.6, 7.447932])
    assert "clipped" in SCORERS["log_loss"].estimate(outcomes).reason


def test_pairing_finds_what_separate_intervals_miss(case):
    models = case("paired", model="A"), case("paired", model="B")
    found = SCORERS["accuracy"].difference(*models)
    assert [found.value, found.p] == close([0.175, 0.015625])
    assert 0 < found.low < 0.175 < found.high
    first, second = (SCORERS["accuracy"].estimate(model) for model in models)
    assert first.low < second.high
