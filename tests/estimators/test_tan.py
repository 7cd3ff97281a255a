from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import mutual_info_score
from sklearn.naive_bayes import CategoricalNB

from evalharness.core import InputError
from evalharness.estimators import TANClassifier


def chain(rows=1500):
    """Each column is the one before plus the class, modulo 3, four times in five."""
    random = np.random.default_rng(0)
    y, columns = random.integers(0, 3, rows), [random.integers(0, 3, rows)]
    for _ in range(3):
        noise = random.integers(0, 3, rows)
        columns.append(np.where(random.random(rows) < 0.8, (columns[-1] + y) % 3, noise))
    return np.column_stack(columns).astype(float), y


X, y = chain()
model = TANClassifier(categorical_features=[0, 1, 2, 3]).fit(X, y)


def test_it_finds_the_chain_that_naive_bayes_cannot_use():
    assert model.parents_.tolist() == [-1, 0, 1, 2]
    assert model.score(X, y) > 0.9 > 0.45 > CategoricalNB().fit(X, y).score(X, y)


def test_dependence_is_conditional_mutual_information():
    a, b = X[:, 0].astype(int), X[:, 2].astype(int)
    nats = sum(np.mean(y == k) * mutual_info_score(a[y == k], b[y == k]) for k in range(3))
    assert model.dependence_[0, 2] == pytest.approx(nats / np.log(2))


def test_heavy_smoothing_gives_naive_bayes():
    smooth = TANClassifier(alpha=1e12, categorical_features=[0, 1, 2, 3]).fit(X, y)
    assert np.allclose(smooth.predict_proba(X), CategoricalNB(alpha=0.5).fit(X, y).predict_proba(X))


@given(st.lists(st.lists(st.sampled_from([0, 1, 2, np.nan]), min_size=4, max_size=4), min_size=1))
def test_missing_cells_are_summed_out(rows):
    for row, found in zip(rows, model.predict_proba(rows), strict=True):
        options = [range(3) if np.isnan(v) else [model.bins_[i][v]] for i, v in enumerate(row)]
        joint = model.class_prior_ * sum(
            np.prod([model.tables_[i][:, (0, *cells)[i], cells[i]] for i in range(4)], axis=0)
            for cells in product(*options)
        )
        assert found == pytest.approx(joint / joint.sum())


def test_a_table_too_wide_is_refused():
    with pytest.raises(InputError, match="at most 6,000"):
        TANClassifier().fit(np.random.default_rng(0).random((10, 1300)), np.arange(10) % 2)
