"""`list` reads a short copy of each record, and never one that is out of date."""

import json

import pandas as pd
import pytest

import evalharness
from evalharness.store import RunSummary, logs, save_run


@pytest.fixture
def run():
    return evalharness.score(pd.DataFrame({"id": range(4), "correct": [1, 0, 1, 1]}))


def test_a_list_is_the_same_without_reading_the_records(run, monkeypatch):
    expected = RunSummary.of(evalharness.load_run(run))
    monkeypatch.delattr(logs, "read_run")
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
    copy = run.path / ".summary"
    copy.write_bytes(copy.read_bytes()[:-20])
    assert evalharness.list_runs().runs[0].score.value == 0.75
