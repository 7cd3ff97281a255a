import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from evalharness.core import Analysis, Problem
from evalharness.learners import Learner, Training, predict, refit, tune, with_grid
from evalharness.learners.explanations import out_of_bag
from evalharness.learners.searches.staged import staged
from tests.learners.faulty import Faulty
from tests.learners.tables import messy, named, plain, same_output, tuned


def test_output_is_scikit_learns_out_of_fold_prediction(executor):
    workload = plain()
    learner = Learner("lr", LogisticRegression(), {"C": [1e-6, 1.0]})
    [result] = tuned([learner], workload, executor, folds=3)
    peer = make_pipeline(StandardScaler(), LogisticRegression())
    arguments = peer, workload.features, workload.target
    assert (result.best, result.params) == (1, {"C": 1.0})
    expected = cross_val_predict(*arguments, cv=KFold(3), method="predict_proba")
    np.testing.assert_allclose(result.output.probabilities, expected, atol=1e-9)
    margins = cross_val_predict(*arguments, cv=KFold(3), method="decision_function")
    np.testing.assert_allclose(result.output.decisions, np.c_[-margins, margins], atol=1e-9)


def test_the_first_candidate_wins_a_tie_or_when_no_score_is_defined(executor):
    workload, learner = plain(), Learner("f", Faulty(), [{"pause": [0.2]}, {"tag": [1, 2]}])
    assert tuned([learner], workload, executor)[0].best == 0
    folds = [(np.arange(40), np.arange(40, 60))]
    [result] = tune([learner], workload, folds, lambda output: None, executor=executor)
    assert (result.best, result.error, result.candidates[0].score) == (0, None, None)


def test_a_bad_candidate_fails_alone_inside_a_shared_search(executor):
    workload = plain()
    knn = with_grid(named("knn", workload), {"n_neighbors": [500, 3, 0, "x"]})
    [result] = tuned([knn], workload, executor)
    assert [c.error is None for c in result.candidates] == [False, True, False, False]
    assert (result.params, result.failed_search) == ({"n_neighbors": 3}, None)


@pytest.mark.parametrize("name", ["forest", "adaboost"])
def test_a_bad_size_that_the_search_would_never_fit_fails(name, executor):
    workload = plain()
    learner = with_grid(named(name, workload), {"n_estimators": [0, 2]})
    [result] = tuned([learner], workload, executor)
    assert "'n_estimators' parameter" in result.candidates[0].error
    assert result.candidates[1].error is None


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("raise", "RuntimeError: asked to fail"), ("exit", "SystemExit"), ("nan", "infinite")],
)
def test_a_failed_learner_keeps_its_cause_and_the_others_go_on(fault, cause, executor):
    workload, broken = plain(), Learner("broken", Faulty(fault))
    failed, fine = tuned([broken, named("dummy", workload)], workload, executor)
    assert cause in failed.error
    assert (failed.output, fine.error) == (None, None)


def test_a_failed_refit_keeps_its_cause(executor):
    choices = [(Learner("a", Faulty("raise")), {}), (Learner("b", Faulty()), {})]
    failed, fine = refit(choices, plain(), seed=0, executor=executor)
    assert (failed.model, failed.error, fine.error) == (None, "RuntimeError: asked to fail", None)


def test_a_learner_that_overwrites_its_input_harms_no_other(executor):
    workload = plain(seed=5)
    honest = Learner("nb", GaussianNB(), prepare="scaled")
    vandal = Learner("v", Faulty("scribble"), {"tag": [0, 1]}, "scaled", cost=lambda *_: 99)
    expected = cross_val_predict(GaussianNB(), workload.features, workload.target, cv=KFold(2))
    assert np.array_equal(
        tuned([vandal, honest], workload, executor)[1].output.prediction, expected
    )


def test_a_learner_sees_its_training_rows_and_nothing_of_the_others(executor):
    class Spy(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, groups):
            self.seen_ = [list(X.who.cat.categories), list(X.index), y.tolist(), groups.tolist()]
            return self

        def predict(self, X):
            return np.full(len(X), 7)

    def explain(model, training):
        return [Analysis(name="seen", title="", text=json.dumps(model.seen_))]

    features = pd.DataFrame({"who": pd.Categorical(list("abcdef"))}, index=range(10, 16))
    problem = Problem(kind="classification", classes=["7", "10"])
    changes = {"target": [0, 0, 0, 1, 0, 1], "units": [5, 5, 6, 9, 9, 20], "problem": problem}
    workload = replace(plain(), features=features, **changes)
    [result] = tuned([Learner("spy", Spy(), prepare="raw", explain=explain)], workload, executor)
    assert json.loads(result.analyses[0].text) == [list("def"), [0, 1, 2], [10, 7, 10], [0, 0, 1]]


