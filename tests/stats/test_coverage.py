"""A quick cut of `python -m benchmarks.coverage`, and exact coverage where it can be summed."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from scipy import stats

from benchmarks.coverage import advice, power, real, retrains, series, worlds
from benchmarks.coverage.grid import RESAMPLED
from benchmarks.coverage.trials import misses, simulate
from evalharness.core import Problem
from evalharness.scoring import SCORERS, Outcomes, default_metrics
from evalharness.stats import Jackknife, jackknifed, tango, wilson

ACCURACIES = np.linspace(0.6, 0.99, 157)


def jackknifed_share(hits, n):
    found = jackknifed(Jackknife.of_mean(1.0 * (np.arange(n) < hits), (0, 1)), bounds=(0, 1))
    return found.low, found.high


@pytest.mark.parametrize("interval", [wilson, jackknifed_share])
@pytest.mark.parametrize("n", [15, 30, 55, 100, 300, 1000])
def test_exact_coverage_of_a_proportion(interval, n):
    low, high = np.array([interval(hits, n) for hits in range(n + 1)]).T[:, :, None]
    chance = stats.binom.pmf(np.arange(n + 1)[:, None], n, ACCURACIES)
    coverage = (chance * ((low <= ACCURACIES) & (high >= ACCURACIES))).sum(axis=0)
    assert coverage.mean() >= 0.94 and coverage.min() >= 0.90
    assert (chance * (low > ACCURACIES)).sum(axis=0).max() <= 0.05


@pytest.mark.parametrize("n", [30, 100, 200])
def test_exactly_how_often_a_model_two_points_worse_passes_that_margin(n):
    counts = [(gains, losses) for gains in range(45) for losses in range(min(45, n - gains + 1))]
    passing = [(*pair, n - sum(pair)) for pair in counts if tango(*pair, n)[0] > -0.02]
    for gain in 1e-9, 0.005, 0.02, 0.1:
        shares = [gain, gain + 0.02, 0.98 - 2 * gain]
        assert 0 < stats.multinomial.pmf(passing, n, shares).sum() <= 0.05


def test_targets_are_met_on_a_small_grid():
    cells = []
    for world, n in (
        (worlds.classification(0.9, 2, 9, "none"), 30),
        (worlds.classification(0.99, 2, 1, "copies"), 300),
        (worlds.classification(0.6, 10, 9, "clusters"), 200),
        (worlds.regression("log-normal", "none"), 100),
        (worlds.score("rare harm", "copies"), 100),
    ):
        scorers = [SCORERS[name] for name in default_metrics(world.candidate.problem)]
        cells += simulate(world, scorers, [n], batch=200)
    assert len({cell.scorer.name for cell in cells if cell.firm}) == 20
    assert misses(cells) == []


def test_rare_errors_that_gather_in_a_few_subjects_seldom_pass_at_the_margin():
    world = worlds.confidence("hard", 0.97, 2, 1, "subjects")
    (cell,) = simulate(world, [SCORERS["brier"]], [1000], batch=1500, most=1500, kinds=[False])
    assert cell.firm and misses([cell]) == []


@pytest.mark.slow
def test_a_difference_that_three_subjects_hold_seldom_passes_at_the_margin(monkeypatch):
    monkeypatch.setattr(worlds, "SEED", 4)  # many samples lack all three
    world, scorers = worlds.classification(0.99, 2, 9, "subjects"), [SCORERS["balanced_accuracy"]]
    assert misses(simulate(world, scorers, [10_000], batch=500, kinds=[True])) == []


def test_the_simulation_catches_intervals_that_ignore_groups():
    world = worlds.classification(0.8, 2, 1, "subjects")
    blind = replace(world, grouping="none")
    assert misses(simulate(blind, [SCORERS["accuracy"]], [500]))


@pytest.mark.parametrize(
    ("make", "metric"), [(series.drifting_errors, "mae"), (series.drifting_labels, "sensitivity")]
)
@pytest.mark.slow
def test_errors_that_run_on_in_time_are_allowed_for(make, metric):
    world, scorers = make(0.9), [SCORERS[metric]]
    assert misses(simulate(world, scorers, [1000], batch=1000)) == []
    blind = simulate(replace(world, grouping="none"), scorers, [1000], most=100)
    assert max(cell.coverage() for cell in blind) < 0.9


def test_the_bootstrap_allows_for_time_too():
    world = series.drifting_errors(0.9)
    truth = RESAMPLED.value(world.candidate)
    found = [RESAMPLED.estimate(one) for one, _ in islice(world.samples(500), 40)]
    assert sum(one.low <= truth <= one.high for one in found) >= 35


def test_the_bias_of_many_small_classes_is_allowed_for():
    random, classes, covered = np.random.default_rng(0), 500, 0
    problem = Problem(kind="classification", classes=[str(code) for code in range(classes)])
    for _ in range(200):
        target, offset = random.integers(classes, size=5000), random.integers(1, classes, 5000)
        prediction = np.where(random.random(5000) < 0.7, target, (target + offset) % classes)
        found = SCORERS["macro_f1"].estimate(Outcomes(problem, target, prediction))
        covered += found.low <= 0.7 <= found.high
    assert covered >= 180


def test_a_mean_over_many_classes_of_one_item_is_marked():
    world = retrains.many_classes(200, 1.0)
    for n, is_marked in (300, True), (5000, False):
        assert SCORERS["macro_f1"].difference(*next(world.samples(n))).approximate == is_marked


@pytest.mark.parametrize("metric", ["macro_f1", "balanced_accuracy"])
def test_a_sample_that_lacks_the_classes_a_model_forgot_seldom_passes_it(metric):
    world = retrains.forgetful(retrains.many_classes(20, 1.5), kept=15)
    assert power.trial(world, 100, metric, power.gate, 300)[1] <= 0.05


def test_a_class_that_is_absent_beside_large_ones_leaves_the_interval_firm():
    problem, target = Problem(kind="classification", classes=list("abc")), np.arange(100) % 2
    assert not SCORERS["macro_f1"].estimate(Outcomes(problem, target, target)).approximate


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_a_whole_group_is_not_taken_to_hold_the_wildest_error(metric):
    world, scorer = worlds.regression("t with 5 degrees", "clusters"), SCORERS[metric]
    found = [scorer.estimate(one) for one, _ in islice(world.samples(3000), 200)]
    values, low, high = np.transpose([(one.value, one.low, one.high) for one in found])
    truth, (least, most) = scorer.value(world.candidate), np.quantile(values, [0.025, 0.975])
    assert np.mean((low <= truth) & (truth <= high)) >= 0.95
    assert np.median(high - low) < 3 * (most - least)


@pytest.mark.parametrize("metric", ["rmse", "mae"])
def test_a_retrain_that_ruins_a_few_whole_groups_seldom_passes(metric):
    world = retrains.ruined(retrains.refitted_regression(0.98, "clusters"), 0.01, "wrong")
    assert power.trial(world, 1000, metric, power.gate, 200)[1] <= 0.05


@pytest.mark.slow
def test_a_wild_error_of_one_model_that_most_samples_lack_is_allowed_for(monkeypatch):
    monkeypatch.setattr(worlds, "SEED", 1)  # one item holds a tenth of the squared error
    world, scorers = worlds.regression("t with 3 degrees", "none"), [SCORERS["r2"], SCORERS["rmse"]]
    assert misses(simulate(world, scorers, [1000], batch=500, kinds=[True])) == []


@pytest.mark.slow
@pytest.mark.parametrize(("table", "seed"), [("wine", 2), ("randhie", 3)])
def test_one_wild_row_of_a_real_table_is_allowed_for(table, seed, shared, monkeypatch):
    monkeypatch.setattr(worlds, "SEED", seed)  # which leaves that row out of the training rows
    world, scorers = real.regression.__wrapped__(table), [SCORERS["r2"], SCORERS["rmse"]]
    squares = [(one.prediction - one.target) ** 2 for one in (world.candidate, world.baseline)]
    assert np.abs(stats.zscore(squares[0] - squares[1])).max() > 20
    assert misses(simulate(world, scorers, [1000], batch=1000, kinds=[True])) == []


@pytest.mark.slow
def test_r2_allows_for_a_target_that_wanders_further_than_one_period_shows():
    world = series.tracked(20_000)
    assert misses(simulate(world, [SCORERS["r2"]], [200], batch=500, kinds=[False])) == []


def test_rows_that_both_models_rule_out_may_be_shuffled_at_little_cost():
    random, target = np.random.default_rng(0), (np.arange(1500) < 55).astype(int)
    chances = np.where(target, random.uniform(0.5, 1, 1500), random.uniform(0, 0.7, 1500))
    shuffled, low = chances.copy(), np.flatnonzero(chances < 0.2)[:100]
    shuffled[low] = random.permutation(chances[low])
    pair = (retrains.binary(target, one, 0.05) for one in (shuffled, chances))
    assert SCORERS["roc_auc"].difference(*pair).low > -0.005


def test_spoilt_groups_add_to_rmse_as_squares():
    random, problem = np.random.default_rng(0), Problem(kind="regression")
    target, *errors = random.normal(size=(3, 40)).repeat(5, axis=1) * [[3], [1], [1]]
    groups, errors = np.arange(200) // 5, [errors[0], errors[0] + errors[1] / 10]
    pair = [Outcomes(problem, target, target + one, groups=groups) for one in errors]
    four_spoilt = np.append(errors[0], np.full(20, 3 * target.std()))
    rise = np.sqrt(np.mean(four_spoilt**2)) - np.sqrt(np.mean(errors[0] ** 2))
    assert rise / 2 < SCORERS["rmse"].difference(*pair).high < rise


def test_a_model_that_rules_classes_out_may_yet_rule_out_a_target():
    chances = np.tile([0.9, 0.1, 0], (1000, 1))
    problem, target = Problem(kind="classification", classes=list("abc")), np.zeros(1000, int)
    found = SCORERS["log_loss"].estimate(Outcomes(problem, target, target, chances))
    missed_one_time_in_twenty = 1 - 0.05 ** (1 / 1000)
    assert found.high > found.value - missed_one_time_in_twenty * np.log(np.finfo(float).eps)


def test_a_model_and_its_retrain_are_not_worse_in_auc_with_few_positives(shared):
    world = real.retrain("Default", "logistic")
    for candidate, baseline in islice(world.samples(1500), 5):
        for other in candidate, baseline:
            assert -0.01 < SCORERS["roc_auc"].difference(candidate, other).low < 0


@pytest.mark.parametrize("how", ["wrong", "blank"])
def test_a_retrain_that_ruins_a_few_items_fools_delong_and_not_the_gate(how):
    world = retrains.ruined(retrains.rare_positives(0.015, 0.995), 0.02, how)
    assert power.trial(world, 2000, "roc_auc", power.gate, 100)[1] <= 0.05
    assert power.trial(world, 2000, "roc_auc", power.delong, 100)[1] > 0.15


def test_a_retrain_needs_not_many_more_items_than_by_delong():
    world = retrains.rare_positives(0.015, 0.98)
    tests = power.gate, power.delong
    ours, theirs = (power.trial(world, 2000, "roc_auc", test, 300)[0] for test in tests)
    assert (ours / theirs) ** 2 <= power.MEAN_COST


def test_rmse_with_rare_huge_counts_needs_not_many_more_items_than_by_bca(monkeypatch):
    monkeypatch.setattr(worlds, "SEED", 4)
    world = real.regression.__wrapped__("randhie")
    ours, theirs = (
        power.trial(world, 1000, "rmse", one, 200)[0] for one in (power.gate, power.bca)
    )
    assert (ours / theirs) ** 2 <= power.COST


def test_errors_in_a_few_large_sets_of_copies_are_allowed_for(monkeypatch):
    monkeypatch.setattr(worlds, "SEED", 6)
    world, scorer = worlds.classification(0.99, 10, 9, "copies"), SCORERS["balanced_accuracy"]
    (cell,) = simulate(world, [scorer], [10_000], batch=1000, most=1000, kinds=[False])
    assert cell.false_pass() <= 0.05


@pytest.mark.parametrize(
    ("world", "metric", "room", "pilot"),
    [
        (lambda: worlds.classification(0.9, 2, 9, "clusters"), "accuracy", 0.02, 500),
        (lambda: worlds.regression("log-normal", "none"), "rmse", 0.15, 300),
    ],
)
def test_the_advice_is_right_to_within_its_factor(world, metric, room, pilot):
    _, (fewer, _, more) = advice.checked(world(), metric, room, pilot, samples=1000)
    assert fewer < 0.8 < more
