"""What is stored, signed and published never reads as a pass that the gate did not give."""

import base64
import errno
import hashlib
import json
import os
import re

import joblib
import pytest
import yaml
from sklearn.linear_model import LogisticRegression

import evalharness
from evalharness import InputError
from evalharness.decide import stored_verdict
from tests.tables import table

HUB_ID = re.compile(r"(?:[\w-]+/)?[\w.-]+", re.ASCII)  # as the Hub quotes it when it refuses one


@pytest.fixture
def run():
    return evalharness.run(table(), learners=["logistic"], test=True, jobs=1)


@pytest.fixture
def policy(tmp_path):
    def write(floor, head=""):
        path = tmp_path / "policy.toml"
        path.write_text(f'{head}\n[[rules]]\nmetric = "accuracy"\nat_least = {floor}\n')
        return path

    return write


def signed(run, tmp_path):
    public = evalharness.generate_key(tmp_path / "key")
    envelope = json.loads(evalharness.sign(run, tmp_path / "key").read_text())
    assert evalharness.verify(run, key=public).ok
    return json.loads(base64.b64decode(envelope["payload"]))


def fail_writes(monkeypatch, code):
    def fail(_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(os, "fsync", fail)


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_verdict_that_cannot_be_stored_is_an_error(run, policy, monkeypatch, code):
    assert evalharness.gate(run, policy(0.1)).verdict == "pass"
    fail_writes(monkeypatch, code)
    with pytest.raises(InputError, match=r"fail, cannot be stored in .*verdict\.json"):
        evalharness.gate(run, policy(0.999))
    assert stored_verdict(run) is None


def test_a_read_only_run_can_be_judged(run, policy, monkeypatch):
    fail_writes(monkeypatch, errno.EROFS)
    assert evalharness.gate(run, policy(0.1)).verdict == "pass"


@pytest.mark.parametrize(
    ("floor", "verdict"), [(None, None), (0.1, "pass"), (0.85, "inconclusive"), (0.999, "fail")]
)
def test_only_a_pass_is_signed_as_one(run, policy, tmp_path, floor, verdict):
    assert (floor and evalharness.gate(run, policy(floor)).verdict) == verdict
    said = signed(run, tmp_path)["predicate"]
    assert said["result"] == ("PASSED" if verdict == "pass" else "FAILED")
    assert (said["warnedTests"], bool(said["failedTests"])) == ([], verdict != "pass")


def test_the_tested_file_is_a_subject(policy, tmp_path):
    files = {name: tmp_path / f"{name}.joblib" for name in ("new", "old")}
    for seed, file in enumerate(files.values(), 1):
        rows = table(seed=seed)
        joblib.dump(LogisticRegression().fit(rows[["a", "b"]], rows.target), file)
    run = evalharness.run(table().drop(columns="colour"), fitted=files, test=True, jobs=1)
    evalharness.gate(run, policy(0.1, 'candidate = "new"\nallow_unverified = true'))
    subjects = [one["digest"]["sha256"] for one in signed(run, tmp_path)["subject"]]
    found = [hashlib.sha256(file.read_bytes()).hexdigest() in subjects for file in files.values()]
    assert found == [True, False]


@pytest.mark.parametrize("name", ["my data (v2).csv", "données", "数据", "a/b/c"])
def test_a_model_cards_dataset_fits_the_hub(tmp_path, name):
    answers = table().assign(prediction="yes")[["target", "prediction"]]
    run = evalharness.score(answers, name=name)
    card = evalharness.report(run, tmp_path / "README.md", "model-card").read_text()
    result = yaml.safe_load(card.split("---")[1])["model-index"][0]["results"][0]
    assert HUB_ID.fullmatch(result["dataset"]["type"])
