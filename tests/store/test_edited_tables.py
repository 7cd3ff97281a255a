"""The ledger knows rows through ordinary edits, and takes no unrelated table for a known one."""

from itertools import count

import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError, Task
from evalharness.data import load_dataset
from evalharness.store import likeness
from evalharness.store.ledger import Ledger
from tests.cases import saved_at
from tests.tables import table

SEEDS = count(1)
TARGETS = {"airl": "passenger_numbers", "Cars": "Origin", "SMSS": "1", "bank": "y", "bike": "cnt"}
TARGETS |= {"peng": "species", "tita": "survived", "wine": "quality", "ENB2": "Y1"}


def look(data, **options):
    return evalharness.run(data, learners=["dummy"], test=True, jobs=1, seed=next(SEEDS), **options)


def measurements(rows, seed, columns=6):
    """One population for each number of columns: skewed, correlated, with counts and labels."""
    random = np.random.default_rng(seed)
    cells = random.normal(size=(rows, columns)) + 0.5 * random.normal(size=(rows, 1))
    frame = pd.DataFrame(10 * cells + 50, columns=[f"x{n}" for n in range(columns)])
    frame["x1"], frame["x2"] = 10 * np.exp(cells[:, 1] / 2), frame.x2.round()
    frame["site"] = random.choice(["north", "south", "west"], rows, p=[0.5, 0.3, 0.2])
    return frame.assign(target=np.where(cells[:, 0] + random.normal(size=rows) > 0, "yes", "no"))


def on_numbers(change):
    return lambda f, _: f.assign(**{n: change(f[n]) for n in f.select_dtypes("number")})


EDITS = {
    "dropped": lambda f, random: f.drop(columns=random.choice(f.columns[:-1])),
    "rounded": on_numbers(lambda cells: cells.round(1)),
    "rescaled": on_numbers(lambda cells: cells * 1.8 + 32),
    "standardised": on_numbers(lambda cells: (cells - cells.mean()) / cells.std()),
    "float32": on_numbers(lambda cells: cells.astype(np.float32).astype(float)),
    "15 digits": on_numbers(lambda cells: cells.map(lambda cell: float(f"{cell:.15g}"))),
    "renamed": lambda f, _: f.rename(columns=lambda n: n if n == "target" else f"new {n[::-1]}"),
    "shuffled": lambda f, random: f.sample(frac=1, random_state=random)[
        [*f.columns[-2::-1], "target"]
    ],
}


def edited(frame, random):
    for name in EDITS:
        frame = EDITS[name](frame, random) if random.random() < 0.5 else frame
    return frame


def used_after(first, second, path):
    """Which rows of the second table the ledger finds used, once all of the first are opened."""
    ledger, dataset = Ledger(path), load_dataset(Task(data=first))
    ledger.open("run", ledger.recognise(dataset), np.arange(len(dataset)), ["m"], "signature")
    return ledger.preview(load_dataset(Task(data=second.reset_index(drop=True))))[2].used


