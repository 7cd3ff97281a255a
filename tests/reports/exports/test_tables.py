import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes, load_iris
from typer.testing import CliRunner

import evalharness
from evalharness import InputError, export, score
from evalharness.cli import app
from evalharness.data.exchange import unguarded
from evalharness.reports.exports import csv_bytes

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "-1+2", "'=1"]


def rows_of(content):
    return list(csv.DictReader(io.StringIO(content.decode(), newline="")))


def figures(run):
    return {m.name: dict(m.metrics["test"]) for m in run.models if "test" in m.metrics}


@pytest.fixture
def iris(tmp_path):
    load_iris(as_frame=True).frame.to_csv(tmp_path / "iris.csv", index=False)
    return evalharness.run(tmp_path / "iris.csv", learners=["naive-bayes"], jobs=1)


def test_awkward_values_come_back_unchanged_with_their_grades(made_up, tmp_path):
    source, out = made_up / "export.csv", tmp_path / "out.csv"
    assert figures(score(source))["m"]["accuracy"].value == 0.75
    assert CliRunner().invoke(app, ["export", "latest", "--out", str(out)]).exit_code == 0
    before, after = rows_of(source.read_bytes()), rows_of(out.read_bytes())
    assert list(after[0])[:6] == ["row", "split", "model", "target", "prediction", "correct"]
    assert [{name: row[name] for name in before[0]} for row in after] == before
    assert [row["correct"] for row in after] == ["true", "true", "false", "true"]


def test_nothing_sealed_is_written_and_rows_point_into_the_file(iris, tmp_path):
    sealed = pd.read_csv(export(iris, tmp_path / "sealed.csv"))
    assert set(sealed.split) == {"validation"}
    assert sealed.row.nunique() == 150 - iris.splits["test"]
    assert (load_iris().target[sealed.row] == sealed.target).all()
    with pytest.raises(InputError, match="is sealed"):
        export(iris, tmp_path / "test.csv", split="test")
    opened = pd.read_parquet(
        export(evalharness.test(iris, jobs=1), tmp_path / "t", "parquet", "test")
    )
    assert opened.row.nunique() == iris.splits["test"]
    assert not set(opened.row) & set(sealed.row)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(("load", "learner"), [(load_iris, "svm"), (load_diabetes, "linear")])
def test_an_export_scores_again_as_its_run_did(load, learner, suffix, tmp_path):
    run = evalharness.run(load(as_frame=True).frame, learners=[learner], test=True, jobs=1)
    again = score(export(run, tmp_path / f"out.{suffix}"))
    assert figures(again) == figures(run)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("options", [{}, {"group": "=town"}, {"higher_is_better": False}])
def test_imported_runs_survive_the_round_trip(options, suffix, tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"id": [f"-x{n}" for n in range(60)], "model": "=m"})
    for name in ("target", "prediction", "=town", "group"):
        frame[name] = random.choice(FORMULAS, 60)
    frame["score"] = random.normal(size=60)
    frame.loc[3, ["prediction", "score"]] = None
    run = score(frame, **options)
    out = export(run, tmp_path / f"out.{suffix}")
    again = score(out, higher_is_better=options.get("higher_is_better"))
    assert figures(again) == figures(run)
    assert again.data.fingerprint == run.data.fingerprint
    assert sorted(again.settings.by) == sorted(run.settings.by)


def test_formulas_stay_text_and_numbers_stay_numbers():
    kept = ["-1.5", "+2", "-", "-3e-4", "a=b", "it's"]
    frame = pd.DataFrame({"=name": pd.Categorical(FORMULAS), "kept": kept, "number": -2.5})
    rows = rows_of(csv_bytes(frame))
    assert [row["'=name"] for row in rows] == ["'" + text for text in FORMULAS]
    assert [row["kept"] for row in rows] == kept
    assert {row["number"] for row in rows} == {"-2.5"}


@given(st.lists(st.text("=+-@'\t\r\n ,;\"a", min_size=1), min_size=1))
def test_no_text_can_run_and_all_can_be_restored(texts):
    cells = [row["text"] for row in rows_of(csv_bytes(pd.DataFrame({"text": texts})))]
    assert not any(cell[0] in "=+-@\t\r" for cell in cells if cell not in ("+", "-"))
    assert unguarded(pd.DataFrame({"text": cells}))["text"].tolist() == texts


def test_evidence_and_inputs_are_never_overwritten(iris, tmp_path, log_dir):
    (tmp_path / "link.csv").symlink_to(tmp_path / "iris.csv")
    (ledger,) = log_dir.glob("ledger*[et]")
    kept = [tmp_path / "iris.csv", tmp_path / "link.csv", iris.path / "run.json", ledger]
    for path in [*kept, iris.path / "predictions.parquet"]:
        before = path.read_bytes()
        with pytest.raises(InputError, match="is not written"):
            export(iris, path, "csv")
        assert path.read_bytes() == before
    with pytest.raises(InputError, match="--format"):
        export(iris, tmp_path / "out.xlsx")
