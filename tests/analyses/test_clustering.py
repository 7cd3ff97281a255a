import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_valid_linkage
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score, silhouette_score
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import evalharness
from evalharness.core import Problem
from evalharness.estimators import UPGMA
from evalharness.scoring import SCORERS, Outcomes
from tests.tables import split_of


@pytest.fixture
def blobs():
    X, y = make_blobs(200, centers=[(0, 0), (9, 0), (0, 9)], random_state=0)
    return pd.DataFrame({"x": X[:, 0], "y": X[:, 1], "label": y})


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), max_size=40))
def test_agreement_is_scikit_learns(pairs):
    labels, clusters = np.array([(0, 0), (0, 0), (1, 1), *pairs]).T
    outcomes = Outcomes(Problem(kind="clustering", classes=list("abcd")), labels, clusters)
    for name, theirs in (
        ("adjusted_rand", adjusted_rand_score),
        ("nmi", normalized_mutual_info_score),
    ):
        assert SCORERS[name].value(outcomes) == pytest.approx(theirs(labels, clusters), abs=1e-9)


def test_upgma_is_an_estimator_that_agrees_with_scikit_learn():
    check_estimator(UPGMA(), on_skip=None)
    X = np.random.default_rng(0).normal(size=(60, 3))
    theirs = AgglomerativeClustering(4, linkage="average").fit_predict(X)
    assert adjusted_rand_score(theirs, UPGMA(4).fit_predict(X)) == 1


def test_each_clusterer_finds_three_blobs_in_held_out_rows(blobs):
    run = evalharness.run(blobs, kind="clustering", test=True, jobs=1)
    assert [model.name for model in run.models] == ["dummy", "k-means", "hierarchical", "som"]
    for model in run.models[1:]:
        assert model.metrics["validation"]["adjusted_rand"].value > 0.9
    assert abs(run.model("dummy").metrics["test"]["silhouette"].value) < 0.1
    assert is_valid_linkage(np.array(run.model("hierarchical").analyses[0].dendrogram.linkage))

    stored = pd.read_parquet(run.path / "predictions.parquet").query("model == 'k-means'")
    stored = stored[stored.split == "validation"]
    scaler = StandardScaler().fit(blobs[["x", "y"]][split_of(blobs, kind="clustering").parts == 0])
    expected = silhouette_score(
        scaler.transform(blobs.loc[stored.row, ["x", "y"]]), stored.prediction
    )
    assert run.model("k-means").metrics["validation"]["silhouette"].value == pytest.approx(expected)


def test_without_labels_there_is_only_the_silhouette(blobs):
    run = evalharness.run(blobs[["x", "y"]], kind="clustering", learners=["k-means"], jobs=1)
    assert (list(run.metrics), run.model("k-means").params) == (["silhouette"], {"n_clusters": 3})
