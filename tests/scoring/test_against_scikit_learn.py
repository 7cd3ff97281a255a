"""Every built-in metric equals scikit-learn's, and its influences equal a brute-force jackknife."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from evalharness.core import Problem
from evalharness.scoring import SCORERS, Outcomes, default_metrics
from evalharness.scoring.confusion import confusion
from evalharness.scoring.curves import curves
from evalharness.scoring.labels import per_class

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
SEEDS = st.integers(0, 2**32 - 1)


@st.composite
def classified(draw, gaps=True):
    """Small, lopsided samples with tied probabilities, absent classes and missing predictions."""
    random = np.random.default_rng(draw(SEEDS))
    n, k = draw(st.integers(1, 60)), draw(st.sampled_from([2, 2, 3, 7]))
    target = random.choice(k, n, p=random.dirichlet(np.ones(k)))
    guesses = random.integers(-2 if gaps and draw(st.booleans()) else 0, k, n)
    prediction = np.where(random.random(n) < draw(st.sampled_from([0, 0.6, 1])), target, guesses)
    weights = random.integers(0, draw(st.sampled_from([2, 5, 1000])), (n, k)).astype(float)
    weights[np.arange(n), np.maximum(prediction, 0)] += 1
    classes = [f"c{code}" for code in range(k)]
    problem = Problem(
        kind="classification", classes=classes, positive=draw(st.sampled_from(classes))
    )
    groups = 7 * random.integers(0, n, n) if draw(st.booleans()) else None
    probabilities = weights / weights.sum(axis=1, keepdims=True)
    return Outcomes(problem, target, prediction, probabilities, groups=groups)


@st.composite
def regressed(draw):
    random, n = np.random.default_rng(draw(SEEDS)), draw(st.integers(3, 60))
    target = random.normal(draw(st.sampled_from([0, 1000])), 5, n)
    prediction = target + draw(st.sampled_from([0, 1, 10])) * random.standard_t(3, n)
    return Outcomes(Problem(kind="regression"), target, prediction)


def expect(name, outcomes, expected):
    value, estimate = SCORERS[name].value(outcomes), SCORERS[name].estimate(outcomes)
    if np.isnan(expected):
        assert value is None and estimate.value is None and estimate.reason
    else:
        assert [value, estimate.value] == pytest.approx([expected] * 2, abs=1e-9, rel=0), name


@given(classified())
def test_label_metrics(outcomes):
    pair = y, predicted = outcomes.target, np.maximum(outcomes.prediction, -1)
    one = {"labels": [outcomes.positive], "average": "macro", "zero_division": np.nan}
    present = {"labels": np.unique(y), "zero_division": 0}
    expect("accuracy", outcomes, metrics.accuracy_score(*pair))
    expect("balanced_accuracy", outcomes, metrics.balanced_accuracy_score(*pair))
    expect("precision", outcomes, metrics.precision_score(*pair, **one))
    expect("sensitivity", outcomes, metrics.recall_score(*pair, **one))
    expect("f1", outcomes, metrics.f1_score(*pair, **one))
    expect("macro_f1", outcomes, metrics.f1_score(*pair, average="macro", **present))
    expect("weighted_f1", outcomes, metrics.f1_score(*pair, average="weighted", **present))
    expect("kappa", outcomes, metrics.cohen_kappa_score(*pair))
    varied = len(set(y)) > 1 and len(set(predicted)) > 1
    expect("mcc", outcomes, metrics.matthews_corrcoef(*pair) if varied else np.nan)
    cleared = (predicted >= 0) & (predicted != outcomes.positive)
    specificity = metrics.recall_score(y != outcomes.positive, cleared, zero_division=np.nan)
    expect("specificity", outcomes, specificity)


@given(classified(gaps=False))
def test_probability_metrics(outcomes):
    y, p = outcomes.target, outcomes.probabilities
    labels = np.arange(p.shape[1])
    expect("log_loss", outcomes, metrics.log_loss(y, p, labels=labels))
    expect("brier", outcomes, metrics.brier_score_loss(y, p, labels=labels))
    codes = [outcomes.positive] if len(labels) == 2 else np.unique(y)
    areas = {"roc_auc": metrics.roc_auc_score, "pr_auc": metrics.average_precision_score}
    for name, area in areas.items():
        each = [area(y == code, p[:, code]) for code in codes] if len(set(y)) > 1 else np.nan
        expect(name, outcomes, np.mean(each))
    for k in range(1, len(labels)) if len(labels) > 2 else ():
        found = metrics.top_k_accuracy_score(y, p, k=k, labels=labels)
        expect(f"top{k}_error", outcomes, 1 - found)


@given(classified())
def test_calibration_error_and_curve(outcomes):
    from sklearn.calibration import calibration_curve

    confidence = outcomes.probabilities.max(axis=1)
    right = outcomes.probabilities.argmax(axis=1) == outcomes.target
    is_binary = len(outcomes.problem.classes) == 2
    if is_binary:
        confidence, right = outcomes.probabilities[:, 1], outcomes.target == 1
    observed, stated = calibration_curve(
        right, confidence, pos_label=True, n_bins=10, strategy="uniform"
    )
    sizes = np.histogram(-confidence, -np.linspace(0, 1, 11)[::-1])[0][::-1]
    expect("ece", outcomes, np.average(abs(observed - stated), weights=sizes[sizes > 0]))
    curve = curves(outcomes)[-1]
    if is_binary and outcomes.positive == 0:
        observed, stated = 1 - observed[::-1], 1 - stated[::-1]
    assert curve.x == pytest.approx(stated) and curve.lines["observed"] == pytest.approx(observed)


@given(regressed())
def test_regression_metrics(outcomes):
    pair = outcomes.target, outcomes.prediction
    expect("rmse", outcomes, metrics.root_mean_squared_error(*pair))
    expect("mae", outcomes, metrics.mean_absolute_error(*pair))
    expect("r2", outcomes, metrics.r2_score(*pair))


@given(classified())
def test_confusion_and_figures_per_class(outcomes):
    pair = outcomes.target, np.maximum(outcomes.prediction, -1)
    labels = list(range(len(outcomes.problem.classes)))
    assert (
        confusion(outcomes) == metrics.confusion_matrix(*pair, labels=[*labels, -1])[:-1].tolist()
    )
    expected = metrics.precision_recall_fscore_support(
        *pair, labels=labels, average=None, zero_division=np.nan
    )
    found = [[one.value for one in row.values()] for row in per_class(outcomes).values()]
    np.testing.assert_allclose(np.array(found, float).T, expected[:3], atol=1e-9)


@given(st.one_of(classified(), regressed()))
def test_influences_are_those_of_leaving_each_item_out(outcomes):
    names = {"macro_f1", "balanced_accuracy", "weighted_f1", "mcc", "kappa", "f1", "precision"}
    names |= {"log_loss", "brier", "rmse", "mae", "r2"}
    if outcomes.problem.classes and np.all(outcomes.support != 1):
        names |= {"roc_auc", "pr_auc"}
    for name in names & set(default_metrics(outcomes.problem)):
        scorer = SCORERS[name]
        if (value := scorer.value(outcomes)) is None:
            continue
        influence = scorer.function(outcomes).influence
        for item in range(min(len(outcomes), 8)):
            without = scorer.value(outcomes.take(np.arange(len(outcomes)) != item))
            if without is not None:
                assert influence[item] == pytest.approx(value - without, abs=1e-7), name


@given(st.one_of(classified(), regressed()), st.sampled_from([0.05, 0.001]))
def test_intervals_hold_the_value_stay_in_range_and_have_width(outcomes, alpha):
    for name in default_metrics(outcomes.problem):
        scorer = SCORERS[name]
        least, greatest = scorer.range(outcomes.problem)
        alone = scorer.estimate(outcomes, alpha)
        same = scorer.difference(outcomes, outcomes, alpha)
        if alone.low is None:
            assert alone.reason and same.reason
            continue
        assert least <= alone.low <= alone.value <= alone.high <= greatest, name
        assert alone.high - alone.low > 1e-6, name
        assert same.low < 0 < same.high and same.value == 0 and same.p == 1, name


def test_curves_enclose_the_areas():
    random = np.random.default_rng(0)
    target = random.integers(2, size=3000)
    scores = np.round(target + random.normal(size=3000), 1)
    problem = Problem(kind="classification", classes=["no", "yes"], positive="yes")
    outcomes = Outcomes(problem, target, target, decisions=np.column_stack([-scores, scores]))
    roc, precision = curves(outcomes)
    area = metrics.roc_auc_score(target, scores)
    expect("roc_auc", outcomes, area)
    expect("log_loss", outcomes, np.nan)
    assert np.trapezoid(roc.lines["yes"], roc.x) == pytest.approx(area, abs=0.002)
    average = metrics.average_precision_score(target, scores)
    assert np.mean(precision.lines["yes"]) == pytest.approx(average, abs=0.005)
