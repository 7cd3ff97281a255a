"""Runs and ledgers that released versions stored. Every later version must open them whole."""

import json
import os
import pickle
import re
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import sklearn

import evalharness
from evalharness import InputError
from evalharness.core.digests import file_digest
from evalharness.core.reason import Reason
from evalharness.decide import judging, stored_verdict
from evalharness.scoring import SCORERS
from evalharness.store import ledger, migrations
from tests.decide.making import edit_record, statuses
from tests.decide.test_verify import setting
from tests.tables import table

VERSIONS = sorted(Path(__file__).parent.glob("v*"))
RUNS = [record.parent for version in VERSIONS for record in sorted(version.glob("*/run.json"))]


@pytest.fixture
def old(log_dir):
    """Copies the folder that holds the run of this name, and gives the run."""

    def copy(name):
        (folder,) = [one for one in RUNS if one.name.endswith(name) and "v1" in one.parent.name]
        shutil.copytree(folder.parent, log_dir)
        return evalharness.load_run(folder.name)

    return copy


def contents(folder):
    return {path: file_digest(path) for path in folder.rglob("*") if path.is_file()}


def lost(stored, loaded, place=""):
    """The places in a stored document whose values the loaded one lacks."""
    if isinstance(stored, dict) and isinstance(loaded, dict):
        pairs = [(value, loaded.get(key, ...), key) for key, value in stored.items()]
    elif isinstance(stored, list) and isinstance(loaded, list) and len(stored) == len(loaded):
        pairs = list(zip(stored, loaded, range(len(stored)), strict=True))
    else:
        return [place] * (stored != loaded)
    return [where for ours, theirs, key in pairs for where in lost(ours, theirs, f"{place}/{key}")]


def test_there_is_a_run_of_each_kind():
    runs = [evalharness.load_run(folder) for folder in RUNS]
    assert {run.problem.kind for run in runs} >= {
        *("classification", "regression", "clustering", "graded", "detection", "study")
    }
    kinds = {model.kind for run in runs for model in run.models}
    assert kinds >= {"learner", "fitted", "language-model", "imported"}


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name[20:])
def test_a_stored_run_opens_whole_and_verifies(folder, log_dir, cli):
    shutil.copytree(folder.parent, log_dir)
    stored = json.loads((folder / "run.json").read_text())
    del stored["digest"]
    assert lost(stored, evalharness.load_run(folder.name).model_dump(mode="json")) == []
    if (folder / "verdict.json").exists():
        verdict = stored_verdict(evalharness.load_run(folder.name)).model_dump(mode="json")
        assert lost(json.loads((folder / "verdict.json").read_text()), verdict) == []
    before = contents(log_dir)
    assert cli("show", folder.name).exit_code == 0
    assert [one.sentence for one in evalharness.verify(folder.name).checks if one.failed] == []
    assert contents(log_dir) == before


def test_a_stored_release_and_its_pack_verify(log_dir):
    shutil.copytree(Path(__file__).parent / "v2-release", log_dir)
    (record,) = log_dir.glob("*/release.json")
    for release in record.parent.name, log_dir / "release.zip":
        found = evalharness.verify(release, key=log_dir / "release.key.pub")
        assert found.ok and found.signed


@pytest.mark.parametrize("name", ["labels", "people"])
def test_a_stored_signature_holds_before_and_after_gating_again(old, name, log_dir):
    run, (key,) = old(name), log_dir.glob("*.pub")
    assert statuses(evalharness.verify(run, key=key))["signed verdict"] == "passed"
    (policy := log_dir / "policy.toml").write_text(stored_verdict(run).policy.text)
    assert evalharness.gate(run, policy).rules
    found = evalharness.verify(run, key=key)
    assert found.ok and found.signed and statuses(found)["verdict"] == "passed"


def test_a_stored_ledger_still_knows_its_rows(old):
    stored = old("labels")
    again = evalharness.run(table(200), learners=["dummy"], test=True, jobs=1)
    assert again.data.fingerprint == stored.data.fingerprint
    assert (again.split.test_digest, again.test_looks) == (stored.split.test_digest, 2)
    assert evalharness.gate(stored).verdict == "invalid"


def test_an_older_ledger_is_upgraded_only_by_writing(old, log_dir, monkeypatch):
    run = old("labels")
    monkeypatch.setattr(ledger, "STEPS", [*ledger.STEPS, "ALTER TABLE uses ADD COLUMN later TEXT"])
    before = contents(log_dir)
    assert statuses(evalharness.verify(run))["ledger"] == "passed"
    assert contents(log_dir) == before
    assert evalharness.run(table(200), learners=["dummy"], test=True, jobs=1).test_looks == 2
    monkeypatch.setattr(ledger, "STEPS", ledger.STEPS[:-1])
    with pytest.raises(InputError, match="newer"):
        ledger.Ledger(log_dir / "ledger.sqlite").reference()


