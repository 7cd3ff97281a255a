import json
from pathlib import Path

import pytest

import evalharness
from evalharness import InputError
from evalharness.store import file_in, save_run
from tests.tables import table


@pytest.fixture
def run():
    return evalharness.run(table(), learners=["dummy"], jobs=1)


def test_a_run_is_found_by_id_prefix_latest_or_path(run):
    for name in (run.id, run.id[:12], "latest", run.path, run.path / "run.json"):
        assert evalharness.load_run(name).model_dump() == run.model_dump()
    with pytest.raises(InputError, match="no run"):
        evalharness.load_run("1999")


def test_list_names_and_skips_damaged_and_newer_runs(run, log_dir):
    document = json.loads((run.path / "run.json").read_text())
    for name, text in {
        "torn": '{"format_version": 1, "id"',
        "newer": json.dumps(document | {"format_version": 99}),
        "odd": json.dumps(document | {"models": 3}),
    }.items():
        (log_dir / name).mkdir()
        (log_dir / name / "run.json").write_text(text)
    found = evalharness.list_runs()
    assert [one.id for one in found.runs] == [run.id]
    assert sorted(sentence.split()[1] for sentence in found.skipped) == ["newer", "odd", "torn"]
    with pytest.raises(InputError, match="newer has format version 99"):
        evalharness.load_run("newer")


@pytest.mark.parametrize("failing_step", [1, 2, 3])
def test_a_save_that_stops_at_any_step_is_all_or_nothing(run, monkeypatch, failing_step):
    save_run(run, {"note.txt": b"old"})
    steps, replace = iter(range(1, 9)), Path.replace

    def flaky(source, target):
        if next(steps) == failing_step:
            raise OSError(28, "No space left on device")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", flaky)
    run.selected = "new"
    with pytest.raises(OSError, match="No space"):
        save_run(run, {"note.txt": b"new"})
    stored = evalharness.load_run(run.id)
    expected = b"new" if stored.selected == "new" else b"old"
    assert file_in(stored, "note.txt").read_bytes() == expected


def test_a_record_cannot_point_outside_its_folder(run):
    with pytest.raises(InputError, match="outside"):
        file_in(run, "../ledger.sqlite")


def test_an_edited_record_is_not_given_a_fresh_digest(run):
    path = run.path / "run.json"
    path.write_text(path.read_text().replace('"rows": 120', '"rows": 121'))
    with pytest.raises(InputError, match="does not match its digest"):
        evalharness.test(run)


def test_no_secret_is_stored(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "sk-0123456789abcdef")
    monkeypatch.setattr("sys.argv", ["evalharness", "tcp://me:hunter2@host", "api_key=abc"])
    run = evalharness.run(table(), learners=["dummy"], jobs=1)
    run.models[0].error = "rejected sk-0123456789abcdef"
    save_run(run)
    text = (run.path / "run.json").read_text()
    assert [secret for secret in ("sk-0123", "hunter2", "=abc") if secret in text] == []
