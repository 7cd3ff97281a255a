import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalharness.estimators import DisjointBoostClassifier, StumpBoostClassifier
from evalharness.estimators.boosting import Hypothesis, Threshold
from evalharness.estimators.disjoint import Events

RANDOM = np.random.default_rng(0)
X, NEW = RANDOM.normal(size=(2, 200, 4)).round(1)
X[:, 3] = X[:, 0]  # Twins in training, which the new rows tell apart.
Y = (X[:, 0] + X[:, 1] * X[:, 2] + RANDOM.normal(0, 0.5, 200) > 0).astype(int)


def stump(feature, value):
    return Hypothesis(frozenset([Threshold(feature, value)]))


STUMPS = [*StumpBoostClassifier(12).fit(X, Y).votes_, stump(0, 0.35), stump(3, 0.35)]


@given(st.permutations(STUMPS), st.lists(st.sampled_from(STUMPS)), st.sampled_from([1, 5, 40]))
def test_order_and_repeats_of_hypotheses_change_nothing(shuffled, repeats, most):
    first, second = (Events(one, X, Y, most, 2.0) for one in (STUMPS, repeats + shuffled))
    assert (first.probabilities(NEW) == second.probabilities(NEW)).all()


def test_the_widest_cells_vote_with_their_own_smoothed_frequencies():
    cells = pd.Series(Y).groupby([one.sides(X) for one in STUMPS])
    sizes, hits = cells.transform("size"), cells.transform("sum")
    events = Events(STUMPS, X, Y, 5, 2.0)
    widest = sizes > cells.size().nlargest(6).iloc[-1]
    expected = (hits + 2 * Y.mean()) / (sizes + 2)
    assert widest.sum() > 40
    assert events.probabilities(X)[widest, 1] == pytest.approx(expected[widest])
    assert events.levels[-1].is_kept.sum() == 5 < cells.ngroups


def test_a_row_in_no_kept_cell_falls_back_to_a_coarser_one():
    rows = np.array([[0, 0]] * 5 + [[0, 1]] + [[1, 0]] * 4)
    labels = np.array([0] * 5 + [1] + [1] * 4)
    events = Events([stump(1, 0.5), stump(0, 0.5)], rows, labels, 2, 1.0)
    said = events.probabilities(np.array([[0, 0], [0, 1], [1, 1]]))[:, 1]
    # A kept cell; one of a single row, which is not kept; and one that no training row was in.
    assert said == pytest.approx([0.5 / 6, 1.5 / 7, 4.5 / 5])


def test_copied_columns_change_nothing():
    once, thrice = (DisjointBoostClassifier().fit(np.tile(X, n), Y) for n in (1, 3))
    assert (once.predict_proba(NEW) == thrice.predict_proba(np.tile(NEW, 3))).all()