def test_a_read_only_older_ledger_can_be_read(old, monkeypatch):
    run, connect = old("labels"), sqlite3.connect
    monkeypatch.setattr(ledger, "STEPS", [*ledger.STEPS, "CREATE TABLE later (one TEXT)"])

    def read_only(path, **options):
        return connect(path if path == ":memory:" else f"{path.as_uri()}?mode=ro", uri=True)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    assert evalharness.gate(run).test_looks == 1
    with pytest.raises(InputError, match="Make it writable"):
        evalharness.run(table(200), learners=["dummy"], jobs=1)


def test_sql_that_sqlite_refuses_is_not_blamed_on_the_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(ledger, "STEPS", [*ledger.STEPS, "SELECT a_later_function()"])
    with pytest.raises(InputError, match="may be too old") as raised:
        ledger.Ledger(tmp_path / "ledger.sqlite").reference()
    assert "space" not in str(raised.value)


def test_a_stored_sealed_run_can_be_tested_gated_and_compared(old, tmp_path):
    run = old("untested")
    table(seed=8).to_csv(data := tmp_path / "moved.csv", index=False)
    if run.provenance.packages["scikit-learn"] != sklearn.__version__:
        with pytest.raises(InputError, match="library behind"):
            evalharness.test(run, data=data, jobs=1)
        return
    tested = evalharness.test(run, data=data, jobs=1)
    assert tested.test_looks == 1 and evalharness.gate(run).rules
    assert evalharness.verify(run).ok and evalharness.compare(run).differences
    versions = {split: one["f1"].version for split, one in tested.model("logistic").metrics.items()}
    assert versions["validation"] == "0.1.0" != versions["test"]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_a_saved_model_gives_its_stored_predictions(old, log_dir):
    run = old("own-scorer")
    stored = pd.read_parquet(run.path / "predictions.parquet")
    stored = stored[(stored.model == "logistic") & (stored.split == "test")]
    model = pickle.loads((log_dir / "logistic.pkl").read_bytes())
    rows = table(500, seed=7).drop(columns="target").iloc[stored.row]
    assert list(model.predict(rows)) == list(stored.prediction)


@pytest.mark.parametrize(
    ("name", "path", "value"),
    [
        ("labels", "models 1 metrics test roc_auc value", 0.99),
        ("labels", "models 1 metrics test accuracy", {"version": "0.1.0"}),
        ("labels", "models 1 details test confusion 0 0", 99),
        ("labels", "selected", "nobody"),
        ("people", "study arms 0 effect value", 0.5),
    ],
)
def test_a_changed_value_is_caught_under_any_methods(old, name, path, value):
    edit_record(run := old(name), setting(path, value), redo_digests=True)
    assert statuses(evalharness.verify(run))["figures"] == "failed"


@pytest.mark.parametrize(
    ("part", "key", "check", "status"),
    [
        ("metrics", "accuracy", "figures", "failed"),
        ("details", "confusion", "absent figures", "not checked"),
    ],
)
def test_a_removed_figure_is_noticed(old, part, key, check, status):
    run = old("labels")
    edit_record(run, lambda record: record["models"][1][part]["test"].pop(key), redo_digests=True)
    assert statuses(evalharness.verify(run))[check] == status


def test_stored_intervals_are_said_to_be_from_earlier_methods(old, cli):
    assert "earlier release" in cli("show", old("labels").id).stdout
    today = evalharness.run(table(seed=9), learners=["dummy"], jobs=1)
    assert "earlier release" not in cli("show", today.id).stdout


def test_a_changed_prediction_is_caught(old):
    file = (run := old("labels")).path / "predictions.parquet"
    frame = pd.read_parquet(file)
    frame.assign(prediction=frame.target).to_parquet(file)
    edit_record(run, lambda _: None, redo_digests=True)
    found = statuses(evalharness.verify(run))
    assert found["figures"] == found["seal"] == "failed"


@pytest.mark.parametrize(
    "edits",
    [
        {"verdict": "pass"},
        {"verdict": "pass", **{f"rules {n} outcome": "pass" for n in range(3)}},
        {"rules 0 estimate value": 0.7},
        {"candidate": "dummy"},
    ],
)
def test_an_edited_old_verdict_is_caught(old, edits):
    file = (run := old("labels")).path / "verdict.json"
    document = json.loads(file.read_text())
    for path, value in edits.items():
        setting(path, value)(document)
    file.write_text(json.dumps(document))
    assert statuses(evalharness.verify(run))["verdict"] == "failed"


def test_an_earlier_definition_excuses_only_its_own_old_values(old, monkeypatch):
    monkeypatch.setitem(migrations.REDEFINED, "brier", lambda problem: len(problem.classes) == 2)
    run = old("labels")
    edit_record(run, setting("models 1 metrics test brier value", 0.01), redo_digests=True)
    found = evalharness.verify(run)
    assert found.ok and statuses(found)["definitions"] == "not checked"
    edit_record(run, setting("models 1 metrics test log_loss value", 0.01), redo_digests=True)
    assert not evalharness.verify(run).ok
    new = evalharness.run(table(seed=9), learners=["dummy"], jobs=1)
    edit_record(new, setting("models 0 metrics validation brier value", 0.01), redo_digests=True)
    assert not evalharness.verify(new).ok


