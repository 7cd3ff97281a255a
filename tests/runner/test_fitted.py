import io
import json

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from typer.testing import CliRunner

import evalharness
from evalharness import InputError
from evalharness.cli import app
from evalharness.core.commands import Execution
from evalharness.runner.fitted import FittedModels
from evalharness.runner.reopening import reopen, reread
from evalharness.store.predictions import read_predictions

NUMBERS = ["z", "a", "m"]


@pytest.fixture
def file(tmp_path):
    """Columns out of alphabetical order, and cells that our reader tidies but pandas keeps."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(300, 3)), columns=NUMBERS)
    frame["town"] = random.choice([" Ash", " Elm", " ?"], 300)
    frame["member"] = random.random(300) < 0.5
    lean = frame.z - 2 * frame.m + (frame.town == " Ash") + frame.member + random.normal(size=300)
    frame["target"] = np.where(lean > 1, " high", " low")
    frame.to_csv(tmp_path / "data.csv", index=False)
    return tmp_path / "data.csv"


def pipeline(frame):
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["town", "member"]), remainder="passthrough"
    )
    inputs = frame[["member", "m", "town", "z", "a"]]
    return make_pipeline(encode, LogisticRegression()).fit(inputs, frame.target)


def run(data, **options):
    return evalharness.run(data, jobs=1, **options)


def stored(record, model="m"):
    return read_predictions(record, [model]).frame


def assert_same_as(record, model, inputs):
    found = stored(record)
    assert found.p_high.to_numpy() == pytest.approx(model.predict_proba(inputs)[found.row, 0])


def test_two_saved_models_are_compared_on_rows_that_neither_saw(file, tmp_path):
    frame = pd.read_csv(file)
    models = {"old": pipeline(frame[:30]), "new": pipeline(frame[:100])}
    frame[:100].iloc[::-1, ::-1].astype({"z": "float32"}).to_parquet(tmp_path / "seen.parquet")
    words = ["run", str(file), "--trained-on", str(tmp_path / "seen.parquet"), "--baseline", "old"]
    for name, model in models.items():
        joblib.dump(model, tmp_path / f"{name}.joblib")
        words += ["--fitted", f"{name}={tmp_path / name}.joblib"]
    document = json.loads(CliRunner().invoke(app, [*words, "--jobs", "1", "--json"]).stdout)
    assert [model["name"] for model in document["models"]] == ["dummy", "old", "new"]
    assert (document["isolation"], document["selected"]) == ("unverified", None)
    (finding,) = [one for one in document["findings"] if one["kind"] == "trained_on"]
    assert finding["evidence"] == {"rows": 100}
    record = evalharness.test(jobs=1)
    assert read_predictions(record).frame.row.min() == 100
    for name, model in models.items():
        found = stored(record, name)
        assert (len(found), set(found.split)) == (200, {"validation", "test"})
        assert found.p_high.to_numpy() == pytest.approx(model.predict_proba(frame)[found.row, 0])


@pytest.mark.parametrize("how", [{}, {"skipinitialspace": True, "na_values": "?"}])
def test_a_pipeline_gets_its_cells_as_it_learnt_them(file, how):
    frame = pd.read_csv(file, **how)
    model = pipeline(frame)
    assert_same_as(run(file, fitted={"m": model}), model, frame)
    assert_same_as(run(frame, fitted={"m": model}), model, frame)


def test_categories_that_a_model_never_met_are_named(file):
    frame = pd.read_csv(file)
    record = run(file, fitted={"m": pipeline(frame.assign(town=frame.town + "ford"))})
    assert any("none of the values in town." in one.message for one in record.findings)


def test_a_supplied_test_set_is_asked_in_the_same_way(file, tmp_path):
    frame = pd.read_csv(file)
    frame[:200].to_csv(tmp_path / "train.csv", index=False)
    frame[200:].iloc[:, ::-1].to_csv(tmp_path / "test.csv", index=False)
    model, train = pipeline(frame[:200]), tmp_path / "train.csv"
    options = {"test_data": tmp_path / "test.csv", "fitted": {"m": model}, "trained_on": train}
    assert_same_as(run(train, test_share=1, test=True, **options), model, frame[200:])


@pytest.mark.parametrize("how", [{}, {"cv": 0}, {"time": "day"}, {"time": "day", "cv": 0}])
def test_trained_on_rows_train_the_learners_and_score_nobody(file, how):
    frame = pd.read_csv(file).assign(day=np.arange(300) // 2 + 0.5)
    seen = frame[:200] if "time" not in how else pd.concat([frame[:180], frame[230:250]])
    options = {"fitted": {"m": pipeline(seen)}, "learners": ["logistic"], "target": "target"}
    frame.to_csv(file, index=False)
    record = run(file, trained_on=seen, **options, **how)
    assert record.splits == {"train": 260, "validation": 20, "test": 20}
    split = reread(evalharness.load_run(record.id), {"trained_on": [], "fitted": {}})[1]
    for fit, held in split.folds:
        fit, held = split.development[fit], split.development[held]
        assert set(range(180)) <= set(fit)
        assert "time" not in how or fit.max() < held.min()
    scored = read_predictions(evalharness.test(record, all=True, jobs=1)).frame
    assert set(scored.model) == {"dummy", "logistic", "m"} and not scored.row.isin(seen.index).any()


def test_a_candidate_may_share_the_whole_training_file(file, tmp_path, cli):
    frame = pd.read_csv(file)
    train, test = frame[:200], frame[200:]
    options = {"test_data": test, "learners": ["logistic"], "test": True}
    alone = run(train, **options)
    both = run(train, fitted={"m": pipeline(train)}, trained_on=train, baseline="m", **options)
    assert both.selected == "logistic" and list(both.model("m").metrics) == ["test"]
    assert stored(both, "logistic").p_high.equals(stored(alone, "logistic").p_high)
    for words in (["show"], ["compare"], ["verify"], ["report", "--out", tmp_path / "r.md"]):
        assert cli(*words, both.id).exit_code == 0
    assert cli("compare", both.id, "--split", "validation").exit_code in (0, 2)


def test_a_model_of_arrays_gets_the_files_order(file):
    frame = pd.read_csv(file)
    model = LogisticRegression().fit(frame[NUMBERS].to_numpy(), frame.target)
    with pytest.raises(InputError, match="3 unnamed columns"):
        run(file, fitted={"m": model})
    record = run(file, fitted={"m": model}, drop=["town", "member"])
    assert_same_as(record, model, frame[NUMBERS].to_numpy())
    assert any("order: z, a, m" in one.message for one in record.findings)


def test_text_and_regression_models(file):
    frame = pd.read_csv(file)
    texts = pd.DataFrame({"text": [f"town{t} has {n} rooms" for n, t in frame.town.items()]})
    words = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts.text, frame.target)
    record = run(texts.assign(target=frame.target), fitted={"m": words}, text="text")
    assert_same_as(record, words, texts.text)
    line = LinearRegression().fit(frame[["m", "a"]], frame.z)
    found = stored(run(file, target="z", fitted={"m": line}))
    assert found.prediction.to_numpy() == pytest.approx(line.predict(frame[["m", "a"]])[found.row])


def test_our_own_saved_model_predicts_as_it_did_and_is_never_selected(file):
    first = run(file, learners=["logistic"], test=True)
    saved = first.path / first.model("logistic").file
    again = run(file, fitted={"m": saved}, learners=["naive-bayes"], test=True)
    before, after = (
        one.query("split == 'test'") for one in (stored(first, "logistic"), stored(again))
    )
    assert after.p_high.tolist() == pytest.approx(before.p_high.tolist())
    assert again.selected == "naive-bayes"
    assert any(one.fix == "--trained-on FILE" for one in again.findings)


def test_a_recorded_path_is_loaded_only_unchanged_and_with_the_ledger(file, tmp_path, monkeypatch):
    frame, path = pd.read_csv(file), tmp_path / "m.joblib"
    joblib.dump(pipeline(frame), path)
    record, original = run(file, fitted=[str(path)]), path.read_bytes()
    loads, load = [], joblib.load
    monkeypatch.setattr(joblib, "load", lambda one: loads.append(one) or load(one))
    with pytest.raises(InputError, match="not at hand"):
        evalharness.test(record.id, ledger=tmp_path, jobs=1)
    joblib.dump(pipeline(frame[:50]), path)
    with pytest.raises(InputError, match="has changed"):
        evalharness.test(record.id, jobs=1)
    path.write_bytes(original)
    assert evalharness.verify(record.id, replay=True, jobs=1).ok
    with (
        reopen(evalharness.load_run(record.id), Execution(jobs=1), {}) as experiment,
        pytest.raises(InputError, match="name it again: --fitted"),
    ):
        FittedModels(experiment).validate()
    assert not [one for one in loads if isinstance(one, io.BytesIO)]
    moved = path.rename(tmp_path / "moved.joblib")
    assert evalharness.test(record.id, fitted=[f"m={moved}"], jobs=1).test_looks == 1


def test_a_model_that_does_not_fit_is_refused(file, tmp_path):
    frame = pd.read_csv(file)
    coded = np.where(frame.target == " high", 0, 1)
    (tmp_path / "text.pkl").write_text("not a model")
    for model, message in [
        (LogisticRegression().fit(frame[NUMBERS], coded), "labels .0, 1. are not the table's"),
        (LogisticRegression().fit(frame[["z"]].add_prefix("x"), frame.target), "lacks: xz"),
        (LogisticRegression().fit(pd.DataFrame({"target": coded}), frame.target), "the target"),
        (tmp_path / "text.pkl", "Cannot load"),
        (tmp_path / "absent.pkl", "no file .*absent.pkl"),
        ({"weights": 1}, "no predict method"),
    ]:
        with pytest.raises(InputError, match=message):
            run(file, fitted={"m": model})
    assert not evalharness.list_runs().runs


def test_a_trained_on_row_takes_its_group_with_it(file):
    frame = pd.read_csv(file).assign(patient=np.arange(300) // 10)
    found = evalharness.audit(frame, group="patient", trained_on=frame.iloc[[5, 25], :-2])
    assert found.splits["train"] + found.splits["validation"] == 240
    assert [one.evidence for one in found.findings if one.kind == "trained_on"] == [{"rows": 20}]
    with pytest.raises(InputError, match="every row"):
        evalharness.audit(frame, trained_on=frame)
    with pytest.raises(InputError, match="cannot be recognised"):
        evalharness.audit(frame, trained_on=frame[["z"]])


def test_in_a_coarse_table_each_trained_on_row_takes_out_one():
    cells = np.random.default_rng(0).choice(["x", "y"], (200, 3))
    frame = pd.DataFrame(cells, columns=["a", "b", "target"])
    assert evalharness.audit(frame, trained_on=frame[:50], test_share=1).splits["left_out"] == 50


@pytest.mark.parametrize("test_share", [0.2, 1])
def test_a_replay_asks_the_saved_models_that_are_named_again(file, tmp_path, test_share):
    frame = pd.read_csv(file)
    old, other = tmp_path / "old.joblib", tmp_path / "other.joblib"
    joblib.dump(pipeline(frame), old)
    joblib.dump(pipeline(frame[:100]), other)
    run = evalharness.run(file, fitted={"old": old}, test_share=test_share, test=True, jobs=1)

    def replay(path):
        return evalharness.verify(run.id, replay=True, fitted=[f"old={path}"], jobs=1).checks[-1]

    count = len(read_predictions(run).frame)
    assert replay(old).reason.startswith(f"The models gave the same {count} predictions")
    assert replay(other).status == "failed"
