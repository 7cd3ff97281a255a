import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness.core import Finding, InputError
from evalharness.store.ledger import Ledger
from evalharness.store.logs import run_folders
from evalharness.store.predictions import read_predictions
from tests.decide.making import CHEAP, people
from tests.decide.test_stages import BETTER, HEAD, failures, own_folder, staged  # noqa: F401

CLOSE, PLAN = BETTER.replace("02", "14"), "max_items = 20000\n"
TABLE = people(8000)


def grow(rows, table=TABLE):
    table[:rows].to_csv("people.csv", index=False)


@pytest.fixture
def first():
    return staged(CLOSE, TABLE[:600], PLAN, test_share=0.2, cv=None)


def test_an_inconclusive_run_goes_on_with_the_same_model_and_no_second_look(first, cli):
    before = evalharness.gate(first)
    assert before.verdict == "inconclusive"
    assert f"evalharness run --extend {first.id}" in cli("gate", first.id).stdout
    grow(700)
    second = json.loads(cli("run", "--extend", first.id, "--json").stdout)["run"]
    assert evalharness.gate(second).verdict == "inconclusive"
    TABLE.sample(frac=1, random_state=0).to_csv("more.csv", index=False)
    third = evalharness.run("more.csv", extend=second, target="target", policy="policy.toml")
    verdict = evalharness.gate(third)
    assert (verdict.verdict, verdict.test_looks) == ("pass", 1)
    assert verdict.rules[0].estimate.n == third.splits["test"] == 120 + 7400
    assert third.files["models/logistic.pkl"] == first.files["models/logistic.pkl"]
    old, new = (read_predictions(run).block("logistic", "test") for run in (first, third))
    assert new.set_index("item").loc[old["item"], "p_yes"].tolist() == old["p_yes"].tolist()
    assert not failures(third.id, replay=True, jobs=1)
    assert evalharness.gate(first).rules == before.rules
    with pytest.raises(InputError, match="settled"):
        evalharness.run(extend=third)


def test_rows_of_one_class_are_refused_until_vouched_for(first):
    later = TABLE[600:1000]
    grow(1000, pd.concat([TABLE[:600], later[later.target == "yes"]]))
    with pytest.raises(InputError, match=r"0\.0% of the new rows"):
        evalharness.run(extend=first)
    verdict = evalharness.gate(evalharness.run(extend=first, allow=["unlike_rows"]))
    assert verdict.test_looks == 1 and "unlike_rows" in " ".join(verdict.notes)


def test_a_second_export_with_fewer_decimals_holds_no_new_row(first):
    grow(1300, pd.concat([TABLE[:600], TABLE[:600].round(2), TABLE[600:]]))
    assert evalharness.run(extend=first).splits["test"] == pytest.approx(120 + 100, abs=2)


def test_a_second_export_with_more_decimals_holds_no_new_row():
    first = staged(CLOSE, TABLE[:600].round(2), PLAN, test_share=0.2)
    grow(1300, pd.concat([TABLE[:600].round(2), TABLE]))
    assert evalharness.run(extend=first).splits["test"] == pytest.approx(120 + 100, abs=3)


def test_new_rows_must_be_like_the_test_rows_where_training_had_another_mix():
    yes, no = (TABLE[TABLE.target == label] for label in ("yes", "no"))
    table = pd.concat([yes[:300], no[:300], yes[300:310], no[300:490]])
    table["split"] = ["train"] * 600 + ["test"] * 200
    grow(800, table)
    Path("policy.toml").write_text(f'{HEAD}{PLAN}[[rules]]\nmetric = "accuracy"\nat_least = 0.8')
    options = CHEAP | {"split_column": "split", "allow": ["x"], "policy": "policy.toml"}
    first = evalharness.run("people.csv", target="target", test=True, **options)

    def extended(positives, **options):
        later = pd.concat([yes[500:][:positives], no[500:][: 400 - positives]])
        grow(1200, pd.concat([table, later.assign(split="test")]))
        return evalharness.run(extend=first, **options)

    with pytest.raises(InputError, match=r"50\.0% of the new rows, and was 5\.0%"):
        extended(200)
    assert extended(20).splits["test"] == 600
    assert extended(20, allow=["x", "unlike_rows"]).splits["test"] == 600