def test_an_old_pass_that_today_is_invalid_is_sound_and_out_of_date(old, log_dir, monkeypatch):
    from evalharness.viewer.library import _entry
    from evalharness.viewer.standing import standing_of

    run, objection = old("own-scorer"), Reason.of("quoted", words="A new objection.")
    monkeypatch.setattr(judging, "_objections", lambda *_: [objection])
    found = evalharness.verify(run)
    assert stored_verdict(run).verdict == "pass" and found.ok and "out of date" in found.headline
    assert "out of date" in standing_of(_entry(run, ())).judgement.stale
    text = evalharness.report(run, log_dir / "new.md").read_text(encoding="utf-8")
    assert "PASS" not in text and "A new objection" in text and "stored verdict was pass" in text
    evalharness.generate_key(log_dir / "key")
    with pytest.raises(InputError, match="out of date"):
        evalharness.sign(run, log_dir / "key")


def test_an_old_report_is_checked_as_far_as_it_can_be(old, log_dir, request):
    request.addfinalizer(lambda: SCORERS.pop("mistakes", None))
    run, file = old("own-scorer"), log_dir / "report.md"
    found = evalharness.check_report(run, file, scorers=[log_dir / "mistakes.py"])
    assert found.ok and found.headline.startswith("PARTLY CHECKED")
    text, value = (
        file.read_text(encoding="utf-8"),
        run.model("logistic").metrics["test"][run.metric],
    )
    for before, after in (("PASS", "FAIL"), (f"{value.value:.3f}", "0.001")):
        file.write_text(text.replace(before, after), encoding="utf-8")
        assert statuses(evalharness.check_report(run, file))["report"] == "failed"


LATER_EDITS = {
    r"(?m)^PSEUDO_WEIGHT = .*": r"\g<0> - 0.01",
    r"The policy was locked before the test set": "We locked the policy before the test set",
    r"has the best validation": "leads on validation",
    r"(?m)^class (Settings|SplitRule|Policy|Rule|Problem|Run|Detail|Study|Verdict)\(.*\):$": (
        r"\g<0>\n    unused: int = 3"
    ),
    r"= Detail\(\n": r"\g<0>unused=4,",
}
LATER_RELEASE = """
import sys
from pathlib import Path
import evalharness

assert evalharness.Run.model_fields["unused"]
for logs in map(Path, sys.argv[1:]):
    for record in logs.glob("*/run.json"):
        run, key = record.parent, None
        if (run / "attestation.json").exists():
            (key,) = logs.glob("*.pub")
        for check in evalharness.verify(run, key=key, scorers=list(logs.glob("*.py"))).checks:
            assert not check.failed, (run, check)
            print(check.name, check.status)
assert evalharness.check_report(run, "today.md").ok
evalharness.analyse(run, jobs=1)
assert evalharness.verify(run).ok and evalharness.gate(run).rules
again = evalharness.run("today.csv", learners=["logistic"], policy="f1.toml", test=True, jobs=1)
assert again.openings[0].replay and again.test_looks == 1
"""


@pytest.mark.slow
def test_every_run_is_sound_after_edits_that_a_later_release_might_make(tmp_path, log_dir):
    table(200).to_csv(data := tmp_path / "today.csv", index=False)
    (policy := tmp_path / "f1.toml").write_text('rules = [{metric = "f1", at_least = 0.1}]')
    today = evalharness.run(data, learners=["logistic"], policy=policy, test=True, jobs=1)
    evalharness.gate(today)
    evalharness.report(today, tmp_path / "today.md")
    source = shutil.copytree(Path(evalharness.__file__).parent, tmp_path / "evalharness")
    for pattern, change in LATER_EDITS.items():
        texts = {path: path.read_text(encoding="utf-8") for path in source.rglob("*.py")}
        found = [path for path, text in texts.items() if re.search(pattern, text)]
        assert found, pattern
        for path in found:
            path.write_text(re.sub(pattern, change, texts[path]), encoding="utf-8")
    folders = [*(shutil.copytree(one, tmp_path / one.name) for one in VERSIONS), log_dir]
    command = [sys.executable, "-c", LATER_RELEASE, *folders]
    place = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    done = subprocess.run(command, **place, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("figures passed") == len(RUNS) + 1
    assert "intervals not checked" in done.stdout


@pytest.mark.slow
def test_a_look_of_an_earlier_release_can_be_replayed(old, tmp_path):
    run = old("labels")
    table(200).to_csv(data := tmp_path / "labels.csv", index=False)
    (policy := tmp_path / "policy.toml").write_text(run.policy.text)
    again = evalharness.run(data, learners=["logistic"], policy=policy, test=True, jobs=1)
    (then,), (now,) = run.openings, again.openings
    is_same_library = run.provenance.packages["scikit-learn"] == sklearn.__version__
    assert (now.signature == then.signature) == is_same_library
    # Another processor may round a probability otherwise, which is then another look.
    assert now.replay == (is_same_library and now.predictions == then.predictions)
