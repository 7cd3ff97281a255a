import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.datasets import load_breast_cancer, load_digits, make_classification
from sklearn.ensemble import AdaBoostClassifier

from evalharness.estimators import (
    ConjunctionBoostClassifier,
    RealBoostClassifier,
    StumpBoostClassifier,
    XorBoostClassifier,
)
from evalharness.estimators._cuts import Cuts

BOOSTERS = [
    StumpBoostClassifier(),
    RealBoostClassifier(),
    ConjunctionBoostClassifier(random_state=0),
    XorBoostClassifier(random_state=0),
]
small_tables = arrays(float, (24, 3), elements=st.integers(-2, 2), fill=st.nothing())
small_labels = arrays(int, 24, elements=st.integers(0, 2), fill=st.nothing())


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("rate", [1.0, 0.3])
def test_stumps_match_scikit_learn_round_by_round(classes, rate):
    # Continuous columns leave no ties between stumps; scikit-learn compares in single precision.
    X, y = make_classification(
        900, 8, n_informative=6, n_redundant=0, n_classes=classes, random_state=1
    )
    X = X.astype(np.float32)
    ours = StumpBoostClassifier(40, learning_rate=rate).fit(X[:600], y[:600])
    theirs = AdaBoostClassifier(n_estimators=40, learning_rate=rate).fit(X[:600], y[:600])
    assert [step.error for step in ours.rounds_] == pytest.approx(theirs.estimator_errors_)
    assert np.array_equal(list(ours.staged_predict(X)), list(theirs.staged_predict(X)))


def test_stumps_match_scikit_learn_on_sparse_digits():
    X, y = load_digits(return_X_y=True)
    ours = StumpBoostClassifier(30).fit(sparse.csr_array(X), y).predict(sparse.csr_array(X))
    assert np.array_equal(ours, AdaBoostClassifier(n_estimators=30).fit(X, y).predict(X))


def test_a_tie_goes_to_the_first_column_and_the_lowest_threshold():
    model = StumpBoostClassifier(1).fit([[1, 1], [2, 2], [3, 3]], [0, 1, 0])
    assert set(model.rounds_[0].hypothesis.tests) == {(0, 1.5, False)}


@given(small_tables, small_labels, st.sampled_from([None, 2, 3]))
def test_cuts_sum_what_each_test_passes(X, y, max_bins):
    cuts, weights = Cuts(X, y, max_bins), np.arange(1.0, 25)
    passes = X[:, cuts.feature] <= cuts.threshold
    by_class = np.eye(y.max() + 1)[y] * weights[:, None]
    assert np.allclose(cuts.class_sums(weights), by_class.T @ passes)
    assert np.allclose(cuts.sums(by_class), by_class.T @ passes)


@pytest.mark.parametrize("model", BOOSTERS, ids=repr)
@given(small_tables, small_labels)
def test_merging_sparsity_bound_and_margins(model, X, y):
    merged = model.fit(X, y).predict_proba(X)
    *_, unmerged = model.staged_predict_proba(X)
    assert np.array_equal(merged, unmerged)
    assert model.training_errors_[-1] == np.mean(model.predict(X) != y)
    assert np.all(model.training_errors_ <= model.error_bounds_)
    assert np.abs(model.margins_).max() <= 1 + 1e-9
    assert np.mean(model.margins_ < 0) <= model.training_errors_[-1] <= np.mean(model.margins_ <= 0)
    assert np.array_equal(model.fit(sparse.csr_array(X), y).predict_proba(X), merged)


@pytest.mark.parametrize("model", BOOSTERS, ids=repr)
def test_a_hypothesis_chosen_twice_has_one_vote(model):
    random = np.random.default_rng(0)
    X = random.integers(0, 2, (200, 3))
    model.fit(X, X.sum(axis=1) + random.normal(size=200) > 1.5)
    assert (
        len(model.votes_) == len({step.hypothesis for step in model.rounds_}) < len(model.rounds_)
    )


def test_the_bound_is_freund_and_schapires_product():
    model = StumpBoostClassifier(30).fit(*load_breast_cancer(return_X_y=True))
    errors = np.array([step.error for step in model.rounds_])
    assert model.error_bounds_ == pytest.approx(np.cumprod(2 * np.sqrt(errors * (1 - errors))))


def test_a_real_stump_votes_its_smoothed_log_odds():
    X, y = [[0]] * 4 + [[1]] * 4, [0, 0, 0, 1, 1, 1, 1, 1]
    probabilities = RealBoostClassifier(1).fit(X, y).predict_proba([[0], [1]])
    assert probabilities[:, 1] == pytest.approx([(1 + 1) / (4 + 2), (4 + 1) / (4 + 2)])


def test_real_boosting_learns_ten_classes():
    X, y = load_digits(return_X_y=True)
    assert RealBoostClassifier(60).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize(
    ("model", "combine"),
    [(ConjunctionBoostClassifier, np.logical_and), (XorBoostClassifier, np.logical_xor)],
)
@pytest.mark.parametrize("rows", [600, 3000])
def test_one_round_finds_both_thresholds_among_noise(model, combine, rows):
    X = np.random.default_rng(0).random((rows, 12))
    y = combine(X[:, 3] > 0.42, X[:, 9] <= 0.57)
    fitted = model(random_state=0).fit(X, y)
    (hypothesis,) = fitted.votes_
    found = {test.feature: test.value for test in hypothesis.tests}
    assert found == pytest.approx({3: 0.42, 9: 0.57}, abs=0.01)
    assert fitted.score(X, y) == 1


def test_a_wide_table_is_searched_from_a_shortlist():
    X = np.random.default_rng(0).random((500, 80))
    y = (X[:, 70] > 0.3) & (X[:, 40] > 0.4)
    assert ConjunctionBoostClassifier(1, random_state=0).fit(X, y).score(X, y) == 1
