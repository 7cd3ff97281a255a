import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_diabetes, load_iris, make_blobs, make_circles
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression, Ridge, RidgeClassifier
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale
from statsmodels.nonparametric.smoothers_lowess import lowess

from evalharness.estimators import (
    DeltaRuleClassifier,
    DeltaRuleRegressor,
    LocallyWeightedClassifier,
    LocallyWeightedRegressor,
    RBFNetworkClassifier,
    RBFNetworkRegressor,
    SelfOrganisingMap,
)


def test_the_delta_rule_approaches_least_squares():
    X, y = load_diabetes(return_X_y=True, scaled=False)
    X = scale(X)
    ours = DeltaRuleRegressor(random_state=0).fit(X, y).score(X, y)
    assert ours == pytest.approx(LinearRegression().fit(X, y).score(X, y), abs=0.002)


def test_adaline_approaches_the_least_squares_classifier():
    X, y = load_iris(return_X_y=True)
    ours = DeltaRuleClassifier(random_state=0).fit(scale(X), y).decision_function(scale(X))
    exact = RidgeClassifier(alpha=1e-9).fit(scale(X), y).decision_function(scale(X))
    assert np.abs(ours - exact).mean() < 0.03


@given(st.integers(-6, 9))
def test_the_delta_rule_diverges_at_no_scale(power):
    X = np.random.default_rng(0).normal(size=(60, 3))
    model = DeltaRuleRegressor(random_state=0).fit(X * 10.0**power, X[:, 0])
    assert model.score(X * 10.0**power, X[:, 0]) > -0.01


def test_local_regression_matches_lowess():
    x = np.sort(np.random.default_rng(0).uniform(0, 6, 200))
    y = np.sin(x) + np.random.default_rng(1).normal(0, 0.2, 200)
    ours = LocallyWeightedRegressor(40, alpha=1e-9).fit(x[:, None], y).predict(x[:, None])
    assert ours == pytest.approx(lowess(y, x, frac=0.2, it=0)[:, 1], abs=1e-3)


@pytest.mark.parametrize("columns", [3, 30])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_each_local_fit_is_a_weighted_ridge(columns, form):
    random = np.random.default_rng(0)
    X, y, query = random.random((12, columns)), random.random(12), random.random((1, columns))
    distances = np.linalg.norm(X - query, axis=1)
    weights = (1 - (distances / distances.max() / 1.001) ** 3) ** 3
    expected = Ridge(0.5).fit(X, y, weights / weights.max()).predict(query)
    found = LocallyWeightedRegressor(12, alpha=0.5).fit(form(X), y).predict(form(query))
    assert found == pytest.approx(expected)


def test_identical_neighbours_give_their_mean():
    model = LocallyWeightedRegressor(3).fit(np.ones((3, 2)), [1, 2, 6])
    assert model.predict([[1, 1], [5, 5]]) == pytest.approx([3, 3])


@pytest.mark.parametrize("model", [LocallyWeightedClassifier(), RBFNetworkClassifier(20)], ids=repr)
def test_rings_are_separated(model):
    X, y = make_circles(400, noise=0.08, factor=0.5, random_state=0)
    assert model.fit(X[:200], y[:200]).score(X[200:], y[200:]) > 0.97


def test_a_centre_on_every_row_is_kernel_ridge():
    X = np.random.default_rng(0).normal(size=(40, 3))
    y = np.sin(X[:, 0]) + X[:, 1] ** 2
    model = RBFNetworkRegressor(40, random_state=0).fit(X, y)
    bias = model.output_.intercept_
    exact = KernelRidge(alpha=model.alpha, kernel="rbf", gamma=model.gamma_).fit(X, y - bias)
    assert model.predict(X + 0.1) == pytest.approx(exact.predict(X + 0.1) + bias, abs=1e-6)


def test_the_map_finds_blobs():
    X, y = make_blobs(400, centers=[[0, 0], [0, 9], [9, 0], [9, 9]], random_state=0)
    som = SelfOrganisingMap(4, random_state=0).fit(X[:200])
    assert som.shape_ == (2, 2)
    assert adjusted_rand_score(y[200:], som.predict(X[200:])) > 0.98


def test_the_map_keeps_neighbours_together():
    som = SelfOrganisingMap(7, random_state=0).fit(np.linspace(0, 1, 300)[:, None])
    assert abs(np.sign(np.diff(som.cluster_centers_[:, 0])).sum()) == 6
