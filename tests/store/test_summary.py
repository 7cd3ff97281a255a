"""`list` reads a short copy of each record, and never one that is out of date."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalharness
from evalharness.store import RunSummary, logs, save_run


@pytest.fixture
def run():
    return evalharness.score(pd.DataFrame({"id": range(4), "correct": [1, 0, 1, 1]}))


def test_a_list_is_the_same_without_reading_the_records(run, monkeypatch):
    expected = RunSummary.of(evalharness.load_run(run))
    monkeypatch.setattr(logs, "read_run", None)
    assert evalharness.list_runs().runs == [expected]


def test_a_changed_record_is_read_again(run):
    record = run.path / "run.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | {"metric": "other"}))
    assert evalharness.list_runs().runs[0].metric == "other"
    run.status = "failed"
    save_run(run)
    assert evalharness.list_runs().runs[0].status == "failed"
    record.write_text("{")
    assert evalharness.list_runs().skipped


def test_a_copy_that_was_cut_short_is_ignored(run):
    copy = run.path.parent / ".cache" / "summaries" / run.id
    copy.write_bytes(copy.read_bytes()[:-20])
    assert evalharness.list_runs().runs[0].score.value == 0.75


def test_runs_of_the_first_release_are_read_once_and_left_as_they_were(log_dir, monkeypatch):
    def files():
        return {path: path.read_bytes() for path in log_dir.glob("2*/**/*") if path.is_file()}

    shutil.copytree(Path(__file__).parents[1] / "stored" / "v1", log_dir)
    before, first = files(), evalharness.list_runs()
    monkeypatch.setattr(logs, "read_run", None)
    assert evalharness.list_runs() == first and len(first.runs) == 10
    assert files() == before
