"""The viewer's verdict and count of looks are the gate's, or say that they are not."""

import threading
from importlib import import_module

import pandas as pd
import pytest

import evalharness
from evalharness.viewer import library
from tests.viewer.support import POLICY, Visitor, copied, learner_run, text


@pytest.fixture(autouse=True)
def patient_list(monkeypatch):
    monkeypatch.setattr(import_module("evalharness.viewer.pages.runs"), "_JUDGING_SECONDS", 60)


def listed(visitor, run, **query):
    return visitor.csv("/", "runs", **query).set_index("Run").loc[run.id]


def overlapping(folder, logs):
    """Its test set holds the usual one's rows, and more."""
    return learner_run(folder, logs, learners=["tree"], test_share=0.25, test=True)


def test_a_look_at_overlapping_rows_makes_a_pass_stale(visitor, gated, log_dir, tmp_path):
    run = copied(gated, log_dir)
    assert listed(visitor, run)[["Test set", "Verdict"]].tolist() == ["1 look", "pass"]
    overlapping(tmp_path, log_dir)
    assert listed(visitor, run)[["Test set", "Verdict"]].tolist() == ["2 looks", "stale"]
    page = visitor.page(f"/runs/{run.id}")
    assert "looked at once" not in text(page) and not page.select(".answer.good")
    verdict = evalharness.gate(run)
    assert verdict.exit_code == 4 and verdict.reasons[0] in text(page.select_one(".alarm"))
    assert listed(visitor, run)["Verdict"] == "invalid"


def test_a_pass_stands_while_its_policy_allows_the_looks(visitor, log_dir, tmp_path):
    (tmp_path / "policy.toml").write_text(f"max_test_looks = 2\n{POLICY}")
    run = learner_run(tmp_path, log_dir, policy=tmp_path / "policy.toml", test=True)
    evalharness.gate(run)
    overlapping(tmp_path, log_dir)
    assert "2 of 2 allowed" in text(visitor.page(f"/runs/{run.id}").select_one(".answer.good"))
    assert listed(visitor, run)["Verdict"] == evalharness.gate(run).verdict == "pass"


@pytest.mark.parametrize("keys", ["ids", "cells", "few distinct rows"])
def test_a_sealed_run_says_that_others_have_looked(visitor, tmp_path, keys):
    table = pd.DataFrame({"a": [n * 7 % 100 / 3 for n in range(100)], "b": range(100)})
    table = table.map(lambda cell: int(cell) % 3) if keys == "few distinct rows" else table
    table.assign(target=[*"xyyxy"] * 20).to_csv(tmp_path / "t.csv", index=False)
    options = {"learners": ["naive-bayes"], "jobs": 1, "id": "b" if keys == "ids" else None}
    run = evalharness.run(tmp_path / "t.csv", **options)
    assert run.split.coarse == (keys == "few distinct rows")
    assert listed(visitor, run, q="sealed")["Test set"] == "sealed"
    evalharness.run(tmp_path / "t.csv", test_share=0.25, test=True, **options)
    assert listed(visitor, run)["Test set"] == "1 look by other runs"
    assert "None of the 2 runs matches" in text(visitor.page("/", q="sealed"))


def test_the_list_follows_a_file_that_goes_and_comes_back(visitor, gated, log_dir, tmp_path):
    run = copied(gated, log_dir)
    file, aside = run.path / "predictions.parquet", tmp_path / "aside"
    assert listed(visitor, run)["Verdict"] == "pass"
    file.rename(aside)
    assert listed(visitor, run, state="damaged")["Verdict"] == "stale"
    visitor.page(f"/runs/{run.id}")
    aside.rename(file)
    assert listed(visitor, run, state="complete")["Verdict"] == "pass"


def test_an_invalid_verdict_is_stale_once_its_fault_is_gone(visitor, gated, log_dir, tmp_path):
    run = copied(gated, log_dir)
    aside = (run.path / "predictions.parquet").rename(tmp_path / "aside")
    assert evalharness.gate(run).verdict == listed(visitor, run)["Verdict"] == "invalid"
    aside.rename(run.path / "predictions.parquet")
    assert listed(visitor, run)["Verdict"] == "stale"


def test_without_its_ledger_a_pass_is_only_as_stored(visitor, log_dir, tmp_path):
    (tmp_path / "policy.toml").write_text(POLICY)
    run = learner_run(tmp_path, log_dir, policy=tmp_path / "policy.toml", test=True)
    evalharness.gate(run)
    (log_dir / "ledger.sqlite").unlink()
    found = listed(visitor, run)[["Test set", "Verdict"]]
    assert found.tolist() == ["1 look, unchecked", "pass, unchecked"]
    page = visitor.page(f"/runs/{run.id}")
    assert "not at hand" in text(page) and not page.select(".answer.good")
    assert not (log_dir / "ledger.sqlite").exists()


def test_search_finds_what_a_row_says_and_its_date(visitor, gated, log_dir):
    run = copied(gated, log_dir)
    for words in ("pass", "1 look", f"{run.created:%Y-%m-%d}", f"{run.created:%d %B}", "complete"):
        assert visitor.csv("/", "runs", q=words)["Run"].tolist() == [run.id]
    assert visitor.csv("/", "runs", q="stale").empty


def test_the_list_and_a_run_are_shown_while_older_runs_are_being_read(log_dir, monkeypatch):
    table = pd.DataFrame({"id": range(4), "correct": [1, 0, 1, 1]})
    old, new = (evalharness.score(table, name=name) for name in ("old", "new"))
    reached, go_on, read_run = threading.Event(), threading.Event(), library.read_run

    def slowly(folder):
        if folder.name == old.id:
            reached.set()
            go_on.wait(60)
        return read_run(folder)

    monkeypatch.setattr(library, "read_run", slowly)
    monkeypatch.setattr(library, "_FIRST_RUNS", 1)
    visitor = Visitor(log_dir)
    reached.wait(60)
    page = text(visitor.page("/"))
    assert new.id in page and old.id not in page and "Still reading 1 older run" in page
    visitor.get(f"/runs/{new.id}")
    go_on.set()
    assert visitor.csv("/", "runs")["Run"].tolist() == [new.id, old.id]


def test_labels_in_another_run_make_a_judged_pass_stale(visitor, tmp_path):
    table = pd.DataFrame({"id": range(100), "correct": [n % 10 > 0 for n in range(100)]})
    rule = 'rules = [{ metric = "accuracy", at_least = 0.5 }]'
    (tmp_path / "policy.toml").write_text(f'candidate = "new"\nallow_unverified = true\n{rule}')
    run = evalharness.score({"new": table.assign(judge="a model")}, name="judged")
    evalharness.gate(run, tmp_path / "policy.toml")
    assert listed(visitor, run)["Verdict"] == "pass"
    human = [0 if n % 3 == 0 else None for n in range(100)]
    evalharness.score({"new": table.assign(human=human)}, name="judged", human="human")
    assert listed(visitor, run)["Verdict"] == "stale"
    assert evalharness.gate(run, tmp_path / "policy.toml").verdict == "invalid"
