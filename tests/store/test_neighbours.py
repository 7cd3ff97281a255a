"""One log folder for each attempt hides no look, and a folder of its own still works."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import evalharness
from tests.decide.making import CHEAP, POLICY, people
from tests.store.test_scored_looks import answers


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("EVALHARNESS_LOG_DIR")
    people(600).to_csv("people.csv", index=False)


def attempt(folder, policy=POLICY, data="people.csv", test=True, **options):
    Path("policy.toml").write_text(policy)
    options = CHEAP | options
    return evalharness.run(data, policy="policy.toml", test=test, log_dir=folder, **options)


def judged(*arguments, **options):
    return evalharness.gate(attempt(*arguments, **options))


def elsewhere(run):
    return sum(one.evidence["looks"] for one in run.findings if one.kind == "looked_elsewhere")


@pytest.mark.parametrize(
    "folders", [("logs/try1", "logs/try2"), ("logs", "logs/again"), ("logs/first", "logs")]
)
def test_an_attempt_in_another_folder_is_told_and_outlives_its_ledger(folders):
    assert elsewhere(attempt(folders[0])) == 0
    run = attempt(folders[1], POLICY.replace("0.6", "0.5"))
    Path(folders[0], "ledger.sqlite").unlink()
    assert "also had 1 look" in evalharness.gate(run).headline and evalharness.verify(run).ok


def test_a_replay_and_a_copy_of_the_ledger_are_no_look():
    attempt("logs/try1")
    shutil.copytree("logs/try1", "logs/backup")
    assert elsewhere(attempt("logs/try2")) == 0
    assert elsewhere(attempt("logs/try3", "max_test_looks = 2" + POLICY)) == 1


def test_looks_are_sought_when_the_test_opens_and_through_edits():
    people(600).assign(x=lambda frame: 3 * frame.x)[::-1].to_csv("edited.csv", index=False)
    sealed = [attempt("logs/a", test=False), attempt("logs/b", data="edited.csv", test=False)]
    assert [elsewhere(evalharness.test(run, jobs=1)) for run in sealed] == [0, 1]


def test_other_items_are_no_look():
    people(5000)[2000:2600].to_csv("later.csv", index=False)
    attempt("logs/january")
    assert elsewhere(attempt("logs/may", data="later.csv")) == 0


def test_a_folder_of_its_own_begins_a_count_and_the_verdict_says_what_is_beside_it(tmp_path):
    attempt("logs")
    run = attempt("nightly", seed=1)
    verdict = evalharness.gate(run)
    assert (verdict.verdict, verdict.test_looks) == ("pass", 1)
    assert verdict.headline.endswith("have also had 1 look that only another ledger counts.")
    assert "lock_late" in [one.code for one in verdict.grounds]
    report = evalharness.report(run, "report.md").read_text()
    assert (
        "does not count, in logs/ledger.sqlite" in report
        and f"{run.ledger.id}, kept since" in report
    )
    assert judged(tmp_path / "outside", seed=2).headline.endswith("every rule.")


def test_a_file_that_is_no_ledger_is_passed_over():
    Path("logs/accounts").mkdir(parents=True)
    Path("logs/accounts/ledger.sqlite").write_text("someone's accounts")
    assert judged("logs/try1").verdict == "pass"
    assert Path("logs/accounts/ledger.sqlite").read_text() == "someone's accounts"


def test_a_damaged_ledger_nearby_is_passed_over():
    attempt("logs/whole")
    for table, column in (("sketches", "sketch"), ("row_sets", "keys"), ("tables", "scheme")):
        shutil.copytree("logs/whole", f"logs/{table}")
        with closing(sqlite3.connect(f"logs/{table}/ledger.sqlite")) as database, database:
            database.execute(f"UPDATE {table} SET {column} = substr({column}, 1, 99)")
    people(600).assign(x=lambda frame: 3 * frame.x).to_csv("edited.csv", index=False)
    assert elsewhere(attempt("logs/again", data="edited.csv")) == 1


def test_scoring_is_told_of_what_one_ledger_would_count():
    def scored(model, **place):
        return elsewhere(evalharness.score({"new": answers(model)}, **place))

    assert [scored(0), scored(0, log_dir="b"), scored(1, log_dir="c")] == [0, 0, 1]
    assert scored(2, log_dir="d", ledger="d/other.sqlite") == 2


def test_a_release_that_is_begun_afresh_in_another_folder_says_so():
    def release(folder, floor):
        Path("files").mkdir(exist_ok=True)
        Path("files/release.toml").write_text(
            'name = "2"\ncandidate = "logistic"\n[[tasks]]\nname = "a"\nrun = "../people.csv"\n'
            'options = { learners = ["logistic"], jobs = 1, cv = 0 }\n'
            f'rules = [{{ metric = "accuracy", at_least = {floor} }}]'
        )
        return evalharness.release("files/release.toml", log_dir=folder)

    first = release("first", 0.8)
    assert first.verdict == release("replayed", 0.8).verdict == "inconclusive"
    assert any(f"ledger {first.tasks[0].ledger.id}, kept since" in one for one in first.notes)
    assert "also had 1 look" in release("second", 0.6).headline


def test_a_locked_ledger_nearby_is_named_and_not_waited_for(monkeypatch):
    monkeypatch.setattr("evalharness.runner.elsewhere.PATIENCE", 0.01)
    attempt("logs/try1")
    with closing(sqlite3.connect("logs/try1/ledger.sqlite")) as database:
        database.execute("BEGIN EXCLUSIVE")
        run = attempt("logs/try2", seed=1)
    assert "had locked try1/ledger.sqlite" in " ".join(evalharness.gate(run).notes)
