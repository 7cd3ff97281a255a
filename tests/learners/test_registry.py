import subprocess
import sys

import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import CategoricalNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from evalharness.core import InputError
from evalharness.learners import (
    LEARNERS,
    Learner,
    Shape,
    default_learners,
    estimate_seconds,
    learner,
    resolve_learner,
    with_grid,
)
from tests.learners.tables import messy, plain, tuned

SMALL = Shape("classification", 490, 8, 2)
NUMERIC = Shape("regression", 490, 8)


def test_listing_learners_imports_nothing_heavy():
    code = (
        "import sys; from evalharness.learners import LEARNERS; "
        "assert all(entry.summary for entry in LEARNERS.values()); "
        "print({'pandas', 'scipy', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("forrest", "Did you mean forest"),
        ("linear", "linear is for regression"),
        ("sklearn.svm:SVX", "Did you mean .*SVC"),
        ("sklearn.svm:SVR", "is a regressor"),
        ("no_such_module:Thing", "Cannot load no_such_module"),
        ("no/such/file.py:thing", "Cannot load no/such/file.py"),
        ("sklearn.pipeline:Pipeline", "without arguments"),
        ("sklearn.preprocessing:StandardScaler", "has no predict"),
        (42, "not a scikit-learn estimator"),
    ],
)
def test_a_wrong_learner_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        resolve_learner(spec, SMALL)


@pytest.mark.parametrize(
    ("estimator", "preparation"),
    [
        (SVC(), "scaled"),
        (LinearDiscriminantAnalysis(), "scaled-dense"),
        (ExtraTreesClassifier(), "unscaled"),
        (MultinomialNB(), "counts"),
        (CategoricalNB(), "counts-dense"),
        (make_pipeline(CountVectorizer(), MultinomialNB()), "text"),
        (make_pipeline(StandardScaler(), SVC()), "unscaled-dense"),
        (make_pipeline(SimpleImputer(), SVC()), "raw"),
    ],
)
def test_any_estimator_gets_a_preparation_that_suits_it(estimator, preparation):
    assert resolve_learner(estimator, SMALL).prepare == preparation


def test_a_pipeline_that_begins_with_a_vectoriser_gets_the_text(executor):
    words = Learner("words", make_pipeline(CountVectorizer(), MultinomialNB()))
    assert tuned([words], messy(), executor)[0].candidates[0].score > 0.9
    assert "--text COLUMN" in tuned([words], plain(), executor)[0].error


def test_a_class_in_a_file_runs_on_workers(tmp_path, executor):
    (path := tmp_path / "my models.py").write_text(
        "from sklearn.dummy import DummyClassifier\n"
        "ANSWER = 'yes'\n"
        "class Always(DummyClassifier):\n"
        "    def predict(self, X): return [ANSWER] * len(X)\n"
    )
    [result] = tuned([resolve_learner(f"{path}:Always", SMALL)], plain(), executor)
    assert (result.learner.name, set(result.output.prediction)) == ("Always", {1})


def test_a_decorated_factory_is_found_by_name():
    @learner("mine", kinds="classification")
    def mine(shape):
        """A summary."""
        return Learner("other", SVC(C=shape.rows))

    try:
        found = resolve_learner("mine", SMALL)
        assert (found.name, found.estimator.C, LEARNERS["mine"].summary) == (
            "mine",
            490,
            "A summary.",
        )
        assert "mine" not in default_learners(SMALL, 5)[0]
    finally:
        del LEARNERS["mine"]


@pytest.mark.parametrize("shape", [SMALL, NUMERIC])
def test_a_grid_replaces_the_default_and_uses_the_estimators_own_names(shape):
    svm = resolve_learner("svm", shape)
    assert with_grid(svm, {"C": [1, 2], "kernel": "rbf"}).candidates() == [
        {"C": 1, "kernel": "rbf"},
        {"C": 2, "kernel": "rbf"},
    ]
    assert {each["kernel"] for each in svm.candidates()} == {"linear", "poly", "rbf", "sigmoid"}
    with pytest.raises(InputError, match="Did you mean n_neighbors"):
        with_grid(resolve_learner("knn", shape), {"n_neighbours": [1]})
    with pytest.raises(InputError, match="no values"):
        with_grid(svm, {"C": []})


def test_a_pipelines_parameter_needs_no_prefix():
    pipeline = make_pipeline(StandardScaler(), SVC())
    assert Learner("p", pipeline, {"C": [3]}).candidates() == [{"svc__C": 3}]


def test_small_tables_get_every_default_and_large_ones_a_reason():
    names, left_out = default_learners(SMALL, 5)
    assert (len(names), left_out) == (11, {})
    large = Shape("regression", 200_000, 42)
    names, left_out = default_learners(large, 1)
    assert {"dummy", "linear", "gradient-boosting"} <= set(names)
    assert "200,000 rows" in left_out["svm"]
    assert estimate_seconds([resolve_learner("svm", large)], large, 1) > 3600


def test_a_learner_that_shares_work_has_the_identity_that_runs_of_0_1_0_recorded():
    """Or they could not be tested. This learner's digest holds no library's version."""
    learner = resolve_learner("adaboost", Shape("classification", 1000, 10, 2))
    assert learner.describe()["digest"].startswith("a1d89520fd015479")
