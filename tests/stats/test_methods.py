import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats
from statsmodels.stats.contingency_tables import mcnemar as reference_mcnemar
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from evalharness.core import Difference, InputError
from evalharness.stats import (
    HALF,
    Jackknife,
    Ranking,
    extrapolated,
    friedman,
    holm,
    items_needed,
    jackknifed,
    mcnemar,
    paired_jackknifed,
    smallest_detectable,
    tango,
    wilson,
)
from tests.stats.reference import wilson_or_exact

COUNTS = st.integers(0, 300)
ALPHAS = st.sampled_from([0.05, 0.001])


@given(COUNTS, COUNTS, ALPHAS)
def test_wilson_is_plain_unless_the_exact_one_sided_bound_is_further(hits, misses, alpha):
    n = max(hits + misses, 11)
    assert wilson(hits, n, alpha) == pytest.approx(wilson_or_exact(hits, n, alpha))


@pytest.mark.parametrize("n", [3, 4, 6, 9, 11, 30, 200, 5000])
def test_no_floor_on_a_rare_rate_is_passed_by_luck_over_one_time_in_twenty(n):
    counts = np.arange(1, min(n, 40) + 1)
    for lows in [wilson(k, n)[0] for k in counts], [max(tango(k, 0, n)[0], 0) for k in counts]:
        assert stats.binom.sf(counts - 1, n, lows).max() <= 0.05 + 1e-9


def test_on_ten_items_only_a_low_floor_is_passed_more_often():
    counts = np.arange(1, 11)
    lows = np.array([wilson(k, 10)[0] for k in counts])
    passes = stats.binom.sf(counts - 1, 10, lows)
    assert passes.max() < 0.085 and (passes[lows >= 0.4] <= 0.05 + 1e-9).all()


@given(COUNTS, COUNTS)
def test_mcnemar(gains, losses):
    expected = reference_mcnemar([[0, gains], [losses, 0]], exact=True).pvalue
    assert mcnemar(gains, losses) == pytest.approx(expected)


@given(st.integers(1, 50), st.integers(1, 50), st.integers(1, 300), ALPHAS)
def test_tangos_ends_are_where_the_score_test_rejects(gains, losses, ties, alpha):
    n = gains + losses + ties
    for delta in tango(gains, losses, n, alpha):
        fit = optimize.minimize_scalar(
            lambda q, d=delta: -np.log([q + d, q, 1 - 2 * q - d]) @ [gains, losses, ties],
            bounds=(max(0, -delta), (1 - delta) / 2),
            options={"xatol": 1e-12},
        )
        score = (gains - losses - n * delta) / np.sqrt(n * (2 * fit.x + delta * (1 - delta)))
        assert abs(score) == pytest.approx(stats.norm.isf(alpha / 2), rel=1e-5)


@pytest.mark.parametrize("alpha", [0.05, 0.003])
@pytest.mark.parametrize("count", [0, 1, 2, 3, 5, 10, 40])
def test_a_rare_event_is_bounded_as_by_clopper_and_pearson(count, alpha):
    found = jackknifed(Jackknife.of_mean(1.0 * (np.arange(5000) < count), (0, 1)), alpha=alpha)
    one_sided, two_sided = (proportion_confint(count, 5000, a, "beta") for a in (2 * alpha, alpha))
    assert one_sided[1] <= found.high <= 1.1 * two_sided[1]
    assert found.low <= one_sided[0]


def test_a_pareto_tail_is_extrapolated_to_its_quantile():
    sizes = stats.pareto.ppf((np.arange(250_000) + 0.5) / 250_000, 3)
    assert extrapolated(sizes, samples=4) == pytest.approx(stats.pareto.isf(1e-6, 3), rel=0.05)
    assert extrapolated(np.zeros(9), samples=4) == 0


def test_a_large_paired_mean_is_close_to_the_t_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 20_000))
    found = paired_jackknifed(Jackknife.of_mean(first), Jackknife.of_mean(second))
    low, high = stats.ttest_rel(first, second).confidence_interval()
    assert [found.low, found.high] == pytest.approx([low, high], abs=0.01 * (high - low))


def test_delong_matches_the_pairwise_definition():
    random = np.random.default_rng(0)
    positive = random.random(3000) < 0.4
    scores = np.round(positive * np.array([[1], [0.8]]) + random.normal(size=(2, 3000)), 1)
    wins = [np.sign(one[positive, None] - one[~positive]) / 2 for one in scores]
    gap = wins[0] - wins[1]
    error = np.hypot(stats.sem(gap.mean(axis=0)), stats.sem(gap.mean(axis=1)))
    found = paired_jackknifed(*(Ranking(positive, one).roc_auc() for one in scores), bounds=(0, 1))
    assert found.value == pytest.approx(gap.mean())
    assert found.high - found.low == pytest.approx(2 * 1.96 * error, rel=0.025)


