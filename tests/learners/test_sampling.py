"""Random and evolutionary search, of settings and of features."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import evalharness
from evalharness import InputError, Learner
from evalharness.builtin.textbook import xor
from evalharness.core.values import written
from evalharness.learners import with_grid
from evalharness.learners.definition import COLUMNS, Sampling
from evalharness.learners.ranges import distribution, value_at
from evalharness.learners.sampling import Sampler, sampled
from tests.learners.tables import named, plain, tuned

KNN = Learner("knn", KNeighborsClassifier())


def drawn(grid, trials=400, method="random", score=lambda params: 0.0, columns=(), seed=0):
    sampler, tried = (
        Sampler(sampled(with_grid(KNN, grid), Sampling(method, trials, columns)), seed),
        [],
    )
    while new := sampler.next([score(one) for one in tried]):
        tried += new
    return tried


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("0.5..2", stats.uniform(0.5, 1.5)),
        ("0..1", stats.uniform()),
        ("1000.01..1000.02", stats.uniform(1000.01, 0.01)),
        ("loguniform(1e-3, 10)", stats.loguniform(1e-3, 10)),
        (stats.gamma(2, scale=3), stats.gamma(2, scale=3)),
    ],
)
def test_draws_follow_the_distribution(given, expected):
    values = [one["p"] for one in drawn({"p": given}, 150)]
    assert len(set(values)) == 150
    assert stats.kstest(values, expected.cdf).pvalue > 0.01


def test_whole_ranges_hold_both_ends_and_a_small_space_is_used_up():
    tried = drawn({"n_neighbors": ["2..4", 9]}, 30)
    assert sorted(one["n_neighbors"] for one in tried) == [2, 3, 4, 9]
    assert value_at(distribution("1..4", default=1.0), 0.5) == 2.5
    assert written(stats.randint(1, high=5)) == "randint(1,5,0)"


def test_evolution_climbs_where_random_search_does_not():
    columns = tuple("abcdefghijklmnopqrstuvwxyz")

    def score(params):
        return -len({"a", "b"} ^ set(params[COLUMNS]))

    tried = {how: drawn({}, 200, how, score, columns) for how in ("evolution", "random")}
    assert tried["evolution"][0] == {COLUMNS: columns}
    assert max(map(score, tried["evolution"])) > max(map(score, tried["random"]))


@pytest.mark.slow
def test_evolution_finds_the_two_columns_of_xor_before_random_search():
    options = {"learners": ["knn"], "cv": 0, "select_features": True, "trials": 320, "cache": False}
    evolved, chanced = (
        evalharness.run(xor(noise=30), search=how, **options).model("knn")
        for how in ("evolution", "random")
    )
    assert evolved.params[COLUMNS] == ["x1", "x2"]
    assert ["x1", "x2"] not in [one.params[COLUMNS] for one in chanced.candidates]


def test_a_subset_scores_as_scikit_learn_does_on_those_columns(executor, tmp_path):
    workload = plain()
    learner = sampled(named("knn", workload), Sampling("evolution", 12, tuple("abc")))
    [found] = tuned([learner], workload, executor, cache=tmp_path)
    assert len(found.candidates) == 12
    for one in found.candidates:
        params = dict(one.params)
        X = workload.features[params.pop(COLUMNS)]
        model = make_pipeline(StandardScaler(), KNeighborsClassifier(**params))
        said = cross_val_predict(model, X, workload.target, cv=KFold(2))
        assert one.score == np.mean(said == workload.target)
    [again] = tuned([learner], workload, executor, cache=tmp_path)
    assert (again.cached, again.candidates) == (24, found.candidates)


@pytest.mark.slow
@pytest.mark.parametrize("search", ["random", "evolution"])
def test_a_search_repeats_and_its_subset_is_tested_saved_and_replayed(search, tmp_path):
    table = xor(rows=300, noise=2).data
    table.to_csv(path := tmp_path / "xor.csv", index=False)
    options = {"learners": ["knn"], "search": search, "trials": 40, "select_features": True}
    options |= {"grid": {"knn": {"n_neighbors": stats.randint(1, 9)}}, "cache": False, "cv": 0}
    first, second = (evalharness.run(path, jobs=jobs, **options) for jobs in (1, 2))
    assert first.model("knn").candidates == second.model("knn").candidates
    assert first.model("knn").params[COLUMNS] == ["x1", "x2"]
    best = first.model("knn").analyses[0].curves[0].lines["knn"]
    assert best == sorted(best)
    assert best[-1] == first.model("knn").metrics["validation"][first.metric].value

    run = evalharness.test(first.id)
    assert evalharness.verify(run.id, replay=True).ok
    tested = pd.read_parquet(run.path / "predictions.parquet")
    tested = tested[(tested.model == "knn") & (tested.split == "test")]
    rows = table.loc[tested.row, ["x2", "x1"]]
    saved = pickle.loads((run.path / run.model("knn").file).read_bytes())
    assert list(saved.predict(rows)) == list(tested.prediction)
    assert list(evalharness.predict(run.id, rows).prediction) == list(tested.prediction)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"trials": 5}, "--trials needs --search"),
        ({"select_features": True}, "--select-features needs --search"),
        ({"grid": {"knn": {"p": "1..3"}}}, "knn.p=1..3 is drawn from"),
        ({"grid": {"knn": {"p": "3..1"}}, "search": "random"}, "Nothing can be drawn from 3..1"),
        ({"grid": {"knn": {"p": "loguniform(0,1)"}}, "search": "random"}, "Nothing can be drawn"),
        ({"grid": {"knn": {"p": "describe(1)"}}, "search": "random"}, "Nothing can be drawn"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        evalharness.run(xor(rows=60), learners=["knn"], **options)


def test_the_winner_gets_its_own_values_back_or_the_search_is_refused():
    pipeline = make_pipeline(FunctionTransformer(), KNeighborsClassifier())
    plan = Sampling("random", 5)
    learner = sampled(Learner("p", pipeline, {"func": [np.abs, np.sort], "p": "1..3"}), plan)
    recorded = {"functiontransformer__func": "sort", "kneighborsclassifier__p": 2}
    assert list(learner.winner(0, recorded).values()) == [np.sort, 2]
    with pytest.raises(InputError, match="read alike"):
        sampled(Learner("p", pipeline, {"func": [lambda x: x, lambda x: -x]}), plan)


@pytest.mark.slow
def test_a_grid_search_does_not_import_optuna():
    code = (
        "import sys, evalharness; evalharness.run('xor', learners=['knn'], cv=0);"
        "assert not {'optuna', 'evalharness.estimators.hopfield'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
