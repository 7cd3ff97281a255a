import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom, friedmanchisquare
from sklearn.metrics import f1_score
from statsmodels.stats.multitest import multipletests
from typer.testing import CliRunner

import evalharness
from evalharness import InputError, compare, score
from evalharness.cli import app
from evalharness.data.slices import slices_of
from evalharness.decide import evidence_of, flipped_items
from tests.decide.making import graded


def test_the_paired_case(made_up):
    run = score(made_up / "paired.csv")
    found = compare(run, baseline="B", metric="accuracy")
    (one,) = found.differences
    assert (one.model, one.value, one.p) == ("A", pytest.approx(0.175), pytest.approx(0.015625))
    assert dict(one.flips) == {"both_right": 22, "fixed": 7, "broken": 0, "both_wrong": 11}
    assert one.sentence.startswith("A is better than B")
    assert compare(run, baseline="A", metric="accuracy").differences[0].outcome == "worse"
    flipped = flipped_items(evidence_of(run), "A", "B")
    assert list(flipped["change"]) == ["fixed"] * 7
    assert list(flipped["after"]) == list(flipped["target"])


def test_json_follows_the_contract(made_up):
    score(made_up / "paired.csv")
    printed = json.loads(CliRunner().invoke(app, ["compare", "latest", "--json"]).stdout)
    assert (printed["metric"], printed["baseline"]) == ("macro_f1", "A")
    assert {"model", "value", "low", "high", "p", "p_adjusted"} <= printed["differences"][0].keys()


def test_separate_runs_pair_on_the_item_whatever_the_order(made_up):
    table = pd.read_csv(made_up / "paired.csv")
    old, new = (score(table[table["model"] == name].assign(model="m")) for name in "BA")
    found = compare(old, new, metric="accuracy")
    assert found.baseline == f"m@{old.id}"
    assert found.differences[0].model == f"m@{new.id}"
    assert found.differences[0].p == pytest.approx(0.015625)


def test_runs_that_know_different_classes_are_scored_alike():
    target = list("aabbaabb") * 5
    guesses = {"old": list("aabaaabb") * 5, "new": list("acbbaacb") * 5}
    runs = [
        score({name: pd.DataFrame({"id": range(40), "target": target, "prediction": guess})})
        for name, guess in guesses.items()
    ]
    old, new = (f1_score(target, g, labels=["a", "b"], average="macro") for g in guesses.values())
    assert compare(*runs).differences[0].value == pytest.approx(new - old)


def test_groups_known_to_either_run_widen_the_interval():
    old, new = graded(old=[1] * 100 + [0] * 100), graded(new=[1] * 140 + [0] * 60)
    plain = compare(score(old), score(new), metric="accuracy").differences[0]
    grouped = score(old.assign(group=np.arange(200) // 10))
    found = compare(grouped, score(new), metric="accuracy").differences[0]
    assert found.high - found.low > 2 * (plain.high - plain.low)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda table: table.drop(index=3), "1 only in the first (i3)"),
        (lambda table: table.assign(target=table["target"].mask(table.index == 4, "b")), ": i4"),
    ],
)
def test_runs_on_different_items_are_not_paired_and_the_items_are_named(change, named):
    table = graded(m=[1, 1, 0] * 10)
    found = compare(score(table), score(change(table)))
    assert not found.paired and not found.differences and found.ranks is None
    assert named in found.differs[0]


def test_holm_and_the_sentences():
    old = [1] * 60 + [0] * 40
    run = score(graded(old=old, a=[1] * 66 + [0] * 34, b=[1] * 62 + [0] * 38, c=old))
    found = compare(run, metric="accuracy").differences
    expected = multipletests([one.p for one in found], method="holm")[1]
    assert [one.p_adjusted for one in found] == pytest.approx(expected)
    assert found[0].p < 0.05 and found[0].outcome == "cannot tell"
    assert found[1].more_items > 100 and "more items would tell" in found[1].sentence
    assert "does not show them to be equally good" in found[2].sentence


def retrained(items, seed):
    """Errors 8% smaller, and noise of each model's own."""
    target, shared, *own = np.random.default_rng(seed).normal(size=(4, items))
    table = pd.DataFrame({"id": range(items), "target": 3 * target})
    errors = {"old": shared + 0.3 * own[0], "new": 0.92 * shared + 0.3 * own[1]}
    run = score({name: table.assign(prediction=3 * target + one) for name, one in errors.items()})
    return compare(run, metric="rmse").differences[0]


