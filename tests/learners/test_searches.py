"""Each shared search against scikit-learn fitting every candidate alone."""

import os
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone
from sklearn.ensemble import AdaBoostClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from evalharness.estimators._base import dense
from evalharness.learners import Answer, Learner, Shape, Training, resolve_learner, with_grid
from evalharness.learners.execution.process import CORES
from evalharness.learners.jobs import configured
from evalharness.learners.searches import gram, kernel, pairwise
from evalharness.learners.searches.staged import staged

few = settings(max_examples=8)


@st.composite
def problems(draw, classes=(0, 2, 4), dense=False, widest=5):
    """Continuous or full of ties and copies, dense or sparse. No classes means regression."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    rows, count = draw(st.integers(30, 80)), draw(st.sampled_from(classes))
    X = rng.normal(size=(rows + 20, draw(st.integers(1, widest))))
    if draw(st.booleans()):
        X = X.round()
    y = X[:rows, 0] + rng.normal(size=rows)
    if count:
        y = np.array(list("dbca"))[np.argsort(np.argsort(y)) * count // rows]
    shape = Shape("classification" if count else "regression", rows, X.shape[1], count)
    if not dense and draw(st.booleans()):
        X = sparse.csr_matrix(X)
    return shape, Training(X[:rows], y), X[rows:]


def pairs(learner, grid, problem):
    shape, training, held_out = problem
    learner = with_grid(resolve_learner(learner, shape), grid)
    for batch in learner.batches():
        estimators = [configured(learner, learner.candidates()[i], 7) for i in batch]
        plain = [clone(e).fit(training.X, training.y) for e in estimators]
        shared = list(learner.search.run(estimators, training, held_out))
        assert len(batch) > 1
        yield from zip(shared, [Answer.of(model, held_out) for model in plain], strict=True)


def agree(learner, grid, problem):
    for shared, plain in pairs(learner, grid, problem):
        assert np.array_equal(shared.classes, plain.classes)
        for part in ("prediction", "probabilities", "decisions"):
            ours, theirs = getattr(shared, part), getattr(plain, part)
            if theirs is None or theirs.dtype.kind != "f":
                assert np.array_equal(ours, theirs)
            else:
                np.testing.assert_allclose(ours.reshape(theirs.shape), theirs, 1e-9, 1e-10)


@settings(max_examples=40)
@given(problems(), st.sampled_from([1, 2]))
def test_one_query_serves_every_k_even_with_ties(problem, p):
    grid = {"n_neighbors": [4, 1, 2, 9, 30], "weights": ["uniform", "distance"], "p": [p]}
    agree("knn", grid, problem)


@few
@given(problems(dense=True))
def test_one_query_of_a_kd_tree_serves_every_k(problem):
    agree("knn", {"n_neighbors": [1, 2, 6], "algorithm": ["kd_tree"]}, problem)


@pytest.mark.parametrize(
    "grid", [{}, {"max_samples": 0.7, "max_features": 1.0}, {"max_depth": 2}, {"bootstrap": False}]
)
@few
@given(problems())
def test_one_forest_serves_every_size(grid, problem):
    agree("forest", {"n_estimators": [3, 1, 6]} | grid, problem)


@few
@given(problems(classes=[2, 4]))
def test_a_forest_s_trees_keep_their_criterion_and_their_samples(problem):
    grid = {"n_estimators": [2, 5], "criterion": "entropy"}
    for shared, plain in pairs("forest", grid, problem):
        assert np.array_equal(shared.probabilities, plain.probabilities)
        assert np.array_equal(shared.model.estimators_samples_, plain.model.estimators_samples_)


@few
@given(problems(), st.sampled_from([1.0, 0.6]))
def test_one_bag_serves_every_size(problem, share):
    grid = {"n_estimators": [3, 1, 6], "max_features": [share], "max_samples": [share]}
    agree("bagging", grid, problem)


@pytest.mark.parametrize(
    ("name", "grid"),
    [
        ("forest", {"n_estimators": [2, 20]}),
        ("forest", {"n_estimators": [2, 20], "max_depth": 3}),
        ("bagging", {"n_estimators": [2, 20]}),
        ("svm", {"C": [0.1, 1.0, 10.0]}),
    ],
)
@settings(max_examples=4)
@given(problems())
def test_spare_cores_change_no_answer(name, grid, problem):
    with mock.patch.dict(os.environ, {CORES: "3"}):
        agree(name, grid, problem)


@given(problems())
def test_one_tree_serves_every_pruning(problem):
    agree("tree", {"ccp_alpha": [0.01, 0.0, 0.05, 1.0]}, problem)


@few
@given(problems(dense=True))
def test_one_gradient_boosting_run_serves_every_round_count(problem):
    agree("gradient-boosting", {"max_iter": [2, 5, 1], "max_leaf_nodes": [4]}, problem)


@few
@given(problems())
def test_one_adaboost_run_serves_every_round_count(problem):
    agree("adaboost", {"n_estimators": [2, 7, 1]}, problem)


def test_boosting_that_stops_early_answers_for_larger_counts():
    X = np.arange(20.0)[:, None]
    problem = Shape("classification", 20, 1, 2), Training(X, (X[:, 0] > 9).astype(int)), X
    learner = Learner("ada", AdaBoostClassifier(), search=staged("n_estimators"))
    agree(learner, {"n_estimators": [1, 5, 9]}, problem)


@given(problems(classes=[0], dense=True))
def test_one_gram_matrix_serves_every_ridge_penalty(problem):
    agree("linear", {"alpha": [1.0, 0.01, 100.0]}, problem)


def solves_as_libsvm_does(grid, problem):
    """To the last bit, since any other path would stop somewhere else within the tolerance."""
    with mock.patch.multiple(gram, _BLOCK=16, _STRIP=100):  # so that small tables span several
        found = list(pairs("svm", {"C": [0.1, 1.0], "coef0": [1.0]} | grid, problem))
    for shared, plain in found:
        assert np.array_equal(dense(shared.model.dual_coef_), dense(plain.model.dual_coef_))
        part = "prediction" if plain.classes is None else "decisions"
        np.testing.assert_allclose(getattr(shared, part), getattr(plain, part), atol=1e-8)
        if plain.classes is not None:
            assert np.array_equal(shared.prediction, plain.prediction)
    return {shared.model.kernel for shared, _ in found}


@given(
    problems(widest=40),
    st.sampled_from(gram.NAMES),
    st.sampled_from(["scale", "auto", 0.03]),
    st.integers(0, 5),
)
def test_one_kernel_matrix_serves_every_c(problem, name, gamma, degree):
    grid = {"kernel": [name], "gamma": [gamma], "degree": [degree]}
    assert solves_as_libsvm_does(grid, problem) == {"precomputed"}


def test_an_entry_midway_between_two_singles_rounds_as_libsvm_s_does():
    X = np.array([[1.0], [1 + 2.0**-24]])

    def a_bit_too_high(first, second, dense_output):
        return np.nextafter(first @ second, 2)

    with mock.patch.object(gram, "safe_sparse_dot", a_bit_too_high):
        matrix = gram.Kernel("linear", 1.0, 0.0, 3).matrix(X)
    assert np.array_equal(matrix, X @ X.T)


@settings(max_examples=40)
@given(problems(classes=[2, 3, 4], dense=True), st.sampled_from([0.0, 1.0]))
def test_products_give_an_svm_s_votes_even_with_ties(problem, scale):
    _, training, held_out = problem
    svm = SVC(kernel="precomputed").fit(scale * training.X @ training.X.T, training.y)
    rows, used = scale * held_out @ training.X.T, np.sort(svm.support_)
    with mock.patch.object(pairwise, "_CELLS", 100):
        answer = pairwise.answer_of(svm, rows.T[used], used, held_out)
    assert np.array_equal(answer.prediction, svm.predict(rows))
    np.testing.assert_allclose(answer.decisions, svm.decision_function(rows), atol=1e-9)


@pytest.mark.parametrize("free_bytes", [2**40, 10_000])
@settings(max_examples=20)
@given(problems(widest=40), st.sampled_from(gram.NAMES))
def test_past_the_budget_a_kernel_goes_in_a_file_if_the_disk_has_room(free_bytes, problem, name):
    with (
        mock.patch.multiple(kernel, KERNEL_BYTES=1000, _HELD_OUT_CELLS=200),
        mock.patch("shutil.disk_usage", return_value=mock.Mock(free=free_bytes)),
        mock.patch.object(gram.Kernel, "matrix", side_effect=MemoryError),
    ):
        used = solves_as_libsvm_does({"kernel": [name]}, problem)
    assert used == {"precomputed" if free_bytes == 2**40 else name}


@pytest.mark.parametrize(
    ("classes", "grid"),
    [(0, {"epsilon": [50.0]}), (4, {"break_ties": [True]}), (4, {"class_weight": ["balanced"]})],
)
@few
@given(st.data())
def test_an_svm_with_unusual_settings_answers_as_it_would_alone(classes, grid, data):
    solves_as_libsvm_does(grid, data.draw(problems(classes=[classes], dense=True)))


@pytest.mark.parametrize("options", [{"algorithm": "auto"}, {"weights": np.exp}])
def test_neighbours_decline_what_they_cannot_share(options):
    X, y = np.arange(40.0)[:, None], np.arange(40) % 2
    search = resolve_learner("knn", Shape("classification", 40, 1, 2)).search
    estimator = KNeighborsClassifier(algorithm="brute").set_params(**options)
    assert list(search.run([estimator], Training(X, y), X)) == []