def test_a_pipeline_gets_the_raw_table_and_a_grid_may_hold_estimators(executor):
    workload = messy()
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["colour"]), (SimpleImputer(), ["size"])
    )
    grid = {"faulty": [Faulty(), SVC(C=3)]}
    learner = Learner("mine", make_pipeline(columns, Faulty()), grid)
    [result] = tuned([learner], workload, executor)
    assert (learner.prepare, result.params) == ("raw", {"faulty": "SVC(C=3)"})
    winner = learner.winner(result.best, result.params)
    [fitted] = refit([(learner, winner)], workload, seed=0, executor=executor)
    assert fitted.model[-1][-1].C == 3
    assert not hasattr(grid["faulty"][1], "classes_")


def test_a_class_unseen_in_a_fold_has_the_lowest_decision(executor):
    workload = messy()
    decisions = tuned([Learner("svc", SVC())], workload, executor)[0].output.decisions[:45]
    assert decisions[:, 0].max() < decisions[:, 1:].min()


def test_the_seed_reaches_the_estimator(executor):
    workload, forest = plain(), Learner("rf", RandomForestClassifier(3))
    a, b, c = (tuned([forest], workload, executor, seed=seed)[0].output for seed in (1, 1, 2))
    assert same_output(a, b)
    assert not same_output(a, c)


def test_progress_counts_every_fit(executor):
    seen, workload = [], plain()
    tuned([named("knn", workload)], workload, executor, progress=lambda *pair: seen.append(pair))
    assert seen == [(0, 24), (12, 24), (24, 24)]


def test_clustering_passes_no_target(executor):
    class Blind(KMeans):
        def fit(self, X):
            return super().fit(X)

    workload = replace(plain(), problem=Problem(kind="clustering"))
    learner = Learner("k", Blind(3))
    assert set(tuned([learner], workload, executor)[0].output.prediction) == {0, 1, 2}
    [fitted] = refit([(learner, {})], workload, seed=0, executor=executor)
    assert predict(fitted.model, workload.features, workload.problem).prediction.dtype == np.int64


def test_a_winner_from_inside_a_longer_run_is_explained_as_itself(executor):
    from sklearn.ensemble import AdaBoostClassifier

    def explain(model, training):
        return [Analysis(name="rounds", title=str(len(model.estimators_)))]

    workload, grid = plain(), {"n_estimators": [2, 5]}
    learner = Learner(
        "ada", AdaBoostClassifier(), grid, None, staged("n_estimators"), None, explain
    )
    folds = [(np.arange(40), np.arange(40, 60))]
    [result] = tune([learner], workload, folds, lambda output: 0, executor=executor)
    assert result.analyses[0].title == "2"


def test_out_of_bag_error_is_scikit_learns():
    workload = plain(100)
    X, y, options = workload.features.to_numpy(), workload.target, {"oob_score": True}
    forest = RandomForestClassifier(40, random_state=0, **options).fit(X, y)
    error = out_of_bag(forest, Training(X, y))[0].figures["error"]
    assert error.value == pytest.approx(1 - forest.oob_score_)
    forest = RandomForestRegressor(40, random_state=0, **options).fit(X, X[:, 0])
    rmse = out_of_bag(forest, Training(X, X[:, 0]))[0].figures["rmse"]
    assert rmse.value == pytest.approx(root_mean_squared_error(X[:, 0], forest.oob_prediction_))


def test_out_of_bag_error_is_weighted():
    random = np.random.default_rng(0)
    X = random.normal(size=(400, 3))
    is_noisy = X[:, 1] > 0
    target, weights = X[:, 0] + 2 * is_noisy * random.normal(size=400), 0.5 + is_noisy
    options = {"n_estimators": 60, "oob_score": True, "random_state": 0}
    forest = RandomForestClassifier(**options).fit(X, target > 0, sample_weight=weights)
    wrong = forest.oob_decision_function_.argmax(axis=1) != (target > 0)
    (found,) = out_of_bag(forest, Training(X, target > 0, weights=weights))
    assert found.figures["error"].value == pytest.approx(np.average(wrong, weights=weights))
    forest = RandomForestRegressor(**options).fit(X, target, sample_weight=weights)
    expected = root_mean_squared_error(target, forest.oob_prediction_, sample_weight=weights)
    (found,) = out_of_bag(forest, Training(X, target, weights=weights))
    assert found.figures["rmse"].value == pytest.approx(expected)


def test_out_of_bag_error_is_not_flattered_by_copies():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(100), 3)
    X, y = rng.normal(size=(100, 3))[units], rng.integers(0, 2, 100)[units]
    forest = RandomForestClassifier(100, random_state=0, oob_score=True).fit(X, y)
    assert forest.oob_score_ > 0.95
    assert out_of_bag(forest, Training(X, y, units))[0].figures["error"].value > 0.35
    assert out_of_bag(forest, Training(X, y, units // 20))[0].figures["error"].value is None
