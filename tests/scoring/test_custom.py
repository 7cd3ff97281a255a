import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import xlogy
from sklearn import metrics
from sklearn.linear_model import PoissonRegressor

import evalharness
from evalharness.core import InputError, Problem
from evalharness.scoring import SCORERS, UNSCORED, Outcomes, find_scorer, scorer

pytestmark = pytest.mark.filterwarnings("error")
EXAMPLES = Path(__file__).parents[2] / "scorers"
BINARY = Problem(kind="classification", classes=["no", "yes"], positive="yes")
rate = scorer(higher_is_better=True, bounds=(0, 1))


def model(accuracy=0.8, n=400, seed=0):
    target = np.arange(n) % 2
    right = np.random.default_rng(seed).random(n) < accuracy
    prediction = np.where(right, target, 1 - target)
    return Outcomes(BINARY, target, prediction, np.eye(2)[prediction] * 0.8 + 0.1)


def numbers(target, prediction):
    return Outcomes(
        Problem(kind="regression"), np.array(target, float), np.array(prediction, float)
    )


def test_a_grade_for_each_item_is_treated_like_accuracy():
    @rate
    def same(target, prediction):
        """Same label"""
        assert set(target) == {"no", "yes"}
        return target == prediction

    assert find_scorer("same", BINARY) is same
    assert (same.summary, same.source) == ("Same label", str(Path(__file__).resolve()))
    ours, theirs = model(), model(0.7, seed=1)
    assert same.estimate(ours) == SCORERS["accuracy"].estimate(ours)
    assert same.difference(ours, theirs) == SCORERS["accuracy"].difference(ours, theirs)


@pytest.mark.parametrize("nothing", [None, np.nan])
def test_an_item_without_a_grade_counts_as_wrong(nothing):
    patchy = rate(lambda target, prediction: [1] * 7 + [0, nothing, nothing])
    found = patchy.estimate(model(n=10))
    assert [found.value, found.low, found.high] == pytest.approx(
        [0.7, 0.396778, 0.892209], abs=1e-6
    )
    assert found.reason == "2 unscored"
    assert patchy.difference(model(n=10), model(n=10)).approximate


def test_with_no_worst_value_ungraded_items_are_left_out_and_no_rule_rests_on_it():
    @scorer(higher_is_better=False)
    def relative(target, prediction):
        return abs(prediction - target) / target

    found = relative.estimate(numbers([0] + [2] * 99, np.linspace(2, 3, 100)))
    assert (found.n, found.reason, found.approximate) == (99, "1 unscored", True)


@pytest.mark.parametrize("function", [np.equal, metrics.accuracy_score])
def test_a_missing_prediction_is_wrong(function):
    custom = rate(lambda target, prediction: function(target, prediction))
    assert custom.value(Outcomes(BINARY, np.array([0, 1]), np.array([0, UNSCORED]))) == 0.5


@pytest.mark.parametrize("n", [400, 20_000])
def test_one_number_is_resampled_to_about_the_right_width(n):
    overall = rate(lambda target, prediction: np.mean(target == prediction))
    ours, theirs, exact = model(n=n), model(0.7, n, seed=1), SCORERS["accuracy"]
    for found, expected in (
        (overall.estimate(ours), exact.estimate(ours)),
        (overall.difference(ours, theirs), exact.difference(ours, theirs)),
    ):
        assert found.value == pytest.approx(expected.value) and not found.approximate
        assert 0.9 < (found.high - found.low) / (expected.high - expected.low) < 1.25
    perfect = overall.estimate(model(1))
    assert perfect.low < 1 and perfect.approximate


def test_probabilities_are_passed_on_request():
    @scorer(higher_is_better=False, bounds=(0, 1))
    def squared(target, prediction, probabilities):
        return (probabilities[:, 1] - (target == "yes")) ** 2

    outcomes = model()
    assert squared.estimate(outcomes).high == pytest.approx(
        SCORERS["brier"].estimate(outcomes).high
    )
    bare = Outcomes(BINARY, outcomes.target, outcomes.prediction)
    assert squared.estimate(bare).reason == "the model gives no probabilities"


def test_a_resample_that_the_function_refuses_is_skipped():
    @rate
    def fussy(target, prediction):
        if len(set(target)) < 2:
            raise ValueError("one class")
        return np.mean(target == prediction)

    assert fussy.estimate(model(n=3)).approximate


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda target, prediction: 2.0 * (target == prediction), "gave 2, outside"),
        (lambda target, prediction: -1, "gave -1, outside"),
        (lambda target, prediction: [1, 0], "one for each item"),
        (lambda target, prediction: target, "failed: ValueError"),
        (lambda target: 1, "failed: TypeError"),
    ],
)
def test_a_faulty_scorer_is_an_error(function, words):
    with pytest.raises(InputError, match=words):
        rate(function).estimate(model())


@pytest.mark.parametrize("name", ["accuracy", "top3_error"])
def test_a_built_in_name_is_not_replaced(name):
    with pytest.raises(InputError, match="built-in"):
        scorer(higher_is_better=True, name=name)(lambda target, prediction: 1)


def test_a_file_loads_twice_but_another_cannot_take_its_name():
    for _ in range(2):
        runpy.run_path(EXAMPLES / "within_tolerance.py")
    with pytest.raises(InputError, match="already defined"):
        scorer(higher_is_better=True, name="within_tolerance")(lambda target, prediction: 1)


def test_the_examples():
    for name in "within_tolerance", "worst_class_recall":
        runpy.run_path(EXAMPLES / f"{name}.py")
    assert SCORERS["within_tolerance"].value(numbers([10, 10, -4, 1], [12, 13, -3, np.nan])) == 0.5
    outcomes = model()
    recalls = metrics.recall_score(outcomes.target, outcomes.prediction, average=None)
    assert SCORERS["worst_class_recall"].estimate(outcomes).value == pytest.approx(recalls.min())


