"""The schedule alone. `benchmarks/stopping.py` has the same figures from many more draws."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

from benchmarks import stopping
from evalharness.data.stages import Course, asking_order, stage_ends
from evalharness.stats.spending import spent, stage_alphas


def test_limits_are_those_of_the_normal_law():
    sizes, shares = np.array([100, 141, 600, 650]), (0.2, 0.3, 0.7, 1.0)
    limits = norm.isf(np.array(stage_alphas(tuple(sizes), shares, 0.05)) / 2)
    alike = np.sqrt(np.minimum.outer(sizes, sizes) / np.maximum.outer(sizes, sizes))
    for k in range(2, 5):
        law = multivariate_normal(cov=alike[:k, :k], seed=0)
        inside = law.cdf(limits[:k], lower_limit=-limits[:k])
        assert 1 - inside == pytest.approx(0.05 * shares[k - 1], abs=1e-4)


def test_more_items_change_no_earlier_stage():
    groups = np.arange(5000, dtype=np.uint64)
    first = Course(groups[:1500], [1500], True, 20_000, 0.05)
    later = Course(groups, [1500, 3500], True, 20_000, 0.05)
    count = len(first.ends)
    assert (later.ends[:count], later.alphas[:count]) == (first.ends, first.alphas)
    assert spent(5000, 20_000) < spent(20_000, 20_000) == 1


def test_an_item_keeps_its_place_whatever_else_is_there():
    keys = np.random.default_rng(0).integers(0, 2**63, 1000).astype(np.uint64)
    every, some = keys[asking_order(keys, keys)], keys[::-3]
    assert list(some[asking_order(some, some)]) == [key for key in every if key in some]


def test_no_stage_divides_a_group_or_goes_far_past_max_items():
    ends = stage_ends(np.arange(1400, dtype=np.uint64) // np.uint64(7), [1400], True, 1000)
    assert not any(end % 7 for end in ends)
    assert ends == sorted(set(ends))
    assert ends[-1] == 1001


@pytest.mark.parametrize(
    "plan", [{}, {"batches": [300, 200, 1500], "most": 2000, "stop_early": False}]
)
def test_a_model_at_its_margin_seldom_passes(plan):
    assert stopping.false_passes([0.05, 0.2, 0.4], 600, 2000, **plan) <= 0.04


@pytest.mark.slow
def test_extensions_sized_to_pass_gain_nothing():
    assert stopping.chosen_extensions(4000) <= 0.03


@pytest.mark.slow
def test_real_models_need_a_tenth_of_the_items(shared):
    table, right = stopping.read(shared / "results/mmlu_pro/answers.csv.gz")
    found = stopping.summary(stopping.savings(table, right, orders=4))
    assert found["fewer in total"] >= 10
    assert found["median pair"] >= 50
    assert found["same verdict"] >= 0.97


def test_the_rows_advised_for_an_extension_are_right_within_half_as_many_again():
    _, (fewer, _, more) = stopping.advised(200)
    assert fewer < 0.8 < more