@pytest.mark.parametrize("seed", range(30))
def test_old_rows_are_found_and_new_rows_stay_fresh_through_any_edits(seed, tmp_path):
    random = np.random.default_rng(seed)
    rows, columns = random.choice([200, 600, 2000]), random.integers(5, 10)
    every = measurements(2 * rows, seed, columns)
    removed, added = (int(random.choice([0, 1, rows // 10, rows // 3])) for _ in range(2))
    second = edited(every[removed : rows + added], random)
    used, is_old = used_after(every[:rows], second, tmp_path / "ledger"), second.index < rows
    assert used[is_old].mean() >= 0.99
    assert used[~is_old].sum() <= 0.05 * added


def calendar(rows, seed):
    days = pd.Series(pd.date_range("2024-01-01", periods=rows))
    target = np.random.default_rng(seed).normal(size=rows) + np.arange(rows) / 100
    return pd.DataFrame({"day": days.dt.day * (1 + seed), "month": days.dt.month, "target": target})


def ratings(rows, seed, columns=3, levels=4):
    cells = np.random.default_rng(seed).integers(0, levels, (rows, columns + 1)) * (1.5 + seed)
    frame = pd.DataFrame(cells[:, 1:]).add_prefix("q")
    return frame.assign(target=np.where(cells[:, 0] + cells[:, 1] > cells.mean() * 2, "y", "n"))


def line(rows, seed):
    x = np.random.default_rng(seed).normal(size=rows)
    return pd.DataFrame({"x": x, "cube": x**3, "flag": np.arange(rows) % 2, "target": 2 * x})


POPULATIONS = [measurements, table, calendar, ratings, line, lambda *a: ratings(*a, 5, 5)]


@pytest.mark.parametrize("seed", range(36))
def test_another_sample_of_one_population_never_matches(seed, tmp_path):
    random, make = np.random.default_rng(seed), POPULATIONS[seed % len(POPULATIONS)]
    rows = random.choice([60, 300, 1500])
    second = make(rows + random.choice([0, rows // 2]), 1000 + seed)
    assert not used_after(make(rows, seed), second, tmp_path / "ledger").any()


@pytest.mark.slow
def test_no_two_real_tables_match_but_those_that_share_rows(shared, tmp_path):
    ledger, matched = Ledger(tmp_path / "ledger"), set()
    files = [file for file in (shared / "data").glob("*/*") if file.stat().st_size < 500_000]
    files = sorted(file for file in files if file.suffix != ".json")
    for file in files:
        dataset = load_dataset(Task(data=file, target=TARGETS.get(file.name[:4])))
        if ledger.preview(dataset)[2].used.any():
            matched.add(file.name)
        ledger.open("run", ledger.recognise(dataset), np.arange(len(dataset)), [], file.name)
    assert len(files) >= 20
    saved_twice = {"titanic3_cr.csv", "winequality-red_decimal_comma.csv", "penguins.parquet"}
    assert matched == saved_twice | {"segment-test.arff"}  # which has rows of segment-challenge


@pytest.mark.parametrize("edit", ["column_dropped", "rescaled", "standardised"])
def test_edited_wine_keeps_its_count_and_its_split(shared, edit):
    names = (shared / f"cases/verdicts/ledger_{name}.csv.gz" for name in ("first", edit))
    first, second = (look(name, target="y") for name in names)
    assert second.test_looks == 2
    reuse = next(one.evidence for one in second.findings if one.kind == "test_reuse")
    assert reuse["opened"] >= 0.98 * first.splits["test"]


def test_a_file_saved_at_15_digits_is_no_new_table(tmp_path):
    names = (saved_at(digits, tmp_path / f"{digits}.csv") for digits in (17, 15))
    assert [look(name, target="y").test_looks for name in names] == [1, 2]


def test_a_fresh_test_follows_a_table_that_grows_and_is_edited_twice():
    every = measurements(500, 0)
    look(every[:400])
    for rows, edit in ((450, "standardised"), (500, "rescaled")):
        run = look(EDITS[edit](every[:rows].drop(columns="x3"), None), fresh_test=True)
        stored = pd.read_parquet(run.path / "predictions.parquet")
        assert set(stored.row[stored.split == "test"]) == set(range(rows - 50, rows))
        assert run.test_looks == 1
        assert evalharness.verify(run, replay=True).ok


def test_texts_are_known_without_the_column_beside_them(tmp_path):
    words = np.random.default_rng(0).choice([f"word{n}" for n in range(300)], (260, 8))
    every = table(260).assign(text=[" ".join(row) for row in words])
    used = used_after(every[:200], every[["text", "target"]], tmp_path / "ledger")
    assert used.tolist() == [True] * 200 + [False] * 60


def test_a_coarse_table_keeps_its_count_when_rescaled_with_a_row_removed(tmp_path):
    second = EDITS["standardised"](ratings(1000, 0)[1:], None)
    assert used_after(ratings(1000, 0), second, tmp_path / "ledger").all()


def test_the_ledger_holds_no_cell(log_dir):
    frame = measurements(200, 0)
    look(frame)
    evalharness.score(
        pd.DataFrame(
            {"id": frame.site + frame.x0.astype(str), "target": frame.x0, "prediction": frame.x3}
        )
    )
    stored = (log_dir / "ledger.sqlite").read_bytes()
    cells = [np.array(cell, kind).tobytes() for cell in frame.x0[:20] for kind in ("<f8", "<f4")]
    cells += [
        word.encode(code) for word in ("north", str(frame.x0[0])) for code in ("utf-8", "utf-32-le")
    ]
    assert not [cell for cell in cells if cell in stored]


@pytest.mark.parametrize("lose", [lambda path: path.unlink(), lambda path: path.write_bytes(b"")])
def test_a_lost_ledger_is_not_begun_again(log_dir, lose):
    run = look(table())
    lose(log_dir / "ledger.sqlite")
    assert evalharness.verify(run).ok
    with pytest.raises(InputError, match=f"run {run.id} was recorded in it"):
        look(table())
    with pytest.raises(InputError, match="was recorded in it"):
        evalharness.score(table().assign(prediction="yes"))


@pytest.mark.parametrize("name", ["vote.arff", "cpu.arff"])
def test_rows_that_say_little_are_known_by_their_run_of_targets(shared, tmp_path, name):
    dataset = load_dataset(Task(data=shared / "data/arff" / name))
    first = dataset.frame.rename(columns={dataset.target: "target"})
    second = first[1:].drop(columns=first.columns[1])
    for edit in ("standardised", "rounded", "renamed"):
        second = EDITS[edit](second, None)
    second["target"] = first.target
    assert used_after(first, second, tmp_path / "ledger").all()


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_a_table_of_one_column_is_known_after_an_edit(tmp_path, is_shuffled):
    every = measurements(400, 0)[["x0", "target"]]
    second = every[1 : 300 if is_shuffled else 400].sample(frac=1, random_state=0)
    second = EDITS["standardised"](second if is_shuffled else second.sort_index(), None)
    used = used_after(every[:300], second, tmp_path / "ledger")
    assert used[second.index < 300].mean() > 0.9
    assert not used[second.index >= 300].any()


def test_a_run_searches_an_unrelated_table_once_and_still_finds_an_edited_one(monkeypatch):
    def looks(frame):
        return evalharness.run(frame, learners=["dummy"], test=True, jobs=1).test_looks

    def drawn(seed):
        cells = pd.DataFrame(np.random.default_rng(seed).normal(size=(300, 5))).add_prefix("x")
        return cells.assign(target=(cells.pop("x4") > 0).astype(int))

    answers, search = [], likeness._searched
    monkeypatch.setattr(
        likeness, "_searched", lambda *of: answers.append(search(*of)) or answers[-1]
    )
    assert [looks(drawn(0)), looks(drawn(1))] == [1, 1]
    assert answers == [None]
    assert looks(drawn(1).apply(lambda one: one if one.name == "target" else 2 * one + 1)) == 2