def test_a_stratified_jackknife_has_delongs_variance_however_few_the_positives():
    positive, scores = np.arange(60) < 5, np.random.default_rng(0).normal(size=60)
    wins = scores[positive, None] > scores[~positive]
    error = np.hypot(stats.sem(wins.mean(axis=0)), stats.sem(wins.mean(axis=1)))
    found = Ranking(positive, scores).roc_auc().stratified(np.where(positive, 5, 55))
    assert np.linalg.norm(found.influence) == pytest.approx(error)


@given(st.lists(st.floats(0, 1), min_size=1, max_size=12))
def test_holm(p_values):
    expected = multipletests(p_values, method="holm")[1]
    assert holm([None, *p_values]) == pytest.approx([None, *expected])


@given(st.integers(0, 10**6), st.integers(3, 6), st.integers(3, 12))
def test_friedman(seed, models, sets):
    table = np.random.default_rng(seed).integers(0, 6, (models, sets))
    scores = {f"m{index}": row for index, row in enumerate(table.tolist())}
    found, expected = friedman(scores), stats.friedmanchisquare(*table)
    assert [found.statistic, found.p] == pytest.approx(list(expected), abs=1e-9)
    ranks = stats.rankdata(-table, axis=0).mean(axis=1)
    assert [found.mean_ranks[name] for name in scores] == pytest.approx(ranks)
    against = friedman(scores, higher_is_better=False, baseline="m0").pairs
    z = (ranks[0] - ranks[1:]) / np.sqrt(models * (models + 1) / (6 * sets))
    adjusted = multipletests(2 * stats.norm.sf(abs(z)), method="holm")[1]
    assert [pair.p_adjusted for pair in against] == pytest.approx(adjusted)


def test_holm_and_friedman_by_hand():
    assert holm([0.04, None, 0.01, 0.03]) == pytest.approx([0.06, None, 0.03, 0.06])
    assert (holm([None]), holm([0.2])) == ([None], [0.2])
    # Four wins, a loss and a tie: the sign test's (4 - 1)² / 5.
    two = friedman({"a": [2, 2, 2, 2, 0, 1], "b": [1] * 6})
    assert (two.statistic, two.p) == pytest.approx((1.8, 0.179712), abs=1e-6)


def test_friedman_on_ties_and_gaps():
    assert friedman({"a": [1, 2], "b": [1, 2]}).p == 1
    for scores in {"a": [1, 2]}, {"a": [1, 2], "b": [1]}, {"a": [1, 2], "b": [1, None]}:
        with pytest.raises(InputError):
            friedman(scores)


def power(n, gap, disagreement):
    """How often Tango's interval lies above 0, by simulation."""
    shares = [(disagreement + gap) / 2, (disagreement - gap) / 2, 1 - disagreement]
    samples = np.random.default_rng(0).multinomial(n, shares, 1000).tolist()
    return np.mean([tango(gains, losses, n)[0] > 0 for gains, losses, _ in samples])


def test_the_smallest_detectable_difference_is_found_four_times_in_five():
    assert power(500, smallest_detectable(500, 0.2), 0.2) == pytest.approx(0.8, abs=0.04)
    assert smallest_detectable(2) == 1


def test_the_items_needed_would_decide_four_times_in_five():
    low, high = tango(24, 16, 200)
    found = Difference(value=0.04, low=low, high=high, n=200)
    assert power(items_needed(found), 0.04, 0.2) == pytest.approx(0.8, abs=0.06)
    assert items_needed(found, margin=-0.02) < items_needed(found)
    assert items_needed(found, margin=-0.5) == 200
    assert items_needed(found, margin=0.04) is None


def test_a_long_tail_is_measured_as_paretos_and_asks_for_more_items():
    random = np.random.default_rng(0)
    found = jackknifed(Jackknife.of_mean(stats.pareto.rvs(1.6, size=10**5, random_state=random)))
    assert found.tail == pytest.approx(1 / 1.6, abs=0.08)
    margin, light = (found.value + found.high) / 2, found.model_copy(update={"tail": None})
    assert items_needed(found, margin) > 1.5 * items_needed(light, margin)
    assert jackknifed(Jackknife.of_mean(random.normal(size=1000))).tail is None


def test_models_that_differ_on_a_few_items_have_no_long_tail():
    values = np.random.default_rng(0).normal(size=500)
    changed = np.concatenate([values[:10] + np.geomspace(0.01, 3, 10), values[10:]])
    assert paired_jackknifed(Jackknife.of_mean(changed), Jackknife.of_mean(values)).tail is None


def test_one_item_gained_is_taken_for_disagreement_that_could_go_either_way():
    ends = (tango(1, 0, 500, alpha) for alpha in (0.05, HALF))
    found, half = (Difference(value=0.002, low=low, high=high, n=500) for low, high in ends)
    needed = items_needed(found, -0.002, half=half, truth=0)
    by_formula = (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2 * 0.002 / 0.002**2
    assert 1 <= needed / by_formula <= 1.5
