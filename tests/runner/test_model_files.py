"""Other libraries' own files under --fitted, against those libraries' predictions."""

import joblib
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import LinearSVC

import evalharness
from evalharness import InputError
from evalharness.store.predictions import read_predictions
from tests.runner.test_boosters import table

TRAIN, HELD = table()
X, y, NEW = TRAIN.drop(columns="target"), TRAIN.target, HELD.drop(columns="target")
NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(90, 2)).round(3), columns=["b", "a"])
WORDS = np.array(["low", "mid", "high"])[np.digitize(NUMBERS.b + NUMBERS.a / 2, [-0.5, 0.5])]


def ask(path, rows=HELD, **options):
    rows.to_csv(held := path.parent / "held.csv", index=False)
    run = evalharness.run(held, fitted={"m": path}, all_items=True, jobs=1, **options)
    return read_predictions(run, ["m"], "test").frame.sort_values("row")


def light(objective="binary", features=X, target=y, **more):
    settings = {"objective": objective, "min_data_per_group": 5, "verbose": -1, "num_threads": 1}
    return lightgbm.train(settings | more, lightgbm.Dataset(features, target), 8)


def extreme(objective="binary:logistic"):
    rows = xgboost.DMatrix(X, y, enable_categorical=True)
    return xgboost.train({"objective": objective, "nthread": 1}, rows, 8)


def own(booster):
    is_light = isinstance(booster, lightgbm.Booster)
    return booster.predict(NEW if is_light else xgboost.DMatrix(NEW, enable_categorical=True))


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (light, "m.txt"),
        (light, "m.pkl"),
        (extreme, "m.json"),
        (extreme, "m.ubj"),
        (extreme, "m.pkl"),
    ],
)
def test_a_boosters_file_gives_its_own_probabilities(make, name, tmp_path):
    booster, path = make(), tmp_path / name
    joblib.dump(booster, path) if name.endswith("pkl") else booster.save_model(path)
    shuffled = HELD[["size", "shop", "x", "home town", "target"]]
    assert ask(path, shuffled).p_1.to_numpy() == pytest.approx(own(booster))


@pytest.mark.parametrize(("make", "objective"), [(light, "poisson"), (extreme, "count:poisson")])
def test_a_booster_of_quantities_is_no_classifier(make, objective, tmp_path):
    (booster := make(objective)).save_model(path := tmp_path / "m.json")
    assert ask(path, kind="regression").prediction.to_numpy() == pytest.approx(own(booster))
    with pytest.raises(InputError, match="gives no probabilities of classes"):
        ask(path)


