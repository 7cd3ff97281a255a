"""Both ways of scoring every cut, against Gini's measure worked out one cut at a time."""

from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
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


def test_with_many_classes_boosting_still_predicts_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    y = np.arange(600) % 30
    X = rng.normal(size=(30, 4))[y] + rng.normal(size=(600, 4)) / 2
    assert _purity.Purities(X, Cuts(X, y, None)).is_by_rows
    ours, theirs = StumpBoostClassifier(40).fit(X, y), AdaBoostClassifier(n_estimators=40).fit(X, y)
    assert np.array_equal(ours.predict(X), theirs.predict(X))
    errors = [np.mean(said != y) for said in theirs.staged_predict(X)]
    np.testing.assert_allclose(ours.training_errors_, errors)
