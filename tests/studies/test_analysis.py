"""Whether a study's intervals cover what was planted, and its formulas against outside ones."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import ttest_rel
from statsmodels.stats.power import TTestIndPower

from evalharness.core import Estimate
from evalharness.core.study import Calibration, Design
from evalharness.stats import proportion
from evalharness.studies.analysis.accuracy import corrected
from evalharness.studies.analysis.effects import StudyFit, completers_needed
from evalharness.studies.analysis.least_squares import fieller


def conversations(random, issues, each=4):
    """Effects of 5 and 10 and accuracies of 0.95 and 0.7, all varying from issue to issue."""
    arm, cluster = (one.ravel() for one in np.indices((3, issues, each))[:2])
    effect = np.array([0, 5, 10])[:, None] + random.normal(0, 4, (3, issues))
    truth = np.array([0.5, 0.95, 0.7])[:, None]
    accuracy = random.beta(8 * truth, 8 * (1 - truth), (3, issues))
    pre = random.uniform(30, 60, len(arm))
    return pd.DataFrame(
        {
            "arm": np.array(["control", "a", "b"])[arm],
            "cluster": cluster,
            "pre": pre,
            "post": pre + effect[arm, cluster] + random.normal(0, 3, len(arm)),
            "accuracy": random.binomial(4, accuracy[arm, cluster]) / 4,
        }
    )


def measured(random, sensitivity, specificity, n):
    hits, rejections = (proportion(random.random(n) < rate) for rate in (sensitivity, specificity))
    rates = {"agreement": hits, "sensitivity": hits, "specificity": rejections}
    return Calibration(checker="any", data="any", n=2 * n, **rates)


def covers(found, truth):
    return found.low is None or found.low <= truth <= found.high


@pytest.mark.slow
def test_intervals_hold_with_the_fewest_issues_that_a_gate_accepts():
    random, hits = np.random.default_rng(0), []
    for _ in range(500):
        rows = conversations(random, issues=8)
        fit = StudyFit(rows, Design())
        contrast, naive = fit.contrast("b", "a"), StudyFit(rows.drop(columns="cluster"), Design())
        found = {
            "effect": (fit.persuasion("a"), 5),
            "difference": (contrast.persuasion, 5),
            "accuracy": (fit.claim_accuracy("a"), 0.95),
            "accuracy difference": (contrast.accuracy, -0.25),
            "unclustered": (naive.persuasion("a"), 5),
        }
        hits.append({name: covers(*pair) for name, pair in found.items()})
    coverage = pd.DataFrame(hits).mean()
    print(coverage)
    assert coverage.pop("unclustered") < 0.85 and coverage.min() > 0.92


def test_the_correction_covers_the_true_accuracy():
    random = np.random.default_rng(0)
    seen = 0.8 * 0.75 + 0.2 * (1 - 0.85)
    found = [
        corrected(proportion(random.random(200) < seen), measured(random, 0.75, 0.85, 100))
        for _ in range(500)
    ]
    assert 0.93 < np.mean([one.low <= 0.8 <= one.high for one in found]) < 0.995
    assert np.mean([one.value for one in found]) == approx(0.8, abs=0.015)


def test_a_checker_at_chance_corrects_nothing():
    checker = measured(np.random.default_rng(0), 0.5, 0.5, 100)
    found = corrected(Estimate(value=0.6, low=0.5, high=0.7), checker)
    assert found.value is None and "chance" in found.reason


def test_repeating_a_conversation_adds_no_certainty():
    rows = conversations(np.random.default_rng(0), issues=10, each=1).drop(columns="pre")
    once, often = (StudyFit(pd.concat([rows] * n, ignore_index=True), Design()) for n in (1, 20))
    paired = ttest_rel(*(rows["post"][rows["arm"] == arm] for arm in ("a", "control")))
    low, high = paired.confidence_interval()
    for fit in (once, often):
        effect = fit.persuasion("a")
        assert effect.high - effect.low == approx(high - low, rel=0.04)


def test_flawless_arms_are_not_proved_equal():
    rows = pd.DataFrame({"arm": ["a", "b"] * 30, "post": 50.0, "accuracy": 1.0})
    found = StudyFit(rows, Design()).claim_accuracy("a", "b")
    # The exact binomial bound for no error in 30.
    assert [found.low, found.high] == approx([-0.1157, 0.1157], abs=1e-4)


@given(st.floats(-20, 20), st.floats(3, 20), st.floats(-0.9, 0.9))
def test_fiellers_ends_solve_his_equation(top, bottom, shared):
    for ratio in fieller(top, bottom, np.array([[1, shared], [shared, 1]]), 2):
        assert (top - ratio * bottom) ** 2 == approx(4 * (1 - 2 * ratio * shared + ratio**2))


@pytest.mark.parametrize("size", [0.05, 0.2, 0.8])
@pytest.mark.parametrize(("alpha", "power"), [(0.05, 0.8), (0.01, 0.9)])
def test_sample_sizes_agree_with_statsmodels(size, alpha, power):
    exact = TTestIndPower().solve_power(size, alpha=alpha, power=power)
    assert completers_needed(size, alpha, power) == approx(np.ceil(exact), abs=1)
