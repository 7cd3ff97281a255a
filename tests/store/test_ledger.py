import sqlite3
from itertools import count

import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError
from evalharness.store.ledger import Ledger
from tests.tables import split_of, table

SEEDS = count(1)


def look(data, **options):
    """Open the test set under a new seed, so that it is never a replay."""
    options.setdefault("seed", next(SEEDS))
    return evalharness.run(data, learners=["dummy"], test=True, jobs=1, **options)


def corrected(frame):
    frame = frame.copy()
    frame.loc[:4, "target"] = np.where(frame.target[:5] == "yes", "no", "yes")
    return frame


CHANGES = {
    "shuffled": lambda f: f.sample(frac=1, random_state=0)[f.columns[::-1]],
    "extended": lambda f: pd.concat([f, table(200, seed=1)]),
    "cut down": lambda f: f[:60],
    "labels corrected": corrected,
    "feature added": lambda f: f.assign(c=f.a * f.b),
    "feature added and extended": lambda f: pd.concat([f, table(30, 1)]).assign(c=lambda g: g.a**2),
    "feature removed": lambda f: f.drop(columns="b"),
    "feature rescaled": lambda f: f.assign(b=f.b * 2.54),
    "columns renamed": lambda f: f.rename(columns={"a": "height", "b": "a"}),
    "row numbers added": lambda f: f.assign(id=range(len(f))),
}


@pytest.mark.parametrize("change", CHANGES)
def test_the_count_follows_the_rows(change):
    assert look(table()).test_looks == 1
    assert look(CHANGES[change](table())).test_looks == 2


def test_the_count_survives_renaming_converting_reseeding_and_deleting(tmp_path):
    table().to_csv(tmp_path / "one.csv", index=False)
    table().to_parquet(tmp_path / "two.parquet")
    first = look(tmp_path / "one.csv")
    for file in first.path.rglob("*.*"):
        file.unlink()
    assert look(tmp_path / "two.parquet").test_looks == 2
    assert look(tmp_path / "one.csv", split_seed=5).test_looks == 3


def test_an_added_feature_keeps_the_test_rows():
    before, after = look(table()), look(table().assign(c=np.arange(120) * 0.37))
    assert before.split.test_digest == after.split.test_digest


def test_a_replay_is_not_a_look():
    look(table(), seed=0)
    again = look(table().sample(frac=1, random_state=0), seed=0)
    assert (again.test_looks, again.openings[0].replay) == (1, True)


def test_the_same_settings_with_other_predictions_are_a_look(log_dir):
    split, ledger = split_of(table()), Ledger(log_dir / "ledger.sqlite")
    identity, rows = ledger.recognise(split.dataset), np.flatnonzero(split.sealed)
    ledger.open("cut short", identity, rows, ["m"], "same")
    counts = [
        ledger.complete(ledger.open("run", identity, rows, ["m"], "same"), predictions).looks
        for predictions in ("one", "one", "other")
    ]
    assert counts == [1, 1, 2]


def test_testing_on_rows_that_were_tuned_on_is_a_look(log_dir):
    evalharness.run(table(), learners=["dummy"], jobs=1)
    run = look(table(), split_seed=1)
    assert run.test_looks == 2
    assert [f.evidence["trained"] > 12 for f in run.findings if f.kind == "test_reuse"] == [True]


def test_training_on_rows_after_they_were_opened_is_not(log_dir):
    first = look(table())
    evalharness.run(table(), learners=["dummy"], jobs=1, split_seed=1)
    assert Ledger(log_dir / "ledger.sqlite").opening(first.openings[0].entry).looks == 1


def test_unrelated_tables_never_inherit():
    days = pd.date_range("2024-01-01", periods=120)
    for seed in range(3):
        frame = table(seed=seed).assign(id=range(120), day=days, weekday=days.day_of_week)
        assert look(frame, id="id").test_looks == 1
    for seed in range(3):
        cells = np.random.default_rng(seed).integers(0, 2, (150, 4))
        assert look(pd.DataFrame(cells, columns=["x", "y", "z", "target"])).test_looks == 1


def test_ids_carry_the_count_when_every_feature_changes():
    frame = table().assign(id=range(120))
    look(frame, id="id")
    remeasured = table(seed=1).assign(id=frame.id, target=frame.target)
    assert look(remeasured, id="id").test_looks == 2


def test_a_fresh_test_uses_only_new_rows():
    look(table())
    with pytest.raises(InputError, match="No row is left for a fresh test"):
        look(table(), fresh_test=True)
    grown = pd.concat([table(), table(25, seed=1)], ignore_index=True)
    run = look(grown, fresh_test=True)
    stored = pd.read_parquet(run.path / "predictions.parquet")
    assert run.test_looks == 1
    assert set(stored.row[stored.split == "test"]) == set(range(120, 145))


def test_audit_leaves_the_ledger_alone(log_dir):
    evalharness.audit(table())
    assert not log_dir.exists()
    look(table())
    before = (log_dir / "ledger.sqlite").read_bytes()
    found = evalharness.audit(table().assign(c=1.5)).findings
    assert "test_reuse" in [finding.kind for finding in found]
    assert (log_dir / "ledger.sqlite").read_bytes() == before


def test_a_lost_damaged_or_newer_ledger_is_refused(log_dir):
    run = evalharness.run(table(), learners=["dummy"], jobs=1)
    path = log_dir / "ledger.sqlite"
    with sqlite3.connect(path) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="format version 99"):
        evalharness.test(run)
    path.write_text("not a database" * 100)
    with pytest.raises(InputError, match="cannot be used"):
        evalharness.test(run)
    path.unlink()
    with pytest.raises(InputError, match="not at hand"):
        evalharness.test(run)


def test_an_opening_that_ends_in_a_mistake_is_no_look(monkeypatch):
    def refuse(*_):
        raise InputError("There is no such score.")

    with monkeypatch.context() as patch:
        patch.setattr("evalharness.data.split.Split.test_rows", refuse)
        with pytest.raises(InputError, match="no such score"):
            look(table())
    assert look(table()).test_looks == 1
