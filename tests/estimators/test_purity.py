"""Each way of scoring cuts, against Gini's measure worked out one cut at a time."""

from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.ensemble import AdaBoostClassifier

from evalharness.estimators import StumpBoostClassifier, _purity
from evalharness.estimators._cuts import Cuts


@given(st.integers(0, 2**16), st.integers(2, 12), st.sampled_from([None, 5]), st.booleans())
def test_purities_are_those_of_the_definition(seed, classes, max_bins, by_rows):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(40, 3)).round(1), rng.permutation(40) % classes
    weights = rng.dirichlet(np.ones(40))
    cuts = Cuts(X, y, max_bins)
    with mock.patch.object(_purity, "_PASSES", 0 if by_rows else np.inf):
        found = _purity.Purities(X, cuts)(weights)
    for feature, threshold, purity in zip(cuts.feature, cuts.threshold, found, strict=True):
        passes = X[:, feature] <= threshold
        sides = [np.bincount(y[side], weights[side]) for side in (passes, ~passes) if side.any()]
        assert np.isclose(purity, sum((side**2).sum() / side.sum() for side in sides), atol=1e-12)


@given(
    st.integers(0, 2**16), st.sampled_from([None, 40]), st.sampled_from([0, 1, 6]), st.booleans()
)
def test_passing_over_blocks_of_cuts_changes_no_stump(seed, max_bins, digits, is_sparse):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(150, 6)).round(digits) * (rng.random((150, 6)) < [1, 1, 1, 0.8, 0.2, 0])
    y = X[:, seed % 5] + rng.choice([0, 1]) * rng.normal(size=150) > 0.3
    X = np.c_[X, -X[:, 0], X[:, 3]]  # whose cuts tie with those of earlier columns
    found = []
    for fewest in (-np.inf, np.inf):
        with mock.patch.object(_purity, "_FEWEST_SAVED", fewest):
            model = StumpBoostClassifier(25, max_bins=max_bins)
            model.fit(sparse.csr_array(X) if is_sparse else X, y)
        found.append([(step.hypothesis, step.error) for step in model.rounds_])
    assert found[0] == found[1]


def test_on_many_columns_few_cuts_are_scored_and_the_errors_are_scikit_learn_s():
    X = np.random.default_rng(0).normal(size=(200, 100))
    y = (X[:, :5].sum(axis=1) > 0).astype(int)
    places, _ = _purity.contenders(X, Cuts(X, y, None))(np.full(200, 1 / 200))
    assert len(places) < X.size / 20
    ours, theirs = StumpBoostClassifier(20).fit(X, y), AdaBoostClassifier(n_estimators=20).fit(X, y)
    np.testing.assert_allclose([step.error for step in ours.rounds_], theirs.estimator_errors_)


def test_with_many_classes_boosting_still_predicts_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 30
    X = rng.normal(size=(30, 4))[y] + rng.normal(size=(600, 4)) / 2
    assert _purity.Purities(X, Cuts(X, y, None)).is_by_rows
    ours, theirs = StumpBoostClassifier(40).fit(X, y), AdaBoostClassifier(n_estimators=40).fit(X, y)
    assert np.array_equal(ours.predict(X), theirs.predict(X))
    errors = [np.mean(said != y) for said in theirs.staged_predict(X)]
    np.testing.assert_allclose(ours.training_errors_, errors)
