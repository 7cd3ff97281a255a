import base64
import json
import shutil
from functools import reduce
from operator import getitem

import pandas as pd
import pytest
from cryptography.hazmat.primitives.serialization import load_pem_public_key
from typer.testing import CliRunner

import evalharness
from evalharness import InputError, score, sign, verify
from evalharness.cli import app
from evalharness.core.digests import file_digest
from evalharness.core.policy import Policy
from evalharness.decide.verification.figures import rescored
from evalharness.scoring import SCORERS
from evalharness.store import save_run
from tests.decide.making import POLICY, edit_record, gate, graded, statuses

LAX = POLICY.replace("0.6", "0.1")
LOCK = {"name": "p", "text": LAX, "digest": Policy.parse(LAX).digest, "locked": "2020-01-01T00:00Z"}
EDITS = {
    "value": ("models 1 metrics test accuracy value", 0.99, "figures"),
    "interval": ("models 1 metrics test roc_auc low", 0.99, "figures"),
    "validation": ("models 2 metrics validation f1 value", 0.1, "figures"),
    "approximate": ("models 1 metrics test ece approximate", True, "figures"),
    "dropped figure": ("models 1 metrics test", {}, "figures"),
    "invented split": ("models 0 metrics test", {"accuracy": {"value": 0.1}}, "figures"),
    "confusion": ("models 1 details test confusion 0 1", 0, "figures"),
    "per class": ("models 1 details test per_class yes f1 value", 0.99, "figures"),
    "tuning score": ("models 1 candidates 0 score", 0.99, "figures"),
    "selection": ("selected", "dummy", "figures"),
    "direction": ("metrics log_loss higher_is_better", True, "figures"),
    "positive class": ("problem positive", "no", "figures"),
    "split size": ("splits test", 2000, "seal"),
    "parameters": ("models 1 params", {"C": 9}, "seal"),
    "policy text": ("policy text", LAX, "seal"),
    "whole policy": ("policy", LOCK, "seal"),
    "no policy": ("policy", None, "seal"),
    "no opening": ("openings", [], "seal"),
    "opening time": ("openings 0 time", "2099-01-01T00:00Z", "ledger"),
    "finding": ("findings", [{"kind": "a", "severity": "info", "message": "Fine."}], None),
    "provenance": ("provenance git_commit", "0" * 40, None),
}


def setting(path, value):
    *parents, last = (int(step) if step.isdigit() else step for step in path.split())
    return lambda document: reduce(getitem, parents, document).__setitem__(last, value)


@pytest.mark.parametrize(("path", "value", "check"), EDITS.values(), ids=EDITS)
def test_an_edit_is_caught_with_or_without_fresh_digests(opened, keys, path, value, check):
    sign(opened, keys[0])
    edit_record(opened, setting(path, value))
    assert statuses(verify(opened.id))["record"] == "failed"
    edit_record(opened, lambda _: None, redo_digests=True)
    found = statuses(verify(opened.id, key=keys[1]))
    assert (found["record"], found["signature"]) == ("passed", "failed")
    assert check is None or found[check] == "failed"


def edit_predictions(run, column, values):
    frame = pd.read_parquet(run.path / "predictions.parquet").copy()
    ours = (frame["model"] == "logistic") & (frame["split"] == "test")
    frame.loc[ours, column] = values(frame[ours])
    frame.to_parquet(run.path / "predictions.parquet")


def test_edited_predictions_are_caught_even_with_the_figures_redone(opened):
    edit_predictions(opened, "prediction", lambda rows: rows["target"].astype(str))
    assert statuses(verify(opened))["files"] == "failed"
    edit_record(opened, lambda _: None, redo_digests=True)
    assert statuses(verify(opened))["figures"] == "failed"
    save_run(rescored(evalharness.load_run()))
    found = statuses(verify(opened))
    assert (found["figures"], found["seal"]) == ("passed", "failed")
    assert evalharness.gate(opened).verdict == "invalid"


@pytest.mark.parametrize("content", [None, "", "[]", '{"format_version": 1}', "[" * 5000])
def test_an_unreadable_record_exits_4(opened, content):
    record = opened.path / "run.json"
    record.unlink() if content is None else record.write_text(content)
    for name in ("latest", str(opened.path)):
        assert CliRunner().invoke(app, ["verify", name]).exit_code == 4


def test_rounding_from_another_machine_is_no_mismatch(opened):
    value = opened.model("logistic").metrics["test"]["log_loss"].high * (1 + 1e-10)
    edit_record(opened, setting("models 1 metrics test log_loss high", value), redo_digests=True)
    assert verify(opened).ok


@pytest.mark.parametrize(
    ("path", "value"),
    [("verdict", "fail"), ("rules 0 estimate low", 0.5), ("notes", []), ("test_looks", 0)],
)
def test_an_edited_verdict_is_caught(opened, path, value):
    evalharness.gate(opened)
    assert statuses(verify(opened))["verdict"] == "passed"
    document = json.loads((opened.path / "verdict.json").read_text())
    setting(path, value)(document)
    (opened.path / "verdict.json").write_text(json.dumps(document))
    assert statuses(verify(opened))["verdict"] == "failed"


