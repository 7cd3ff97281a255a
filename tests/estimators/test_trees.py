import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.datasets import load_wine
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from evalharness.core import InputError
from evalharness.data.readers import read_table
from evalharness.estimators import C45Classifier, ID3Classifier, _splits, _tree

tables = arrays(float, (30, 4), elements=st.integers(0, 3), fill=st.nothing())
holed = arrays(float, (30, 4), elements=st.sampled_from([0, 1, 2, np.nan]), fill=st.nothing())
labels = arrays(int, 30, elements=st.integers(0, 2), fill=st.nothing())


def arff(shared, name):
    frame = read_table(shared / "data" / "arff" / f"{name}.arff").frame
    return frame.iloc[:, :-1], frame.iloc[:, -1]


@given(tables, labels)
def test_gain_is_mutual_information(X, y):
    tree = ID3Classifier(categorical_features=[0, 1, 2, 3]).fit(X, y)
    expected = [mutual_info_score(cells.astype(int), y) / np.log(2) for cells in X.T]
    assert list(tree.gains_.values()) == pytest.approx(expected, abs=1e-9)


@given(tables, labels)
def test_id3_separates_all_rows_that_differ(X, y):
    ours = ID3Classifier(categorical_features=[0, 2]).fit(X, y).predict_proba(X)
    assert np.allclose(ours, DecisionTreeClassifier().fit(X, y).predict_proba(X))


def test_thresholds_match_scikit_learns_entropy_tree():
    X, y = load_wine(return_X_y=True)
    theirs = DecisionTreeClassifier(criterion="entropy", max_depth=2).fit(X, y)
    assert np.allclose(
        ID3Classifier(max_depth=2).fit(X, y).predict_proba(X), theirs.predict_proba(X)
    )


@given(X=holed, y=labels)
def test_fractional_rows_lose_no_weight(monkeypatch, X, y):
    monkeypatch.setattr(_tree, "LIGHTEST", 0)
    tree = C45Classifier(confidence=None, categorical_features=[0, 1]).fit(X, y)
    counts = np.unique(y, return_counts=True)[1]
    assert sum(leaf for _, leaf in _tree.paths(tree.levels_)) == pytest.approx(counts)
    assert np.allclose(tree.predict_proba(X).sum(axis=1), 1)
    assert tree.predict_proba(np.full((1, 4), np.nan))[0] == pytest.approx(counts / 30)


def test_a_row_is_not_shared_among_hundreds_of_branches():
    X = pd.DataFrame({"name": pd.Categorical([*range(300), *[None] * 100])})
    tree = ID3Classifier().fit(X, [0, 1] * 150 + [1] * 100)
    assert tree.leaf_sizes().tolist() == [1] * 300
    assert tree.predict_proba(X[-1:])[0] == pytest.approx([150 / 400, 250 / 400])


def test_working_in_blocks_changes_nothing(monkeypatch):
    X, y = load_wine(return_X_y=True)
    X[::7, ::2] = np.nan
    whole = C45Classifier().fit(X, y).predict_proba(X)
    monkeypatch.setattr(_splits, "MOST_CELLS", 500)
    monkeypatch.setattr(_tree, "PREDICTED_AT_ONCE", 50)
    assert np.allclose(C45Classifier().fit(X, y).predict_proba(X), whole)


def test_quinlans_pruning_example():
    # C4.5: Programs for Machine Learning, chapter 4: leaves of 6, 9 and 1 rows give way to one.
    limits = _tree.pessimistic_errors(np.array([[6.0, 0], [9, 0], [0, 1]]), 0.25) / [6, 9, 1]
    assert limits == pytest.approx([0.206, 0.143, 0.750], abs=0.001)
    X, y = pd.DataFrame({"vote": ["n"] * 6 + ["y"] * 9 + ["u"]}), ["d"] * 15 + ["r"]
    assert len(C45Classifier(confidence=None).fit(X, y).rules()) == 3
    assert C45Classifier().fit(X, y).rules() == ["ALWAYS d (15 of 16)"]


def test_gain_ratio_resists_a_column_of_many_values():
    y = np.arange(40) % 2
    X = pd.DataFrame({"pair": np.arange(40) % 10, "sign": y, "noise": np.arange(40) // 20})
    X.loc[0, "sign"] = 1
    X = X.astype("category")
    assert ID3Classifier().fit(X, y).rules()[0].startswith("IF pair")
    assert C45Classifier().fit(X, y).rules()[0].startswith("IF sign")


def test_the_tree_for_vote_is_the_one_that_j48_prints(shared):
    rules = C45Classifier().fit(*arff(shared, "vote")).rules()
    assert len(rules) == 6
    assert "IF physician-fee-freeze = n THEN democrat (249.7 of 253.4)" in rules


def test_a_frame_and_its_codes_give_one_tree(shared):
    X, y = arff(shared, "labor")
    nominal = (X.dtypes == "category").to_numpy()
    codes = X.apply(lambda c: c.cat.codes.replace(-1, np.nan) if c.dtype == "category" else c)
    from_codes = C45Classifier(categorical_features=nominal).fit(codes.to_numpy(), y)
    assert np.allclose(
        from_codes.predict_proba(codes.to_numpy()), C45Classifier().fit(X, y).predict_proba(X)
    )


def test_categories_are_matched_by_name_and_an_unseen_one_is_missing():
    tree = ID3Classifier().fit(pd.DataFrame({"c": list("aaab")}), [0, 0, 0, 1])
    later = pd.DataFrame({"c": pd.Categorical(["b", "new", None], categories=["new", "b"])})
    assert tree.predict_proba(later)[:, 1].tolist() == [1, 0.25, 0.25]


@pytest.mark.parametrize("named", [["nope"], [7], [True]])
def test_categorical_features_must_exist(named):
    with pytest.raises(InputError, match="categorical_features"):
        C45Classifier(categorical_features=named).fit(np.eye(2), [0, 1])