def test_a_lightgbm_file_from_windows_or_cut_short(tmp_path):
    text, path = (booster := light()).model_to_string(), tmp_path / "m.txt"
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert ask(path).p_1.to_numpy() == pytest.approx(own(booster))
    path.write_text(text[: len(text) // 3])
    with pytest.raises(InputError, match="cut short"):
        ask(path)


def test_an_estimator_that_stopped_early_uses_its_best_round(tmp_path):
    model = xgboost.XGBClassifier(early_stopping_rounds=5, enable_categorical=True, n_jobs=1)
    model.fit(X, y, eval_set=[(NEW, 1 - HELD.target)], verbose=False)
    model.save_model(path := tmp_path / "m.json")
    assert ask(path).p_1.to_numpy() == pytest.approx(model.predict_proba(NEW)[:, 1])


def test_codes_are_never_guessed_to_be_classes(tmp_path):
    order = ["mid", "low", "high"]
    codes = pd.Index(order).get_indexer(WORDS)
    booster = light("multiclass", NUMBERS.to_numpy(), codes, num_class=3)
    booster.save_model(path := tmp_path / "m.txt")
    rows = NUMBERS.assign(target=WORDS)
    found = ask(path, rows, fitted_classes={"m": order})
    expected = booster.predict(NUMBERS.to_numpy())
    assert found[["p_mid", "p_low", "p_high"]].to_numpy() == pytest.approx(expected)
    with pytest.raises(InputError, match="--fitted-classes m="):
        ask(path, rows)
    for wrong in (["mid", "low"], ["mid", "low", "low"]):
        with pytest.raises(InputError, match="a different class for each"):
            ask(path, rows, fitted_classes={"m": wrong})


@pytest.mark.parametrize("content", [b'{"tree_info": []}', b"a,b\n1,2\n", b""])
def test_a_file_that_is_no_model_is_told_the_formats(content, tmp_path):
    (path := tmp_path / "m.json").write_bytes(content)
    with pytest.raises(InputError, match="save_model") as caught:
        ask(path)
    assert "KeyError" not in str(caught.value)


def as_onnx(model, rows, path, **options):
    pytest.importorskip("onnxruntime", reason="onnxruntime has no build for this Python")
    why = "skl2onnx does not import with this scikit-learn"
    to_onnx = pytest.importorskip("skl2onnx", reason=why, exc_type=ImportError).to_onnx
    path.write_bytes(to_onnx(model, rows[:1], options=options or None).SerializeToString())
    return path


@pytest.mark.parametrize("zipmap", [True, False])
@pytest.mark.parametrize("make", [LogisticRegression, GaussianNB])
def test_onnx_probabilities_go_to_their_classes(make, zipmap, tmp_path):
    matrix = NUMBERS.to_numpy("float32")
    model = make().fit(matrix, WORDS)
    path = as_onnx(model, matrix, tmp_path / "m.onnx", zipmap=zipmap)
    found = ask(path, NUMBERS.assign(target=WORDS))
    chances = found[[f"p_{name}" for name in model.classes_]].to_numpy()
    assert chances == pytest.approx(model.predict_proba(matrix), abs=1e-5)
    assert list(found.prediction) == list(model.predict(matrix))


def test_onnx_margins_and_quantities(tmp_path):
    matrix, path = NUMBERS.to_numpy("float32"), tmp_path / "m.onnx"
    model = LinearSVC().fit(matrix, WORDS == "low")
    model.classes_ = np.array([0, 1])
    found = ask(as_onnx(model, matrix, path), NUMBERS.assign(target=(WORDS == "low") * 1))
    assert found.d_1.to_numpy() == pytest.approx(model.decision_function(matrix), abs=1e-5)
    model = LinearRegression().fit(matrix, target := np.sin(matrix.sum(axis=1)))
    found = ask(as_onnx(model, matrix, path), NUMBERS.assign(target=target))
    assert found.prediction.to_numpy() == pytest.approx(model.predict(matrix), abs=1e-5)


def test_onnx_inputs_are_matched_by_name(tmp_path):
    rows = NUMBERS.astype("float32").assign(**{"home town": np.resize(["Oak", "Ash"], 90)})
    encode = make_column_transformer((OneHotEncoder(), [2]), ("passthrough", [0, 1]))
    model = make_pipeline(encode, LogisticRegression()).fit(rows, WORDS)
    path = as_onnx(model, rows.astype({"home town": object}), tmp_path / "m.onnx")
    found = ask(path, rows.iloc[:, ::-1].assign(target=WORDS))
    assert found.p_high.to_numpy() == pytest.approx(model.predict_proba(rows)[:, 0], abs=1e-5)


@pytest.mark.slow
def test_mlflow_folders(tmp_path):
    import mlflow.lightgbm
    import mlflow.onnx
    import mlflow.sklearn
    import onnx

    rows, bare = NUMBERS.assign(target=WORDS), {"pip_requirements": []}
    model = LogisticRegression().fit(NUMBERS, WORDS)
    mlflow.sklearn.save_model(model, tmp_path / "sklearn", **bare)
    graph = onnx.load(as_onnx(model, NUMBERS.to_numpy("float32"), tmp_path / "m.onnx"))
    mlflow.onnx.save_model(graph, tmp_path / "onnx", **bare)
    for name in ("sklearn", "onnx"):
        found = ask(tmp_path / name, rows).p_high.to_numpy()
        assert found == pytest.approx(model.predict_proba(NUMBERS)[:, 0], abs=1e-5)
    mlflow.lightgbm.save_model(booster := light(), tmp_path / "light", **bare)
    assert ask(tmp_path / "light").p_1.to_numpy() == pytest.approx(own(booster))

    class Rule(mlflow.pyfunc.PythonModel):
        def predict(self, context, model_input, params=None):
            return np.where(model_input.iloc[:, 0] > 0, "high", "low")

    signature = mlflow.models.infer_signature(NUMBERS)
    mlflow.pyfunc.save_model(tmp_path / "rule", python_model=Rule(), signature=signature, **bare)
    found = ask(tmp_path / "rule", rows[["a", "b", "target"]])
    assert list(found.prediction == "high") == list(NUMBERS.b > 0)

    run = evalharness.run(rows, fitted={"m": tmp_path / "rule"}, jobs=1)
    (tmp_path / "rule" / "python_model.pkl").write_bytes(b"another")
    with pytest.raises(InputError, match="has changed"):
        evalharness.test(run)


@pytest.mark.parametrize(
    ("columns", "classes", "is_doubted"),
    [(["b", "a"], ["ok", "bad"], False), (["b", "a"], ["bad", "ok"], True), (["a", "b"], [], True)],
)
def test_an_incumbent_that_is_read_the_wrong_way_round_gives_no_verdict(
    columns, classes, is_doubted, tmp_path
):
    is_bad = (NUMBERS.b - NUMBERS.a > 0).to_numpy()
    model = LogisticRegression().fit(NUMBERS.to_numpy(), is_bad.astype(int))
    rows = NUMBERS[columns].assign(target=np.where(is_bad, "bad", "ok") if classes else is_bad)
    options = {"fitted_classes": {"m": classes}} if classes else {}
    run = evalharness.run(rows, fitted={"m": model}, jobs=1, test=True, **options)
    policy = tmp_path / "policy.toml"
    text = (
        'candidate = "m"\nallow_unverified = true\n[[rules]]\nmetric = "accuracy"\nat_least = 0.1'
    )
    policy.write_text(text)
    assert (evalharness.gate(run, policy).verdict == "invalid") is is_doubted
    policy.write_text(f'allow = ["m"]\n{text}')
    assert evalharness.gate(run, policy).verdict != "invalid"


def test_a_model_that_names_its_classes_is_not_turned_round():
    rows = NUMBERS.assign(target=np.where(NUMBERS.b > NUMBERS.a, "Yes", "No"))
    model = LogisticRegression().fit(NUMBERS, rows.target)
    with pytest.raises(InputError, match="names its classes itself"):
        evalharness.run(rows, fitted={"m": model}, fitted_classes={"m": ["Yes", "No"]}, jobs=1)