def test_the_mix_of_a_groups_rows_does_not_depend_on_their_order():
    table = TABLE.assign(ward=np.arange(len(TABLE)) // 6)
    earlier, later = table[:600].sort_values("target"), table[600:1500]
    first = staged(CLOSE, earlier, PLAN, test_share=0.2, group="ward")
    grow(1500, pd.concat([earlier, later[later.target == "no"]]))
    with pytest.raises(InputError, match=r"0\.0% of the new rows"):
        evalharness.run(extend=first)
    grow(1500, pd.concat([earlier, later]))
    assert evalharness.run(extend=first).splits["test"] == first.splits["test"] + 900


def test_new_rows_of_earlier_groups_are_told_of_and_not_called_a_leak():
    ward = np.arange(len(TABLE)) // 2
    ward[600:900] = np.arange(300)  # one more row for each of the first 300 wards
    first = staged(CLOSE, TABLE.assign(ward=ward)[:600], PLAN, test_share=0.2, group="ward")
    assert "small_test" in {one.kind for one in first.findings}
    grow(8000, TABLE.assign(ward=ward))
    found = {one.kind: one for one in evalharness.run(extend=first).findings}
    assert found["tied_rows"].message.startswith("Left out 300 new rows")
    assert not {"split_overlap", "small_test"} & set(found)


def test_a_test_goes_on_in_only_one_way(first):
    grow(700)
    evalharness.run(extend=first.id)
    assert evalharness.gate(evalharness.run(extend=first.id)).test_looks == 1
    grow(800, pd.concat([TABLE[:600], TABLE[1000:]]))
    with pytest.raises(InputError, match="already extended"):
        evalharness.run(extend=first.id)
    assert len(run_folders(first.path.parent)) == 3


def test_of_two_extensions_that_begin_at_once_only_one_ends(first, monkeypatch):
    complete = Ledger.complete

    def overtaken(*arguments):
        monkeypatch.setattr(Ledger, "complete", complete)
        grow(700, pd.concat([TABLE[:600], TABLE[1000:]]))
        evalharness.run(extend=first.id)
        return complete(*arguments)

    grow(700)
    monkeypatch.setattr(Ledger, "complete", overtaken)
    with pytest.raises(InputError, match="already extended"):
        evalharness.run(extend=first.id)


@pytest.mark.parametrize("options", [{}, {"test": True, "fresh_test": True}])
def test_rows_that_another_run_used_are_refused_before_any_is_asked(first, options):
    grow(900)
    evalharness.run("people.csv", **CHEAP | {"learners": ["logistic"]} | options)
    with pytest.raises(InputError, match="Another run has tested, trained or tuned"):
        evalharness.run(extend=first.id)
    grow(900, pd.concat([TABLE[:600], TABLE[1000:]]))
    assert evalharness.gate(evalharness.run(extend=first.id)).test_looks == 1


def test_old_rows_that_come_again_rounded_are_not_new():
    table = TABLE.join(pd.DataFrame(np.random.default_rng(0).normal(size=(8000, 4))))
    run = staged(CLOSE, table[:600], PLAN, test_share=0.2)
    grow(1000, pd.concat([table[:700], table[:300].round(2)]))
    assert evalharness.run(extend=run.id).splits["test"] == run.splits["test"] + 100


@pytest.mark.slow
def test_each_task_of_a_release_stops_and_goes_on_by_itself():
    def released(more=""):
        task = '[[tasks]]\nname = "{0}"\nrun = "{0}.csv"\n{1}options = {{ {2} }}\n{3}'
        options = 'learners = ["logistic"], jobs = 1'
        plain = task.format("plain", "", options, BETTER)
        close = task.format("people", PLAN, options + more, CLOSE)
        text = f'name = "r"\nstop_early = true\n{HEAD}{plain}{close}'
        Path("release.toml").write_text(text.replace("[[rules]]", "[[tasks.rules]]"))
        return evalharness.release("release.toml")

    TABLE[4000:].to_csv("plain.csv", index=False)
    grow(600)
    plain, close = released().tasks
    assert (plain.verdict, close.verdict) == ("pass", "inconclusive")
    assert plain.rules[0].estimate.n < evalharness.load_run(plain.run).splits["test"]
    grow(4000)
    later = released(f', extend = "{close.run}"')
    assert (later.verdict, later.tasks[0].run, later.tasks[1].test_looks) == ("pass", plain.run, 1)


def test_anything_else_that_differs_is_refused(first):
    with pytest.raises(InputError, match="no new test item"):
        evalharness.run(extend=first.id)
    grow(900)
    Path("other.toml").write_text(Path("policy.toml").read_text().replace("14", "01"))
    for options, words in [
        ({"policy": "other.toml"}, "policy differs"),
        ({"learners": ["logistic", "tree"]}, "differ in tree"),
        ({"grid": {"logistic": {"C": [2.0]}}}, "differ: grid"),
        ({"split_seed": 1}, "differ: split_seed"),
    ]:
        with pytest.raises(InputError, match=words):
            evalharness.run(extend=first.id, **options)
    relabelled = TABLE.copy()
    relabelled.loc[5, "target"] = {"yes": "no", "no": "yes"}[TABLE.target[5]]
    for table, words in [(relabelled, "some have changed"), (TABLE[3:], "3 are missing")]:
        grow(900, table)
        with pytest.raises(InputError, match=words):
            evalharness.run(extend=first.id)
    assert [folder.name for folder in run_folders(first.path.parent)] == [first.id]


def test_a_run_that_planned_nothing_cannot_be_extended():
    run = staged(CLOSE, TABLE[:600], "", test_share=0.2)
    grow(900)
    with pytest.raises(InputError, match="max_items"):
        evalharness.run(extend=run.id)


def test_rows_of_a_group_that_was_used_are_left_out():
    table = TABLE.assign(site=[row // 2 if row < 700 else row - 700 for row in range(len(TABLE))])
    run = staged(CLOSE, table[:600], PLAN, test_share=0.2, group="site")
    grow(800, table)
    more = evalharness.run(extend=run.id)
    assert (more.splits["test"] - run.splits["test"], more.splits["left_out"]) == (100, 100)
    assert not failures(more.id)


def test_no_more_is_asked_than_the_policy_planned():
    run = staged(
        BETTER.replace("02", "22"),
        TABLE[:600],
        "max_items = 200\nstop_early = true\n",
        test_share=0.2,
    )
    grow(2000)
    verdict = evalharness.gate(more := evalharness.run(extend=run.id))
    assert verdict.rules[0].estimate.n == 200
    assert "cannot be extended" in " ".join(verdict.notes)
    with pytest.raises(InputError, match="max_items"):
        evalharness.run(extend=more.id)


def test_a_weighted_run_goes_on_unless_an_old_weight_changes():
    table = TABLE.assign(amount=1 + TABLE.index % 3)
    run = staged(CLOSE, table[:600], PLAN, test_share=0.2, weight="amount")
    grow(700, table.assign(amount=4 - table.amount))
    with pytest.raises(InputError, match="changed"):
        evalharness.run(extend=run.id)
    grow(700, table)
    assert not failures(evalharness.run(extend=run.id).id)


def test_later_rows_that_have_drifted_are_refused_with_steps_that_work():
    table = TABLE.assign(day=pd.date_range("2000-01-01", periods=len(TABLE)))
    run = staged(CLOSE, table[:600], PLAN, test_share=0.2, time="day")
    later = table[600:1600]
    grow(1600, pd.concat([table[:600], later[(later.target == "no") | (later.index % 8 == 0)]]))
    with pytest.raises(InputError, match="repeat this command with --allow unlike_rows") as refusal:
        evalharness.run(extend=run.id)
    assert "--fresh-test" in str(refusal.value) and "in a policy" not in str(refusal.value)
    assert evalharness.gate(evalharness.run(extend=run.id, allow=["unlike_rows"])).test_looks == 1


def test_whatever_only_the_grown_table_shows_can_be_vouched_for(first, monkeypatch):
    words = {"message": "Rows clump.", "fix": "--group COLUMN", "vouch": "clumps"}
    clumps = Finding(kind="clumps", severity="warning", undermines=["*"], **words)
    monkeypatch.setattr("evalharness.runner.extending.audit_split", lambda *_: [clumps])
    grow(900)
    with pytest.raises(InputError, match=r"--fresh-test and --group COLUMN.*--allow clumps"):
        evalharness.run(extend=first.id)
    verdict = evalharness.gate(evalharness.run(extend=first.id, allow=["clumps"]))
    assert verdict.rules and "Allowed by the user. clumps" in " ".join(verdict.notes)


def test_new_rows_that_clash_with_earlier_ones_are_not_called_changes(first):
    twins = TABLE[:20].assign(target=np.where(TABLE.target[:20] == "yes", "no", "yes"))
    grow(920, pd.concat([TABLE[:900], twins]))
    with pytest.raises(InputError, match="Remove each new row that repeats"):
        evalharness.run(extend=first.id)
    grow(920, pd.concat([TABLE[:900], twins.assign(target="maybe")]))
    with pytest.raises(InputError, match=r"never met \(maybe\).*--fresh-test"):
        evalharness.run(extend=first.id)


def test_a_count_to_extend_by_says_when_huge_errors_make_it_rough():
    x = np.linspace(0, 50, 1000)
    table = pd.DataFrame({"x": x, "target": x + np.random.default_rng(0).standard_t(2.5, 1000)})
    rule = '[[rules]]\nmetric = "rmse"\nat_most = 2.2'
    Path("policy.toml").write_text(f'candidate = "linear"\n{PLAN}{rule}')
    options = {"learners": ["linear"], "policy": "policy.toml", "test_share": 0.5, "jobs": 1}
    run = evalharness.run(table, test=True, **options)
    codes = [one.code for one in evalharness.gate(run).grounds]
    assert codes[codes.index("rough_count") - 1].startswith("extend")
    assert not failures(run.id)