def test_a_shared_folder_verifies_without_models_data_or_ledger(opened, keys, tmp_path):
    evalharness.gate(opened)
    sign(opened, keys[0])
    copy = tmp_path / "elsewhere" / "release"
    shutil.copytree(opened.path, copy, ignore=shutil.ignore_patterns("models"))
    found = verify(copy, key=keys[1])
    unchecked = {name for name, status in statuses(found).items() if status != "passed"}
    assert found.ok and found.signed and unchecked == {"models and logs", "ledger", "replay"}
    assert evalharness.gate(copy).verdict == "invalid"
    assert verify(copy, key=keys[1]).ok
    (copy / "split.parquet").unlink()
    assert not verify(copy).ok


def test_the_envelope_is_dsse_around_an_in_toto_test_result(opened, keys):
    evalharness.gate(opened)
    envelope = json.loads(sign(opened, keys[0]).read_text())
    body, kind = base64.b64decode(envelope["payload"]), b"application/vnd.in-toto+json"
    signed = b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(body), body)
    signature = base64.b64decode(envelope["signatures"][0]["sig"])
    load_pem_public_key(keys[1].read_bytes()).verify(signature, signed)
    statement = json.loads(body)
    assert statement["predicateType"] == "https://in-toto.io/attestation/test-result/v0.1"
    assert statement["predicate"]["result"] == "PASSED"
    assert len(statement["predicate"]["passedTests"]) == 3
    for subject in statement["subject"]:
        assert subject["digest"]["sha256"] == file_digest(opened.path / subject["name"])


def test_keys(opened, keys, tmp_path):
    private, public = keys
    before = private.read_bytes()
    with pytest.raises(InputError, match="never overwritten"):
        evalharness.generate_key(private)
    assert private.read_bytes() == before and private.stat().st_mode & 0o777 == 0o600
    assert not verify(opened, key=public).ok
    with pytest.raises(InputError, match="private key"):
        sign(opened, public)
    sign(opened, private)
    evalharness.gate(opened)
    assert verify(opened, key=public).ok
    assert not verify(opened, key=evalharness.generate_key(tmp_path / "other")).ok


def test_a_signed_failure_does_not_vouch_for_a_pass_under_a_laxer_policy(keys):
    run = score(graded(old=[1] * 200, new=[1, 0] * 100))
    assert gate(run, 'metric = "accuracy"\nnot_worse_by = 0.1').verdict == "fail"
    sign(run, keys[0])
    assert gate(run, 'metric = "accuracy"\nnot_worse_by = 0.9').verdict == "pass"
    assert statuses(verify(run, key=keys[1]))["signed verdict"] == "failed"


def test_a_replay_refits_and_leaves_no_trace(opened, log_dir):
    def contents():
        return {path: file_digest(path) for path in log_dir.rglob("*") if path.is_file()}

    before = contents()
    assert statuses(verify(opened.id, replay=True, jobs=1))["replay"] == "passed"
    assert contents() == before
    edit_predictions(opened, "by:sex", lambda _: "m")
    edit_record(opened, setting("provenance packages numpy", "1.0"), redo_digests=True)
    replay = verify(opened.id, replay=True, jobs=1).checks[-1]
    assert replay.failed and "by:sex differs" in replay.reason and "numpy was 1.0" in replay.reason


def test_code_that_a_run_names_is_not_run_unasked(opened, tmp_path):
    code, mark = tmp_path / "code.py", tmp_path / "ran"
    code.write_text(f"open({str(mark)!r}, 'w').close()")
    edit_record(opened, setting("source overrides learners", [f"{code}:Mine"]), redo_digests=True)
    with pytest.raises(InputError, match="--learners"):
        verify(opened.id, replay=True, jobs=1)
    edit_record(opened, setting("source task", f"{code}@mine"), redo_digests=True)
    with pytest.raises(InputError, match="--task"):
        evalharness.compare(opened.id, by=["x"])
    assert not mark.exists()


def test_a_users_scorer_is_checked_only_when_named(tmp_path):
    (code := tmp_path / "mine.py").write_text(
        "from evalharness import scorer\n"
        "@scorer(higher_is_better=True, bounds=(0, 1))\n"
        "def agrees(target, prediction): return target == prediction\n"
    )
    run = score(graded(old=[1, 0] * 100, new=[1] * 200), scorers=[str(code)])
    rule = 'metric = "agrees"\nbetter_by = 0.1'
    try:
        del SCORERS["agrees"]
        assert statuses(verify(run))["own scorers"] == "not checked"
        with pytest.raises(InputError, match="--scorer"):
            gate(run, rule)
        assert gate(run, rule, scorers=[code]).verdict == "pass"
        code.write_text(code.read_text().replace("==", "!="))
        assert gate(run, rule, scorers=[code]).verdict == "invalid"
    finally:
        SCORERS.pop("agrees", None)


def test_a_verdict_given_with_the_wrong_ledger_does_not_condemn_the_run(opened, tmp_path):
    (tmp_path / "another").mkdir()
    assert evalharness.gate(opened, ledger=tmp_path / "another").verdict == "invalid"
    assert statuses(verify(opened))["verdict"] == "not checked"
