"""`predict` gives the predictions that were tested, from any format and in any batches."""

import errno
import os
import pickle

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import evalharness
from evalharness import InputError, predicting
from evalharness.data.readers import batches, read_cells
from evalharness.data.readers.reading import UnfamiliarCells
from evalharness.data.readers.table import TypedTable
from evalharness.store import save_run
from evalharness.store.predictions import read_predictions

WRITERS = {
    "new.csv": lambda rows, path: rows.to_csv(path, index=False),
    "new.csv.gz": lambda rows, path: rows.to_csv(path, index=False, sep=";", decimal=","),
    "new.tsv": lambda rows, path: rows.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "new.jsonl": lambda rows, path: rows.to_json(path, orient="records", lines=True),
    "new.parquet": lambda rows, path: rows.to_parquet(path),
    "new.xlsx": lambda rows, path: rows.to_excel(path, index=False),
}


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=200).round(3)})
    frame["town"] = random.choice([" Ash", "ASH", 'Elm, "old"\nend'], 200)
    frame["rate"] = random.choice(["17%", "2.5%", "40%"], 200)
    frame["member"] = random.random(200) < 0.5
    lean = frame.x + frame.member + (frame.town == "ASH") + random.normal(size=200)
    return frame.assign(target=np.where(lean > 1, "yes", "no"))


@pytest.fixture
def run(rows, tmp_path):
    rows.to_csv(tmp_path / "data.csv", index=False)
    return evalharness.run(tmp_path / "data.csv", learners=["logistic"], test=True, jobs=1)


def assert_as_tested(found, run):
    stored = read_predictions(run, ["logistic"], "test").frame
    assert list(found) == ["row", "prediction", "p_no", "p_yes"]
    assert list(found.row) == list(range(200))
    assert list(found.prediction[stored.row]) == list(stored.prediction)
    assert list(found.p_yes[stored.row]) == pytest.approx(list(stored.p_yes), abs=1e-14)


def test_every_format_in_batches_repeats_the_test(run, rows, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "PART_BYTES", 1500)
    monkeypatch.setattr(batches, "PART_CELLS", 300)
    monkeypatch.setattr(predicting, "BATCH_ROWS", 70)
    new = rows.drop(columns="target").iloc[:, ::-1]
    assert_as_tested(evalharness.predict(run, new), run)
    for name, write in WRITERS.items():
        write(new, tmp_path / name)
        out = evalharness.predict(run.id, tmp_path / name, tmp_path / "out.parquet")
        assert_as_tested(pd.read_parquet(out), run)
    out = evalharness.predict(run, tmp_path / "data.csv", tmp_path / "out.csv")
    assert_as_tested(pd.read_csv(out), run)


@pytest.mark.parametrize("odd", ["Total,1,2", '5" nail,1,"two\nlines"', "short", "a,b,c", ""])
def test_no_cut_between_batches_adds_or_loses_a_row(tmp_path, monkeypatch, odd):
    lines = [f"item{n},{n},{n}" for n in range(30)]
    text = "\n".join(["a,b,c", *lines[:20], odd, *lines[20:], "Sum,9,9", ""])
    (path := tmp_path / "rows.csv").write_text(text)
    for size in range(190, 260, 7):
        monkeypatch.setattr(batches, "PART_BYTES", size)
        parts = list(batches.cell_batches(path, evalharness.Task(), TypedTable(pd.DataFrame())))
        found = [cell for part in parts for cell in part.columns["a"].to_pylist()]
        assert found == list(read_cells(path).a)


def test_the_command_names_unseen_categories_and_missing_columns(run, rows, tmp_path, cli):
    new, out = tmp_path / "new.csv", tmp_path / "out.csv"
    rows[:1].assign(town="Yew").to_csv(new, index=False)
    result = cli("predict", "latest", new, "--out", out, "--json")
    assert result.json["warnings"] == [
        "Column 'town' has categories that the model never learnt: 'Yew'."
    ]
    with pytest.warns(UnfamiliarCells, match="Yew"):
        evalharness.predict(run, new, model="dummy")
    before = out.read_bytes()
    rows.drop(columns=["town", "x"]).to_csv(new, index=False)
    result = cli("predict", "latest", new, "--out", out, "--json")
    assert result.exit_code == 2 and "lacks: town, x" in result.json["error"]
    assert out.read_bytes() == before


