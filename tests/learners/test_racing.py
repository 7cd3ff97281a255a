"""Races between scripted learners, of which it is known how good each is on so many rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import BaggingRegressor
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold

from evalharness.learners import Learner, Search, Workload, tune
from evalharness.learners.racing import Race, sampled_rows
from evalharness.runner.operating import outcomes_on
from evalharness.scoring import SCORERS
from tests.learners.tables import BINARY, REGRESSION

ROWS = 5000
NOISE = np.random.default_rng(0).normal(size=(ROWS, 4))
WORKLOAD = Workload(pd.DataFrame(NOISE, columns=list("abcd")), np.zeros(ROWS), None, REGRESSION)
HOLDOUT = [(np.arange(4000), np.arange(4000, ROWS))]
FOLDS = list(KFold(5).split(NOISE))


class Scripted(RegressorMixin, BaseEstimator):
    """Its errors are a column of noise, scaled by `error` and more so with fewer rows."""

    def __init__(self, error=1.0, column="a", hunger=0.0, most_rows=ROWS):
        self.error, self.column, self.hunger, self.most_rows = error, column, hunger, most_rows

    def fit(self, X, y):
        if len(X) > self.most_rows:
            raise MemoryError("too many rows")
        self.scale_ = self.error + self.hunger / len(X) ** 0.5
        return self

    def predict(self, X):
        return X[self.column].to_numpy() * self.scale_


def costly(name, grid=None, search=None, **settings):
    def cost(shape, params):
        return shape.rows**2 / 1e6

    return Learner(name, Scripted(**settings), grid or {}, "raw", search, cost)


class InProcess:
    """An executor that notes each fit, and finishes its jobs in either order."""

    def __init__(self, step=1):
        self.fits, self.step = [], step

    def map(self, function, workload, jobs):
        for place, job in list(enumerate(jobs))[:: self.step]:
            self.fits += [(job.learner.name, len(job.fold.train))] * len(job.candidates)
            yield place, function(workload, job)


def raced(learners, folds=HOLDOUT, kept=(), executor=None, groups=None, **options):
    def outcomes(output, count=None):
        rows = np.concatenate([scored for _, scored in folds[:count]])
        return replace(outcomes_on(WORKLOAD, rows, output), groups=groups)

    def judge(output):
        return -SCORERS["mae"].value(outcomes(output))

    race = Race(SCORERS["mae"], -1, outcomes, {one.name for one in learners}, kept)
    options = {"executor": executor or InProcess(), "race": race} | options
    return {one.learner.name: one for one in tune(learners, WORKLOAD, folds, judge, **options)}


def dropped(tuned):
    return [bool(one.dropped) for one in tuned.candidates]


def test_a_learner_far_behind_is_never_fitted_in_full_and_the_evidence_is_a_paired_test():
    executor = InProcess()
    found = raced([costly("good"), costly("bad", error=2, column="b")], executor=executor)
    assert found["bad"].is_dropped
    assert [rows for name, rows in executor.fits if name == "bad"] == [1000, 250]
    good, bad = np.abs(NOISE[4000:, 0]), 2 * np.abs(NOISE[4000:, 1])
    drop, expected = found["bad"].candidates[0].dropped, stats.ttest_rel(bad, good)
    assert (drop.rival, drop.rows, drop.behind.n) == ("good", 1000, 1000)
    assert drop.score == pytest.approx(bad.mean())
    interval = tuple(expected.confidence_interval(0.9))
    assert (drop.behind.low, drop.behind.high) == pytest.approx(interval, abs=0.02)
    assert found["good"].candidates[0].score == pytest.approx(-mean_absolute_error(good, 0 * good))


def test_a_slow_starter_is_given_the_rows_that_it_needs_to_win():
    found = raced([costly("quick"), costly("hungry", error=0.3, hunger=35)])
    assert found["hungry"].candidates[0].score > (found["quick"].candidates[0].score or -1)


@pytest.mark.parametrize("folds", [HOLDOUT, FOLDS])
def test_equals_all_finish_with_the_scores_of_the_exact_search(folds):
    # By chance, a paired test does tell column b from c on the last thousand rows.
    learners = [costly("one", {"column": ["a", "d"]}), costly("other", column="c")]
    found, exact = raced(learners, folds), raced(learners, folds, race=None)
    assert all(found[name].candidates == exact[name].candidates for name in exact)


def test_later_folds_settle_what_one_could_not():
    found = raced([costly("good"), costly("close", error=1.07, column="b")], FOLDS)
    assert 1 < found["close"].candidates[0].dropped.folds < 5


def test_a_kept_learner_loses_settings_only_to_its_own_best():
    found = raced([costly("good"), costly("kept", {"error": [5, 3, 4]})], kept={"kept"})["kept"]
    assert (dropped(found), found.best, len(found.output.prediction)) == (
        [True, False, True],
        1,
        1000,
    )
    assert found.candidates[0].dropped.rival == "kept"


def test_a_learner_that_may_yet_win_keeps_its_best_and_loses_what_trails_the_leader():
    grid = [
        {"error": [1.32], "column": ["c"]},
        {"error": [1.3], "column": ["b"]},
        {"error": [0], "hunger": [63]},
    ]
    found = raced([costly("good"), costly("mixed", grid)])["mixed"]
    assert (dropped(found), found.best) == ([False, True, False], 2)
    assert found.candidates[1].dropped.rival == "good"


class Noisy(RegressorMixin, BaseEstimator):
    """Errors of its own beside a shared one, so that an average of many has only the shared."""

    def __init__(self, shared=1.0, own=0.0, random_state=None):
        self.shared, self.own, self.random_state = shared, own, random_state

    def fit(self, X, y):
        self.rows_ = len(X)
        return self

    def predict(self, X):
        own = np.random.default_rng(self.random_state).normal(size=len(X))
        return self.shared * X[:, 0] + self.own * own


def bagged(**settings):
    ensemble = BaggingRegressor(Noisy(**settings))
    return replace(costly("bag"), estimator=ensemble, grid={"n_estimators": [20, 200]})


def test_an_ensemble_is_judged_by_a_few_members_on_all_the_rows(tmp_path):
    learners = [costly("good"), bagged(shared=2, own=1)]
    drops = [one.dropped for one in raced(learners, cache=tmp_path)["bag"].candidates]
    for drop, members in zip(drops, (20, 25), strict=True):
        few = BaggingRegressor(Noisy(2, 1), members, random_state=0).fit(NOISE[:4000], [0] * 4000)
        assert (drop.rows, drop.members) == (4000, members)
        assert drop.score == pytest.approx(np.abs(few.predict(NOISE[4000:])).mean())
    # What a few members said is never taken from the cache for the whole ensemble.
    after, fresh = (raced(learners, race=None, cache=cache)["bag"] for cache in (tmp_path, None))
    assert after.candidates == fresh.candidates


def test_an_ensemble_is_given_the_members_that_it_needs_to_win():
    found = raced([costly("good"), bagged(shared=0.5, own=8)])
    assert found["bag"].candidates[1].score > (found["good"].candidates[0].score or -0.8)


def test_a_setting_that_comes_free_with_a_shared_fit_is_not_dropped():
    free = Search(("error",), lambda *_: ())
    found = raced([costly("one", {"hunger": [0, 200], "error": [1, 2]}, free)])
    assert dropped(found["one"])[:2] == [False, False]


def test_those_dropped_behind_a_learner_that_then_fails_are_fitted_after_all():
    found = raced([costly("fragile", most_rows=3000), costly("sturdy", {"error": [2, 3]})])
    assert "too many rows" in found["fragile"].error
    assert found["sturdy"].best == 0


def test_a_failure_on_a_sample_counts_for_nothing():
    class Needy(Scripted):
        def fit(self, X, y):
            assert len(X) > 3000
            return super().fit(X, y)

    found = raced([costly("other", error=2), replace(costly("needy"), estimator=Needy())])
    assert found["needy"].best == 0


def test_the_baseline_drops_nobody():
    assert raced([costly("dummy"), costly("bad", error=3)], kept={"dummy"})["bad"].best == 0


def test_a_few_groups_are_no_evidence():
    found = raced([costly("good"), costly("bad", error=3)], groups=np.arange(1000) % 4)
    assert not found["bad"].is_dropped


def test_a_cheap_learner_is_left_alone():
    cheap = replace(costly("cheap", error=3), cost=lambda shape, params: 0.1)
    assert raced([costly("good"), cheap])["cheap"].best == 0


def test_neither_the_order_of_finishing_nor_the_cache_nor_a_replay_changes_a_race(tmp_path):
    learners = [costly("one", {"error": [1, 2]}), costly("other", {"error": [1.07, 3]}, column="b")]
    reports, resumed = [], InProcess()
    first = raced(learners, FOLDS, cache=tmp_path, progress=lambda *pair: reports.append(pair))
    record = {(n, i): c.dropped for n in first for i, c in enumerate(first[n].candidates)}
    for again in (
        raced(learners, FOLDS, executor=InProcess(-1)),
        raced(learners, FOLDS, executor=resumed, cache=tmp_path),
        raced(learners, FOLDS, race=None, dropped=record),
    ):
        assert all(again[name].candidates == first[name].candidates for name in first)
    assert (resumed.fits, reports[-1], sorted(reports)) == ([], (20, 20), reports)


def test_samples_are_nested_training_rows_with_even_the_rarest_class():
    target = (np.arange(ROWS) < 3).astype(int)
    train = np.arange(0, ROWS - 1000)
    small, middle, large = sampled_rows(Workload(WORKLOAD.features, target, None, BINARY), train, 0)
    assert set(small) < set(middle) < set(large) < set(train)
    assert [target[rows].sum() for rows in (small, middle, large)] == [1, 1, 2]
    assert sampled_rows(WORKLOAD, train[:2000], 0) == []