def test_the_items_asked_for_are_about_as_many_as_do_tell():
    asked = int(np.median([200 + retrained(200, seed).more_items for seed in range(7)]))
    told = [
        sum(retrained(items, seed).outcome == "better" for seed in range(10 * n, 10 * n + 5))
        for n, items in enumerate((asked // 2, asked * 3 // 2), 1)
    ]
    assert told[0] < 4 <= told[1]


def test_a_count_is_called_rough_under_huge_errors_and_withheld_if_approximate():
    table = pd.DataFrame({"target": np.linspace(0, 50, 500)})
    errors = dict(zip("ab", np.random.default_rng(0).standard_t(2, (2, 500)), strict=True))
    tables = {name: table.assign(prediction=table.target + one) for name, one in errors.items()}
    assert "several times out" in compare(score(tables)).differences[0].sentence
    (few,) = compare(score({name: one[:40] for name, one in tables.items()})).differences
    assert few.approximate and few.more_items is None


def test_lower_is_better():
    target = np.random.default_rng(0).normal(size=200)
    table = pd.DataFrame({"id": range(200), "target": target})
    run = score({"old": table.assign(prediction=0.5), "new": table.assign(prediction=target * 0.9)})
    (one,) = compare(run).differences
    assert one.value < 0 and one.outcome == "better" and one.flips is None


def test_models_that_err_alike_join_first():
    run = score(graded(a=[1] * 10, b=[0] * 5 + [1] * 5, c=[1] * 9 + [0]))
    merges = compare(run).alike.linkage
    assert merges[0][:3] == [0, 2, pytest.approx(0.1)]
    assert merges[1][2] == pytest.approx((0.5 + 0.6) / 2)


def test_a_folder_of_data_sets_gives_a_table_and_friedman(log_dir):
    rights = [(30, 25, 20), (28, 29, 15), (35, 22, 21), (31, 30, 10)]
    for number, counts in enumerate(rights):
        table = graded(**{m: [1] * n + [0] * (40 - n) for m, n in zip("xyz", counts, strict=True)})
        score(table.assign(id=table["id"] + f"-{number}"))
    (log_dir / "broken").mkdir()
    (log_dir / "broken/run.json").write_text("{")
    found = compare(log_dir, metric="accuracy")
    assert len(found.to_frame()) == 12 and set(found.to_frame()["n"]) == {40}
    assert found.ranks.p == pytest.approx(friedmanchisquare(*zip(*rights, strict=True)).pvalue)
    assert found.ranks.mean_ranks == {"x": 1.25, "y": 1.75, "z": 3}
    assert any("broken" in note for note in found.notes)
    printed = CliRunner().invoke(app, ["compare", str(log_dir)]).stdout
    assert "Friedman" in printed and max(map(len, printed.splitlines())) <= 80


def test_validation_stands_in_until_the_test_is_open(sealed):
    found = compare(sealed)
    assert found.optimistic and "optimistic" in found.headline
    with pytest.raises(InputError, match="evalharness test"):
        compare(sealed, split="test")


def test_slices_come_from_the_run_or_from_the_data(opened, originals):
    found = compare(opened, metric="accuracy", by=["sex", "x"])
    assert (found.split, found.optimistic, found.baseline) == ("test", False, "naive-bayes")
    stored = pd.read_parquet(opened.path / "predictions.parquet")
    ours = stored[(stored["model"] == "logistic") & (stored["split"] == "test")]
    data = pd.read_csv(originals / "people.csv").loc[ours["row"]]
    right = ours["target"].astype(str).to_numpy() == ours["prediction"].astype(str).to_numpy()
    women, _, lowest, *others = found.slices
    assert women.n == (data["sex"] == "f").sum()
    assert women.estimates["logistic"].value == pytest.approx(right[data["sex"] == "f"].mean())
    below = data["x"] <= float(lowest.value.removeprefix("up to "))
    assert lowest.estimates["logistic"].value == pytest.approx(right[below].mean())
    assert [one.n for one in (lowest, *others)] == [50] * 4


@given(st.lists(st.none() | st.integers(0, 30) | st.just(30), min_size=1, max_size=60))
def test_every_item_is_in_exactly_one_slice(values):
    column = pd.Series(values, dtype=float)
    found = slices_of(column, "c", np.arange(len(values)))
    assert sorted(np.concatenate(list(found.values()))) == list(range(len(values)))
    assert list(found.get("(missing)", [])) == list(np.flatnonzero(column.isna()))


def test_mistakes_are_named(opened):
    for options, message in [
        ({"baseline": "logistc"}, "Did you mean logistic"),
        ({"baseline": "dummy"}, "no test results"),
        ({"metric": "rmse"}, "does not apply"),
        ({"by": ["sez"]}, "Did you mean sex"),
    ]:
        with pytest.raises(InputError, match=message):
            evalharness.compare(opened, **options)


@pytest.mark.slow
def test_deciding_loads_no_scikit_learn(opened):
    code = (
        "import sys, evalharness as e; e.compare(by=['sex']); e.gate(); assert e.verify().ok;"
        "assert not {'sklearn', 'inspect_ai'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("rivals", [1, 12])
def test_the_items_asked_for_allow_for_the_other_comparisons(rivals):
    """The chance of telling is that of scipy's exact McNemar test, at Holm's first level."""
    old, new = [0] * 130 + [1] * 870, [1] * 130 + [0] * 100 + [1] * 770
    others = {f"same{n}": old[n:] + old[:n] for n in range(1, rivals)}
    one = compare(score(graded(old=old, new=new, **others)), metric="accuracy").differences[0]
    draws = np.random.default_rng(0).multinomial(1000 + one.more_items, [0.13, 0.1, 0.77], 4000)
    p = 2 * binom.cdf(draws[:, 1], draws[:, 0] + draws[:, 1], 0.5)
    assert 0.75 < np.mean(p < 0.05 / rivals) < 0.87