def test_a_scorer_must_declare_its_direction():
    with pytest.raises(InputError, match="higher_is_better=True"):
        scorer(lambda target, prediction: 1)


NUMBERED = Problem(kind="classification", classes=["0", "1"], positive="1")


@pytest.mark.parametrize(
    "missed",
    [
        lambda t, p: (t == 1) & (p == 0),
        lambda t, p: (t == "1") & (p != "1"),
        lambda t, p: (t == 1) & (p == "0"),
        lambda t, p: [one == 1 and other == 0 for one, other in zip(t, p, strict=True)],
        lambda t, p: [one == "1" and other == "0" for one, other in zip(t, p, strict=True)],
        lambda t, p: [bool(one and not other) for one, other in zip(t, p, strict=True)],
        lambda t, p: np.isin(t, [1]) & np.isin(p, [0]),
        lambda t, p: (pd.Series(t) == 1) & (pd.Series(p) == 0),
        lambda t, p: t.astype(int) - p.astype(int) == 1,
        lambda t, p: np.char.add(t, p) == "10",
        lambda t, p: (1 - metrics.recall_score(t, p)) / 2,
    ],
)
def test_numbered_labels_may_be_compared_as_numbers_or_as_text(missed):
    outcomes = replace(model(), problem=NUMBERED)
    expected = metrics.confusion_matrix(outcomes.target, outcomes.prediction, normalize="all")[1, 0]
    assert rate(missed).value(outcomes) == pytest.approx(expected)


def test_true_and_false_may_be_used_as_booleans():
    outcomes = replace(model(), problem=Problem(kind="classification", classes=["false", "true"]))
    expected = np.mean(outcomes.target > outcomes.prediction)
    assert rate(lambda target, prediction: target & ~prediction).value(outcomes) == expected


@pytest.mark.parametrize("label", ["Fraud", 1])
def test_comparing_with_no_class_is_an_error(label):
    outcomes = replace(model(), problem=Problem(kind="classification", classes=["fraud", "ok"]))
    with pytest.raises(InputError, match="the classes are 'fraud', 'ok'"):
        rate(lambda target, prediction: target == label).value(outcomes)


def test_predictions_that_a_scorer_rejects_do_not_help_a_model_win():
    @scorer(higher_is_better=False)
    def poisson(target, prediction):
        return 2 * (xlogy(target, target) - target * np.log(prediction) - target + prediction)

    random = np.random.default_rng(0)
    x = random.normal(size=600)
    table = pd.DataFrame({"x": x, "target": random.poisson(np.exp(x))})
    options = {"kind": "regression", "scorers": [poisson], "metric": "poisson", "jobs": 1, "cv": 0}
    own = evalharness.Learner("glm", PoissonRegressor(alpha=0))
    run = evalharness.run(
        table, learners=["linear", own], grid={"linear": {"alpha": [1.0]}}, **options
    )
    assert run.selected == "glm"
    linear = run.model("linear")
    assert "would flatter it" in linear.metrics["validation"]["poisson"].reason
    assert all(one.score is None for one in linear.candidates)
    good, negative = (
        numbers([1, 2, 0] * 50, [1, 3, 1] * 50),
        numbers([1, 2, 0] * 50, [1, 2, -1] * 50),
    )
    expected = metrics.mean_poisson_deviance(good.target, good.prediction)
    assert poisson.value(good) == pytest.approx(expected)
    assert poisson.difference(negative, good).value is None


COSTS = {("Yes", "no"): 1}


@pytest.mark.parametrize(
    "missed",
    [
        lambda t, p: [one == "Yes" and one != other for one, other in zip(t, p, strict=True)],
        lambda t, p: [one == "ill" and one != other for one, other in zip(t, p, strict=True)],
        lambda t, p: [COSTS.get(two, 0) for two in zip(t, p, strict=True)],
        lambda t, p: np.isin(t, ["yess"]) & (p == "no"),
        lambda t, p: (pd.Series(t) == "1") & (t != p),
    ],
)
def test_a_mistyped_label_is_an_error_wherever_it_is_compared(missed):
    with pytest.raises(InputError, match="the classes are 'no', 'yes'"):
        rate(missed).value(model())


@pytest.mark.parametrize(
    "found",
    [
        lambda t, p: np.mean(np.isin(p, ["yes", "Yes", "1"])[t == "yes"]),
        lambda t, p: np.mean(
            [b.upper() == "YES" for a, b in zip(t, p, strict=True) if a[0] == "y"]
        ),
        lambda t, p: metrics.recall_score(t, p, average="binary", pos_label="yes"),
    ],
)
def test_other_texts_in_a_scorer_are_no_mistyped_labels(found):
    outcomes = model()
    expected = metrics.recall_score(outcomes.target, outcomes.prediction)
    assert rate(found).value(outcomes) == pytest.approx(expected)


def test_nanmean_does_not_hide_the_predictions_that_a_scorer_rejects():
    @scorer(higher_is_better=False)
    def deviance(target, prediction):
        terms = np.where(target > 0, target * np.log(target / prediction), 0)
        return 2 * np.nanmean(terms - target + prediction)

    good = numbers([1, 2, 0] * 50, [1, 3, 1] * 50)
    expected = metrics.mean_poisson_deviance(good.target, good.prediction)
    assert deviance.value(good) == pytest.approx(expected)
    assert "would flatter" in deviance.estimate(numbers([1, 2, 9] * 50, [1, 2, -1] * 50)).reason
