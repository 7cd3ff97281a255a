import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import ensemble, preprocessing
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, load_wine
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from evalharness.core import InputError, Problem
from evalharness.learners import Answer
from evalharness.learners.definition import PREPARATIONS
from evalharness.learners.preparation import Prepare, suitable_preparation
from tests.learners.tables import messy

STYLES = [style for style in PREPARATIONS if style not in ("raw", "text")]


def cells(matrix):
    return pd.DataFrame(matrix.toarray() if sparse.issparse(matrix) else matrix)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("kind", ["classification", "regression"])
def test_a_rows_encoding_does_not_depend_on_the_rows_beside_it(style, kind):
    train, new = messy(kind), messy(kind, seed=1).features
    prepare = Prepare(style, kind).fit(train.features, train.target)
    together = cells(prepare.transform(new))
    alone = [cells(prepare.transform(new.iloc[[row], ::-1])) for row in range(8)]
    pd.testing.assert_frame_equal(pd.concat(alone, ignore_index=True), together[:8])
    assert together.shape[1] == len(prepare.get_feature_names_out())
    assert style in ("frame", "codes") or np.isfinite(together.to_numpy()).all()
    assert sparse.issparse(prepare.transform(new)) == (style in ("scaled", "unscaled", "counts"))


@pytest.mark.parametrize("style", STYLES)
def test_columns_with_nothing_in_them_never_fail(style):
    nothing = pd.Series([None] * 4)
    types = ["float64", "category", "datetime64[us]", "str"]
    train = pd.DataFrame({name: nothing.astype(name) for name in types})
    new = pd.DataFrame(dict(zip(types, [[np.inf], ["a"], [pd.Timestamp(0)], ["b"]], strict=True)))
    prepare = Prepare(style).fit(train, [0, 1, 0, 1])
    assert prepare.transform(new).shape == (1, len(prepare.get_feature_names_out()))


def test_numbers_are_imputed_and_scaled_as_scikit_learn_does():
    table = load_wine(as_frame=True).data
    table.iloc[::7, 2] = np.nan
    train, new = table[:120], table[120:]
    peer = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(train)
    ours = Prepare("scaled").fit(train).transform(new)
    np.testing.assert_allclose(ours[:, :-1], peer.transform(new), atol=1e-9)
    assert np.array_equal(ours[:, -1], new.iloc[:, 2].isna())


def test_pixels_keep_their_distances():
    pixels = load_digits(as_frame=True).data
    scaled = Prepare("scaled").fit_transform(pixels)
    before, after = (np.linalg.norm(np.diff(m, axis=0), axis=1) for m in (pixels, scaled))
    assert np.ptp(after / before) < 1e-9


def test_columns_in_other_units_keep_their_own_scale_beside_pixels():
    rng = np.random.default_rng(0)
    percentages, rates = rng.uniform(0, 100, (200, 50)), rng.uniform(0, 0.01, (200, 5))
    table = pd.DataFrame(np.hstack([percentages, rates]))
    np.testing.assert_allclose(Prepare("scaled").fit_transform(table).std(axis=0)[50:], 1)


def test_text_is_tf_idf_of_the_training_vocabulary():
    train = pd.DataFrame({"t": ["cheap pills pills", "see you soon", None]}, dtype="str")
    new = pd.DataFrame({"t": ["cheap unseen soon"]}, dtype="str")
    peer = TfidfVectorizer(sublinear_tf=True).fit(train.t.fillna(""))
    ours = Prepare("scaled").fit(train).transform(new)
    np.testing.assert_allclose(ours.toarray(), peer.transform(new.t).toarray())


def test_many_levels_become_one_column_that_does_not_hold_its_own_rows_target():
    rng = np.random.default_rng(0)
    levels = rng.integers(0, 500, 2000)
    table = pd.DataFrame({"shop": pd.Categorical(levels.astype(str))})
    noise, signal = rng.integers(0, 2, 2000), levels % 2
    assert roc_auc_score(noise, Prepare().fit_transform(table, noise)) < 0.56
    assert roc_auc_score(signal, Prepare().fit_transform(table, signal)) > 0.95


def test_a_missing_column_is_named():
    workload = messy()
    prepare = Prepare().fit(workload.features, workload.target)
    with pytest.raises(InputError, match="lacks: colour"):
        prepare.transform(workload.features.drop(columns="colour"))


@pytest.mark.parametrize(
    ("labels", "classes", "codes"),
    [
        ([1.0, 0.0, 5.0], ["0", "1"], [1, 0, -2]),
        (["1", "0"], ["0.0", "1.0"], [1, 0]),
        ([True, False], ["0", "1"], [1, 0]),
        ([True, False], ["true", "false"], [0, 1]),
        (["a", "A", "None"], ["A", "None", "a"], [2, 0, 1]),
        (["01", "1", "1.0"], ["1", "01"], [1, 0, -2]),
    ],
)
def test_labels_are_matched_by_name_and_then_by_value(labels, classes, codes):
    problem = Problem(kind="classification", classes=classes)
    assert Answer(labels).output(problem, len(labels)).prediction.tolist() == codes


def test_probability_columns_follow_the_problems_classes():
    answer = Answer(["a"], np.array([[0.7, 0.2, 0.1]]), classes=["a", "b", "other"])
    output = answer.output(Problem(kind="classification", classes=["b", "c", "a"]), 1)
    assert output.probabilities.tolist() == [[0.2, 0.0, 0.7]]


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        (ensemble.ExtraTreesRegressor(), "unscaled"),
        (ensemble.GradientBoostingClassifier(), "unscaled"),
        (ensemble.BaggingClassifier(), "scaled"),
        (make_pipeline(preprocessing.RobustScaler(with_centering=False), SVC()), "unscaled"),
        (make_pipeline(preprocessing.PolynomialFeatures(), SVC()), "scaled"),
        (make_pipeline(preprocessing.OneHotEncoder(), SVC()), "raw"),
        (make_pipeline(make_column_transformer(("drop", [0])), SVC()), "raw"),
    ],
)
def test_an_estimator_gets_the_preparation_that_it_lacks(estimator, expected):
    assert suitable_preparation(estimator) == expected
