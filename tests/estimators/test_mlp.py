import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, make_classification, make_friedman1
from sklearn.metrics import log_loss
from sklearn.neural_network import MLPClassifier

from evalharness.estimators import EarlyStoppingMLPClassifier, EarlyStoppingMLPRegressor
from evalharness.estimators.mlp import hold_out

X, y = make_classification(400, 20, flip_y=0.3, random_state=0)


def test_the_best_epoch_is_restored():
    model = EarlyStoppingMLPClassifier(random_state=0).fit(X, y)
    curve, held = model.validation_loss_curve_, model.held_out_
    assert len(curve) == len(model.loss_curve_) == model.n_iter_ > model.best_epoch_
    assert model.best_epoch_ == np.argmin(curve) + 1
    assert log_loss(y[held], model.predict_proba(X[held])) == pytest.approx(min(curve), rel=1e-4)


def test_held_out_rows_are_whole_groups_and_are_not_trained_on():
    groups = np.arange(len(y)) // 5
    model = EarlyStoppingMLPClassifier(max_iter=1, random_state=0)
    before = model.fit(X, y, groups).predict_proba(X)
    held = model.held_out_
    assert 0.1 <= held.mean() < 0.15
    assert not set(groups[held]) & set(groups[~held])
    altered = np.where(held[:, None], 9.0, X)
    assert np.array_equal(model.fit(altered, y, groups).predict_proba(X), before)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=1, max_size=60))
def test_holding_out_splits_no_group_and_takes_no_class_away(rows):
    labels, groups = np.array(rows).T
    held = hold_out(labels, groups, 0.3, np.random.RandomState(0))
    assert not set(groups[held]) & set(groups[~held])
    assert set(labels[~held]) == set(labels)


def test_a_single_group_is_trained_on_whole():
    model = EarlyStoppingMLPClassifier(max_iter=3).fit(X, y, np.zeros(len(y)))
    assert not model.held_out_.any()
    assert model.validation_loss_curve_ == []


@pytest.mark.parametrize("solver", ["sgd", "adam"])
def test_momentum_and_weight_decay_act(solver):
    def weights(**params):
        model = EarlyStoppingMLPClassifier(
            solver=solver, max_iter=5, early_stopping=False, random_state=0, **params
        )
        return np.linalg.norm(model.fit(X, y).network_.coefs_[0])

    assert weights(alpha=5) < 0.9 * weights()
    assert weights(momentum=0.0) != weights()


def test_defaults_learn_digits():
    X, y = load_digits(return_X_y=True)
    model = EarlyStoppingMLPClassifier(random_state=0).fit(X[::2] / 16, y[::2])
    assert model.score(X[1::2] / 16, y[1::2]) > 0.94


def test_the_targets_units_do_not_matter():
    X, y = make_friedman1(300, random_state=0)
    model = EarlyStoppingMLPRegressor(max_iter=30, random_state=0)
    plain = model.fit(X - 0.5, y).predict(X - 0.5)
    assert model.score(X - 0.5, y) > 0.8
    assert model.fit(X - 0.5, 1e6 * y + 1e9).predict(X - 0.5) == pytest.approx(1e6 * plain + 1e9)


def test_ctrl_c_stops_the_fit(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        EarlyStoppingMLPClassifier().fit(X, y)
