import subprocess
import sys
from dataclasses import replace

import cloudpickle
import numpy as np
import pytest

from evalharness.core import InputError, Problem
from evalharness.scoring import (
    SCORERS,
    UNSCORED,
    Outcomes,
    default_metrics,
    find_scorer,
    resolved,
)
from evalharness.scoring.curves import curves
from evalharness.scoring.labels import per_class

pytestmark = pytest.mark.filterwarnings("error")
BINARY = Problem(kind="classification", classes=["a", "b"], positive="b")
SEVEN = Problem(kind="classification", classes=list("abcdefg"))
REGRESSION = Problem(kind="regression")


def model(problem, skill=2.0, n=300, seed=1):
    if problem.kind == "regression":
        target = np.linspace(0, 10, n)
        return Outcomes(
            problem, target, target + np.random.default_rng(seed).normal(size=n) / skill
        )
    target = np.arange(n) % len(problem.classes)
    logits = np.random.default_rng(seed).normal(size=(n, len(problem.classes)))
    logits[np.arange(n), target] += skill
    probabilities = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    return Outcomes(problem, target, logits.argmax(axis=1), probabilities)


def scores(values, kind="score", **declared):
    return Outcomes(Problem(kind=kind, **declared), np.zeros(len(values)), np.array(values, float))


EVERY = [
    pytest.param(problem, SCORERS[name], id=f"{name}-{len(problem.classes)}")
    for problem in (BINARY, SEVEN, REGRESSION)
    for name in default_metrics(problem)
]


