"""The `lightgbm` and `xgboost` learners, against the libraries used by hand."""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from sklearn.base import clone
from xgboost import XGBClassifier

import evalharness
from evalharness import InputError
from evalharness.learners import LEARNERS, Answer, Shape, resolve_learner, with_grid
from evalharness.learners.jobs import configured
from evalharness.learners.models import for_labels
from evalharness.store.predictions import read_predictions
from tests.learners.test_searches import few, problems

both = pytest.mark.parametrize("name", ["lightgbm", "xgboost"])


def towns(rows=400):
    random = np.random.default_rng(0)
    town = random.choice(["Århus", "Łódź", "Oslo", "Köln"], rows)
    size = random.normal(size=rows).round(3)
    grade = 1 + np.isin(town, ["Århus", "Oslo"]) + (size + random.normal(size=rows) > 0.5)
    size[::9] = np.nan
    return pd.DataFrame({'size [m], "net"': size, "town": town, "target": grade})


@both
@few
@given(problem=problems(dense=True))
def test_shared_rounds_equal_separate_fits(name, problem):
    shape, training, held_out = problem
    learner = with_grid(resolve_learner(name, shape), {"n_estimators": [2, 9, 5]})
    estimators = [configured(learner, params, 7) for params in learner.candidates()]
    shared = learner.search.run(estimators, training, held_out)
    for ours, estimator in zip(shared, estimators, strict=True):
        alone = Answer.of(training.fit(for_labels(clone(estimator), training.y)), held_out)
        assert np.array_equal(ours.prediction, alone.prediction)
        assert np.array_equal(ours.probabilities, alone.probabilities)


@both
def test_named_classes_native_categories_and_awkward_names(name):
    table, grid = towns(), {name: {"n_estimators": [10]}}
    run = evalharness.run(
        table, kind="classification", learners=[name], grid=grid, jobs=1, test=True
    )
    found = read_predictions(run, [name], "test").frame
    codes = table.town.astype("category").cat.rename_categories(range(4))
    X, y = pd.DataFrame({"a": table.iloc[:, 0], "b": codes}), table.target - 1
    own = resolve_learner(name, Shape("classification", 256, 5, 3)).estimator
    own.set_params(n_estimators=10).fit(X.drop(found.row), y.drop(found.row))
    expected = own.predict_proba(X.loc[found.row])
    assert found[["p_1", "p_2", "p_3"]].to_numpy() == pytest.approx(expected, abs=1e-5)
    again = evalharness.predict(run, table.loc[found.row])
    assert list(again.prediction) == list(found.prediction.astype(str).astype(int))


@pytest.mark.parametrize("options", [{}, {"calibrate": True, "threshold": 0.3}])
def test_a_users_own_xgboost_takes_named_classes(options):
    table = towns().assign(target=lambda rows: np.where(rows.target > 1, "yes", "no"))
    learners = [XGBClassifier(n_estimators=5, n_jobs=1)]
    run = evalharness.run(table, learners=learners, jobs=1, cv=0, test=True, **options)
    assert run.model("XGBClassifier").metrics["test"]["roc_auc"].value > 0.75


@both
def test_a_missing_library_is_named(name, monkeypatch):
    monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(InputError, match=f"pip install {name}"):
        resolve_learner(name, Shape("regression", 100, 2))


def test_a_run_sealed_under_an_earlier_default_is_tested_with_it(monkeypatch):
    name, entry = "gradient-boosting", LEARNERS["gradient-boosting"]

    def earlier(shape):
        made = entry.factory(shape)
        made.estimator.set_params(l2_regularization=0.0)
        return made

    with monkeypatch.context() as patch:
        patch.setitem(LEARNERS, name, replace(entry, factory=earlier))
        grid = {name: {"max_iter": [5]}}
        run = evalharness.run(towns(), kind="classification", learners=[name], grid=grid, jobs=1)
    assert evalharness.verify(evalharness.test(run, jobs=1), replay=True, jobs=1).ok


@pytest.mark.slow
def test_gradient_boosting_does_not_diverge_on_a_class_of_two_rows(shared):
    grid = {"gradient-boosting": {"max_leaf_nodes": [6], "max_iter": [50]}}
    path = shared / "data/arff/hypothyroid.arff"
    run = evalharness.run(path, learners=list(grid), grid=grid, jobs=1)
    assert run.model("gradient-boosting").metrics["validation"]["log_loss"].value < 0.05
