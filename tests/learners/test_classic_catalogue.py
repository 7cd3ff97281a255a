import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.linear_model import Perceptron

from evalharness.core import Problem
from evalharness.learners import Answer, Shape, Workload, resolve_learner

BOOSTERS = ["adaboost", "real-adaboost", "conjunction-boost", "xor-boost"]
FEATURES, CODES = load_wine(return_X_y=True, as_frame=True)


def prepared(name, features=FEATURES, target=CODES, units=None, kind="classification"):
    classes = ["a", "b", "c"] if kind == "classification" else []
    problem = Problem(kind=kind, classes=classes)
    learner = resolve_learner(name, Shape.of(features, problem))
    workload = Workload(features, target, units, problem)
    return learner, workload.training(np.arange(len(features)), learner.prepare)


def seeded(learner, **params):
    estimator = clone(learner.estimator).set_params(**params)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return estimator


def explained(name, params=(), **table):
    learner, training = prepared(name, **table)
    model = training.fit(seeded(learner, **dict(params)))
    return model, training, {each.name: each for each in learner.explain(model, training)}


@pytest.mark.parametrize(
    ("name", "kind"), [*((name, "classification") for name in BOOSTERS), ("adaboost", "regression")]
)
@settings(max_examples=10)
@given(
    st.integers(0, 999), st.integers(2, 40), st.lists(st.integers(1, 12), min_size=1, max_size=3)
)
def test_the_staged_search_answers_as_separate_fits_do(name, kind, seed, rows, counts):
    random = np.random.default_rng(seed)
    features = pd.DataFrame(random.integers(0, 5, (rows, 3)).astype(float), columns=list("xyz"))
    learner, training = prepared(name, features, random.integers(0, 3, rows), kind=kind)
    held_out = random.uniform(0, 4, (15, training.X.shape[1]))
    estimators = [seeded(learner, n_estimators=count) for count in counts]
    answers = learner.search.run(clone(estimators), training, held_out)
    for estimator, staged in zip(estimators, answers, strict=True):
        plain = Answer.of(training.fit(estimator), held_out)
        assert np.array_equal(staged.prediction, plain.prediction)
        assert np.array_equal(staged.probabilities, plain.probabilities)


@pytest.mark.parametrize("name", BOOSTERS)
def test_boosting_logs_its_error_bound_and_margins(name):
    model, training, found = explained(name)
    lines = found["boosting"].curves[0].lines
    errors = [np.mean(guess != training.y) for guess in model.staged_predict(training.X)]
    assert lines["training error"] == errors
    assert np.all(np.array(lines["bound on training error"]) >= errors)
    shares = found["margins"].curves[0].lines["training rows"]
    assert (shares[100], shares[-1]) == (errors[-1], 1)


def test_a_bound_above_one_is_called_vacuous():
    model, _, found = explained("adaboost", {"learning_rate": 5.0})
    assert model.error_bounds_[-1] > 1
    assert found["boosting"].figures["training_error_bound"].reason == "vacuous"


def test_the_heaviest_vote_is_named():
    *_, found = explained("adaboost", target=(FEATURES["proline"] > 1000).astype(int))
    assert "proline <= 1002.5 favours a over b" in found["boosting"].text


def test_a_vote_on_a_category_reads_as_one():
    colours = pd.DataFrame({"colour": pd.Categorical(["red", "green", "blue"] * 4)})
    *_, found = explained("adaboost", features=colours, target=[1, 0, 0] * 4)
    assert found["boosting"].text.endswith("NOT colour = red favours a over b")


def test_the_mlp_logs_both_curves_and_holds_out_whole_units():
    units = np.arange(len(CODES)) // 3
    model, _, found = explained("mlp", units=units)
    (curve,) = found["early_stopping"].curves
    assert list(curve.lines) == ["training", "held out"]
    assert curve.mark == np.argmin(curve.lines["held out"]) + 1
    assert not set(units[model.held_out_]) & set(units[~model.held_out_])


def test_stored_rules_give_away_no_single_row():
    names = pd.DataFrame({"name": pd.Categorical(["Ada", "Bo", "Bo", "Cy"])})
    *_, found = explained("id3", features=names, target=[0, 1, 1, 2])
    assert found["rules"].text == "IF name = Bo THEN b (2 of 2)"
    assert "Leaves: 3" in found["rules"].summary


def test_cart_stores_no_split_that_sets_one_row_apart():
    features = pd.DataFrame({"pay": [1.0, 2, 3, 4, 11, 12, 13, 900]})
    *_, found = explained("tree", features=features, target=[0, 0, 0, 0, 1, 1, 1, 2])
    assert found["rules"].text.splitlines() == [
        "|--- pay <= 7.5",
        "|   |--- a (4 rows)",
        "|--- pay > 7.5",
        "|   |--- b (4 rows, split further)",
    ]


def test_tan_names_its_strongest_edge():
    *_, found = explained("tan", features=FEATURES.assign(twin=FEATURES["ash"]))
    assert found["dependences"].text.splitlines()[0].endswith("ash -> twin")


def test_the_plain_perceptron_is_scikit_learns():
    learner, training = prepared("perceptron")
    theirs = training.fit(Perceptron(max_iter=20, tol=None, random_state=0))
    assert np.array_equal(training.fit(seeded(learner)).coef_, theirs.coef_)