def test_no_input_or_evidence_is_overwritten(run, rows, tmp_path):
    rows.to_csv(new := tmp_path / "new.csv", index=False)
    for out in (new, tmp_path / "data.csv", run.path / "predictions.parquet"):
        before = out.read_bytes()
        with pytest.raises(InputError):
            evalharness.predict(run, new, out)
        assert out.read_bytes() == before


def test_only_the_tested_file_is_loaded_and_unasked_only_if_made_here(run, rows, monkeypatch):
    file, other = (run.path / run.model(name).file for name in ("logistic", "dummy"))
    monkeypatch.setenv("XDG_STATE_HOME", str(run.path.parent / "another user"))
    with pytest.raises(InputError, match="not made here"):
        evalharness.predict(run, rows)
    assert_as_tested(evalharness.predict(run, rows, model_file=file), run)
    with pytest.raises(InputError, match="is not the logistic"):
        evalharness.predict(run, rows, model_file=other)


def test_a_quantity_is_predicted_once_its_model_is_tested(rows):
    run = evalharness.run(rows, target="x", learners=["tree"], jobs=1)
    with pytest.raises(InputError, match="Only a tested model"):
        evalharness.predict(run, rows, model="tree")
    run = evalharness.test(run, models=["tree"], jobs=1)
    stored = read_predictions(run, ["tree"], "test").frame
    found = evalharness.predict(run, rows, model="tree")
    assert list(found) == ["row", "prediction"]
    assert list(found.prediction[stored.row]) == list(stored.prediction)


def test_new_images_need_no_folders_of_classes(tmp_path):
    random = np.random.default_rng(0)
    for n in range(40):
        (folder := tmp_path / "known" / ["dark", "light"][n % 2]).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 120, (3, 3), np.uint8) + 90 * (n % 2)
        Image.fromarray(pixels).save(folder / f"{n}.png")
    run = evalharness.run(tmp_path / "known", learners=["logistic"], test=True, jobs=1)
    (new := tmp_path / "new").mkdir()
    for name, shade in (("a.png", 220), ("b.png", 10)):
        Image.new("L", (9, 9), shade).save(new / name)
    found = evalharness.predict(run, new)
    assert dict(zip(found.file, found.prediction, strict=True)) == {
        "a.png": "light",
        "b.png": "dark",
    }


def test_a_full_disk_names_the_path(run, tmp_path, cli, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    result = cli("predict", run.id, tmp_path / "data.csv", "--out", tmp_path / "out.csv", "--json")
    assert result.json["error"] == f"No space left on device: {tmp_path / 'out.csv'}."
    assert not list(tmp_path.glob("*out.csv*"))


def test_a_model_without_its_reading_takes_it_from_the_runs_data(run, rows, tmp_path):
    """As those of 0.1.0 are."""
    name = run.model("logistic").file
    model = pickle.loads((run.path / name).read_bytes())
    del model[0].reading_
    save_run(run, {name: pickle.dumps(model)})
    assert_as_tested(evalharness.predict(run.id, rows, model_file=run.path / name), run)
    (tmp_path / "data.csv").unlink()
    with pytest.raises(InputError, match="cannot be read again"):
        evalharness.predict(run.id, rows, model_file=run.path / name)


def test_a_column_that_has_lost_its_values_is_named():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 3)), columns=["a", "b", "target"])
    run = evalharness.run(rows, learners=["linear"], test=True, jobs=1)
    with pytest.warns(UnfamiliarCells, match="empty cells in these columns: 'b'"):
        evalharness.predict(run, rows.assign(b=np.nan))


@pytest.mark.parametrize("classes", [[0, 1], [-1, 20], ["01", "02"], ["no", "yes"]])
def test_predictions_can_be_compared_with_the_users_own_labels(classes, tmp_path):
    rows = pd.DataFrame({"size": np.arange(60) % 30, "label": [classes[0]] * 60})
    rows.loc[rows["size"] > 14, "label"] = classes[1]
    run = evalharness.run(rows, allow=["size"], learners=["tree"], test=True, jobs=1)
    written = pd.read_parquet(evalharness.predict(run, rows, tmp_path / "out.parquet"))
    for found in (evalharness.predict(run, rows), written):
        assert (found.prediction == rows.label).mean() > 0.9
