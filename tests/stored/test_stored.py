"""Runs and ledgers that released versions stored. Every later version must open them whole."""

import json
import shutil
from pathlib import Path

import pytest

import evalharness
from tests.tables import table

VERSIONS = sorted(Path(__file__).parent.glob("v*"))
RUNS = [record.parent for version in VERSIONS for record in sorted(version.glob("*/run.json"))]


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
    assert cli("show", folder.name).exit_code == 0
    assert [
        check.sentence for check in evalharness.verify(folder.name).checks if check.failed
    ] == []


@pytest.mark.parametrize("version", VERSIONS, ids=lambda version: version.name)
def test_a_stored_ledger_still_knows_its_rows_and_a_signature_holds(version, log_dir):
    shutil.copytree(version, log_dir)
    (signed,) = [path.parent for path in log_dir.glob("*/attestation.json")]
    assert evalharness.verify(signed, key=log_dir / "release.key.pub").signed
    stored = evalharness.load_run(signed)
    again = evalharness.run(table(200), learners=["dummy"], test=True, jobs=1)
    assert again.data.fingerprint == stored.data.fingerprint
    assert (again.split.test_digest, again.test_looks) == (stored.split.test_digest, 2)
    assert evalharness.gate(signed).verdict == "invalid"