def test_listing_scorers_loads_no_heavy_library():
    code = (
        "import sys; from evalharness.scoring import SCORERS; assert SCORERS['f1'].summary;"
        "assert not {'pandas', 'scipy', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_defaults_lead_with_the_selection_metric():
    problems = [BINARY, REGRESSION, Problem(kind="graded"), Problem(kind="score")]
    assert [default_metrics(one)[0] for one in problems] == [
        "macro_f1",
        "rmse",
        "accuracy",
        "score",
    ]
    assert set(default_metrics(SEVEN)) ^ set(default_metrics(BINARY)) == {
        *("top5_error", "precision", "sensitivity", "specificity", "f1")
    }


@pytest.mark.parametrize(
    ("name", "problem", "words"),
    [
        ("rmse", BINARY, "rmse does not apply: it is for regression"),
        ("f1", SEVEN, "--positive"),
        ("top7_error", SEVEN, "more than 7 classes"),
        ("acuracy", BINARY, "Did you mean accuracy"),
        ("top0_error", SEVEN, "no metric"),
    ],
)
def test_a_metric_that_does_not_fit_is_refused(name, problem, words):
    with pytest.raises(InputError, match=words):
        find_scorer(name, problem)


@pytest.mark.parametrize(("problem", "scorer"), EVERY)
def test_differences_are_symmetric_and_agree_with_their_p(problem, scorer):
    better, worse = model(problem, 2.0), model(problem, 1.2, seed=2)
    forward, back = scorer.difference(better, worse), scorer.difference(worse, better)
    assert forward.value == pytest.approx(scorer.value(better) - scorer.value(worse))
    assert [forward.low, forward.high, forward.p] == pytest.approx([-back.high, -back.low, back.p])
    assert (forward.p < 0.05) == (not forward.low <= 0 <= forward.high)
    if "jackknife" in forward.method and 1e-12 < forward.p < 0.5:
        touching = scorer.difference(better, worse, forward.p)
        assert min(abs(touching.low), abs(touching.high)) < 1e-6


@pytest.mark.parametrize(("problem", "scorer"), EVERY)
def test_copies_add_no_certainty_and_singletons_cost_none(problem, scorer):
    def width(outcomes):
        found = scorer.estimate(outcomes)
        return found.high - found.low

    once, copies = model(problem), np.arange(300).repeat(5)
    assert 0.9 < width(replace(once.take(copies), groups=copies * 1000)) / width(once) < 1.2
    assert scorer.estimate(replace(once, groups=np.arange(300) - 9)) == scorer.estimate(once)
    assert 0.99 < width(replace(once, groups=np.maximum(np.arange(300), 2))) / width(once) < 1.15


@pytest.mark.parametrize(("problem", "scorer"), EVERY)
def test_scorers_reach_worker_processes(problem, scorer):
    outcomes = model(problem)
    assert cloudpickle.loads(cloudpickle.dumps(scorer)).value(outcomes) == scorer.value(outcomes)
    assert scorer.estimate(outcomes.take(np.zeros(300, bool))).reason == "there are no items"


@pytest.mark.parametrize("problem", [BINARY, SEVEN])
@pytest.mark.parametrize("ranking", ["probabilities", "decisions"])
def test_resolving_brackets_what_the_model_would_have_scored(problem, ranking):
    whole = model(problem)
    missing = np.arange(300) % 11 == 0
    gappy = Outcomes(
        problem,
        whole.target,
        np.where(missing, UNSCORED, whole.prediction),
        **{ranking: np.where(missing[:, None], np.nan, whole.probabilities)},
    )
    best, worst = resolved(gappy, best=True), resolved(gappy, best=False)
    assert best.correct[missing].all() and not worst.correct[missing].any()
    for name in set(default_metrics(problem)) - {"ece"}:
        scorer = SCORERS[name]
        if scorer.value(gappy) is not None:
            sign = 1 if scorer.higher_is_better else -1
            low, middle, high = (sign * scorer.value(one) for one in (worst, whole, best))
            assert low < middle <= high, name
    assert "272 scored items of 300" in SCORERS["roc_auc"].estimate(gappy).reason


def test_resolving_numbers_follows_the_declared_direction():
    harm = scores([0.2, np.nan], higher_is_better=False, bounds=(0, 1))
    assert [resolved(harm, best).prediction[1] for best in (True, False)] == [0, 1]
    assert resolved(scores([0.2, np.nan], higher_is_better=True), best=False) is None
    gappy = Outcomes(REGRESSION, np.array([1.0, 2.0]), np.array([1.5, np.nan]))
    assert resolved(gappy, best=True).prediction[1] == 2 and resolved(gappy, best=False) is None


def test_graded_items_and_scores():
    assert SCORERS["accuracy"].value(scores([1, 1, 0, np.nan], "graded")) == 0.5
    rating = SCORERS["score"].estimate(scores([4, 2, np.nan]))
    assert (rating.value, rating.n, rating.approximate) == (3, 2, True)
    assert "2 scored items of 3" in rating.reason
    with pytest.raises(InputError, match="from 0 to 1"):
        SCORERS["accuracy"].value(scores([1, 2], "graded"))
    with pytest.raises(InputError, match="outside its declared range"):
        SCORERS["score"].estimate(scores([1, 7], bounds=(1, 5)))
    with pytest.raises(InputError, match="Declare"):
        SCORERS["score"].direction(Problem(kind="score"))


@pytest.mark.parametrize("bounds", [None, (0, 5), (0, np.inf)])
@pytest.mark.parametrize("level", [0, 0.1, 5])
def test_constant_scores_have_width_and_are_firm_only_within_a_range(level, bounds):
    outcomes = scores([level] * 70, bounds=bounds)
    for found in (
        SCORERS["score"].estimate(outcomes),
        SCORERS["score"].difference(outcomes, outcomes),
    ):
        assert found.high - found.low > 1e-3
        assert found.approximate == (bounds != (0, 5))


def test_few_items_groups_or_members_of_a_class_are_marked():
    rmse, outcomes = SCORERS["rmse"], model(REGRESSION)
    assert not rmse.estimate(outcomes).approximate
    assert rmse.estimate(outcomes.take(np.arange(49))).approximate
    assert "groups" in rmse.estimate(replace(outcomes, groups=np.arange(300) % 5)).reason
    lone = rmse.estimate(replace(outcomes, groups=np.zeros(300, int)))
    assert lone.value and lone.low is None and "one group" in lone.reason
    binary = model(BINARY)
    rare = binary.take((binary.target == 0) | (np.arange(300) < 8))
    assert SCORERS["roc_auc"].estimate(rare).approximate


def test_macro_averages_name_the_classes_left_out():
    outcomes = model(SEVEN)
    assert SCORERS["macro_f1"].estimate(outcomes.take(outcomes.target < 5)).reason.endswith("f, g")


@pytest.mark.parametrize("wild", [np.inf, 1e200, 1e90])
def test_a_diverged_model_never_raises(wild):
    outcomes = model(REGRESSION)
    diverged = replace(outcomes, prediction=np.append(outcomes.prediction[1:], wild))
    for name in default_metrics(REGRESSION):
        for found in SCORERS[name].estimate(diverged), SCORERS[name].difference(diverged, outcomes):
            assert found.reason if found.value is None else found.low < found.high


@pytest.mark.parametrize("unit", [1e-30, 1e-9, 1e12])
def test_intervals_do_not_depend_on_the_unit(unit):
    outcomes = model(REGRESSION)
    scaled = Outcomes(REGRESSION, outcomes.target * unit, outcomes.prediction * unit)
    assert SCORERS["rmse"].estimate(scaled).high / unit == pytest.approx(
        SCORERS["rmse"].estimate(outcomes).high
    )


def test_different_items_are_not_compared():
    outcomes = model(BINARY)
    with pytest.raises(InputError, match="same items"):
        SCORERS["accuracy"].difference(outcomes, outcomes.take(np.arange(300)[::-1]))


def test_residuals_show_a_bias():
    outcomes = model(REGRESSION, skill=1e9)
    (curve,) = curves(replace(outcomes, prediction=outcomes.prediction / 2))
    assert len(curve.x) == 20 and curve.lines["mean"] == pytest.approx(curve.x)


def test_a_class_of_grouped_items_has_the_intervals_of_the_scorers():
    random = np.random.default_rng(0)
    target, prediction = random.integers(2, size=(2, 300))
    outcomes = Outcomes(BINARY, target, prediction, groups=np.arange(300) // 6)
    figures = per_class(outcomes)["b"]
    assert figures == {name: SCORERS[name].estimate(outcomes) for name in figures}
