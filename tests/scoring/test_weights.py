from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from benchmarks.weights import coverage, population
from evalharness.core import InputError, Problem
from evalharness.scoring import SCORERS, Outcomes, default_metrics, scorer
from evalharness.scoring.curves import curves
from evalharness.scoring.labels import per_class

pytestmark = pytest.mark.filterwarnings("error")
TWO = Problem(kind="classification", classes=["a", "b"], positive="b", costs={"a": 1, "b": 5})
SEVEN = Problem(kind="classification", classes=list("abcdefg"))
AMOUNTS = Problem(kind="regression")
OF_LABELS = {
    "accuracy": metrics.accuracy_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
    "macro_f1": partial(metrics.f1_score, average="macro"),
    "weighted_f1": partial(metrics.f1_score, average="weighted"),
    "mcc": metrics.matthews_corrcoef,
    "kappa": metrics.cohen_kappa_score,
}
OF_TWO = {
    "precision": metrics.precision_score,
    "sensitivity": metrics.recall_score,
    "specificity": partial(metrics.recall_score, pos_label=0),
    "f1": metrics.f1_score,
}
OF_CHANCES = {
    "roc_auc": partial(metrics.roc_auc_score, multi_class="ovr"),
    "pr_auc": metrics.average_precision_score,
    "log_loss": metrics.log_loss,
    "brier": metrics.brier_score_loss,
}
OF_AMOUNTS = {
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "r2": metrics.r2_score,
    "mape": metrics.mean_absolute_percentage_error,
    "poisson_deviance": metrics.mean_poisson_deviance,
    "pinball": metrics.mean_pinball_loss,
    "pinball_90": partial(metrics.mean_pinball_loss, alpha=0.9),
}
EVERY = [
    *((problem, name) for problem in (TWO, SEVEN) for name in default_metrics(problem)),
    *((AMOUNTS, name) for name in OF_AMOUNTS),
    (TWO, "selection_rate"),
]


def model(problem, seed=0, n=300):
    random = np.random.default_rng(seed)
    weights = random.lognormal(size=n) * 10.0 ** random.integers(-6, 7)
    if not problem.classes:
        target = np.linspace(1, 5, n)[np.arange(n) * 7 % n]
        return Outcomes(problem, target, target * random.lognormal(0, 0.4, n), weights=weights)
    target = np.arange(n) % len(problem.classes)
    votes = random.integers(1, 9, (n, len(problem.classes)))  # so that scores tie
    votes[np.arange(n), target] += 2
    chances = votes / votes.sum(axis=1, keepdims=True)
    return Outcomes(problem, target, chances.argmax(axis=1), chances, weights=weights)


@given(st.integers(0, 10**6), st.sampled_from([TWO, SEVEN, AMOUNTS]), st.booleans())
def test_values_equal_scikit_learns(seed, problem, is_weighted):
    found = model(problem, seed)
    found = found if is_weighted else replace(found, weights=None)
    references = [(OF_AMOUNTS, found.prediction)]
    if problem.classes:
        chances = found.probabilities[:, 1] if problem is TWO else found.probabilities
        labels = OF_LABELS | (OF_TWO if problem is TWO else {})
        references = [(labels, found.prediction), (OF_CHANCES, chances)]
    for functions, answers in references:
        for name, function in functions.items():
            wanted = pytest.approx(function(found.target, answers, sample_weight=found.weights))
            assert SCORERS[name].value(found) == wanted, name
            assert SCORERS[name].estimate(found).value == wanted, name


@pytest.mark.parametrize(("problem", "name"), EVERY)
def test_a_whole_weight_is_that_many_copies_and_equal_weights_are_none(problem, name):
    metric, plain = SCORERS[name], replace(model(problem), weights=None)
    counts = np.random.default_rng(1).integers(1, 6, len(plain))
    copied = metric.value(plain.take(np.arange(len(plain)).repeat(counts)))
    assert metric.value(replace(plain, weights=counts * 0.1)) == pytest.approx(copied)
    assert copied != pytest.approx(metric.value(plain))
    ends = [metric.estimate(replace(plain, weights=w)) for w in (None, np.full(len(plain), 7.0))]
    assert (ends[0].low, ends[0].high) == pytest.approx((ends[1].low, ends[1].high))


