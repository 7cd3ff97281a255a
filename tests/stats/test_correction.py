"""Corrected means and a judge's agreement, against outside references."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, recall_score
from statsmodels.stats.proportion import proportion_confint

from evalharness.stats.agreement import against_people
from evalharness.stats.correction import corrected_difference, corrected_mean


def sample(seed, labels=60, items=500, rate=0.4, noise=0.2):
    random = np.random.default_rng(seed)
    truth = 1.0 * (random.random(items) < rate)
    judged = np.where(random.random(items) < noise, 0, truth)
    return judged, np.where(np.arange(items) < labels, truth, np.nan)


PPI_PYTHON = {
    0: [0.297744952561, 0.383718574399, 0.395536124058, 0.4432384839],
    0.3: [0.297908539707, 0.366827948633, 0.351639402652, 0.435208081577],
}
"""What ppi-python 0.2.3's `ppi_mean_pointestimate` gave. It is not installed, as it needs numba."""


@pytest.mark.parametrize("blur", PPI_PYTHON)
def test_the_value_is_that_of_ppi_python(blur):
    for seed, expected in enumerate(PPI_PYTHON[blur]):
        judged, human = sample(seed)
        judged += blur * np.random.default_rng(seed).normal(size=500)
        assert corrected_mean(judged, human).value == pytest.approx(expected, abs=1e-11)


def test_a_judge_that_says_nothing_leaves_wilsons_interval():
    _, human = sample(0)
    found = corrected_mean(np.zeros(500), human)
    assert (found.low, found.high) == pytest.approx(
        proportion_confint(np.nansum(human), 60, method="wilson")
    )


@given(st.integers(0, 999), st.integers(1, 200), st.floats(0, 1), st.floats(0, 1))
def test_turning_the_scale_turns_the_figures(seed, labels, rate, noise):
    judged, human = sample(seed, labels, 200, rate, noise)
    found, turned = corrected_mean(judged, human), corrected_mean(1 - judged, 1 - human)
    assert 0 <= found.low <= found.value <= found.high <= 1
    assert (found.low, found.high) == pytest.approx((1 - turned.high, 1 - turned.low), abs=1e-6)
    same = corrected_difference((judged, judged), (human, human))
    assert same.low < same.value == 0 < same.high


@pytest.mark.slow
def test_each_models_bias_is_its_own():
    """Two equal models, one of which the judge flatters."""
    held = 0
    for seed in range(300):
        first, second = sample(seed, noise=0.5), sample(seed + 1000, noise=0.05)
        found = corrected_difference(*zip(first, second, strict=True))
        held += found.low <= 0 <= found.high
    assert held / 300 >= 0.93


def test_agreement_is_scikit_learns():
    judged, human = (one[:60] for one in sample(3))
    found = against_people(judged, human)
    assert found.agreement.value == accuracy_score(human, judged)
    assert found.sensitivity.value == recall_score(human, judged)
    assert found.specificity.value == recall_score(human, judged, pos_label=0)
    assert found.bias.value == pytest.approx(judged.mean() - human.mean())