@pytest.mark.parametrize(("problem", "name"), EVERY)
def test_a_few_heavy_rows_widen_both_intervals(problem, name):
    def widths(weights):
        ours = replace(model(problem), weights=weights)
        theirs = replace(model(problem, 1), weights=weights)
        found = SCORERS[name].estimate(ours), SCORERS[name].difference(ours, theirs)
        return np.array([one.high - one.low for one in found])

    assert (widths(np.where(np.arange(300) < 7, 40.0, 1)) > 1.5 * widths(None)).all()


@pytest.mark.parametrize("name", ["mcc", "macro_f1", "roc_auc", "pr_auc", "rmse", "r2", "brier"])
def test_an_items_influence_is_what_leaving_it_out_does(name):
    found = model(AMOUNTS if name in OF_AMOUNTS else TWO, n=60)
    found = replace(found, weights=np.random.default_rng(0).choice([1.0, 3, 20], 60))
    metric = SCORERS[name]
    without = [metric.value(found.take(np.arange(60) != item)) for item in range(60)]
    wanted = metric.value(found) - np.array(without)
    assert metric.function(found).influence == pytest.approx(wanted, abs=1e-8)


def test_each_class_and_each_curve_is_weighted():
    found = model(SEVEN)
    wanted = metrics.precision_recall_fscore_support(
        found.target, found.prediction, average=None, sample_weight=found.weights
    )
    ours = [[one.value for one in each.values()] for each in per_class(found).values()]
    assert np.transpose(ours) == pytest.approx(np.array(wanted[:3]))
    found = model(TWO)
    area = np.trapezoid(curves(found)[0].lines["b"], dx=0.01)
    assert area == pytest.approx(SCORERS["roc_auc"].value(found), abs=0.003)


def test_one_predicted_class_has_no_correlation_whatever_the_weights():
    found = replace(model(TWO), prediction=np.zeros(300, int))
    assert SCORERS["mcc"].value(found) is None


def test_models_with_other_weights_are_not_compared():
    for weights in (None, model(TWO, 1).weights):
        with pytest.raises(InputError, match="same weights"):
            SCORERS["accuracy"].difference(model(TWO), replace(model(TWO), weights=weights))


@pytest.mark.parametrize(
    ("name", "target", "prediction", "why"),
    [
        ("mape", [0, 1], [1, 1], "targets are 0"),
        ("poisson_deviance", [0, 1], [0, 1], "0 or less"),
        ("poisson_deviance", [-1, 1], [1, 1], "negative"),
    ],
)
def test_a_loss_outside_its_domain_is_undefined(name, target, prediction, why):
    found = SCORERS[name].estimate(
        Outcomes(AMOUNTS, np.array(target, float), np.array(prediction, float))
    )
    assert found.value is None
    assert why in found.reason


def test_a_users_scorer_is_weighted_or_refused():
    @scorer(higher_is_better=False)
    def weighed_miss(target, prediction):
        return abs(target - prediction)

    @scorer(higher_is_better=False)
    def weighed_total(target, prediction):
        return abs(target - prediction).mean()

    found = model(AMOUNTS)
    try:
        wanted = pytest.approx(SCORERS["mae"].value(found))
        assert weighed_miss.value(found) == weighed_miss.estimate(found).value == wanted
        with pytest.raises(InputError, match="would ignore"):
            weighed_total.value(found)
    finally:
        del SCORERS["weighed_miss"], SCORERS["weighed_total"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "name"),
    [
        ("classes", "accuracy"),
        ("classes", "roc_auc"),
        ("amounts", "rmse"),
        ("claims", "poisson_deviance"),
    ],
)
def test_intervals_cover_with_a_few_heavy_hard_rows(task, name):
    models = population(task, "1% weigh 30, and are harder", np.random.default_rng(0))
    *covered, false_passes = coverage(models, name)
    assert min(covered) >= 0.92
    assert false_passes <= 0.05


def test_a_class_precision_is_covered_though_heavy_rows_are_few():
    random = np.random.default_rng(0)
    whole = population("classes", "0.5% weigh 100, and are harder", random)[0]
    truth = metrics.precision_score(whole.target, whole.prediction, sample_weight=whole.weights)
    name = whole.problem.classes[1]
    samples = (whole.take(random.integers(len(whole), size=1000)) for _ in range(200))
    found = [per_class(one)[name]["precision"] for one in samples]
    assert np.mean([one.low <= truth <= one.high for one in found]) >= 0.93
