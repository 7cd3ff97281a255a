"""`compare --flips`: the items that changed, with what each model said."""

import shutil
from itertools import cycle

import pandas as pd
import pytest

import evalharness
from evalharness.core import InputError
from evalharness.runner.exchanges import exchanges
from tests.llm import talkers
from tests.llm.support import block, doubler, doubling, evaluated, scripted
from tests.llm.talkers import BROKEN, NEW, OLD, way_of
from tests.llm.test_stages import RULE, staged


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.slow
def test_the_terminal_prints_each_question_and_both_replies(cli):
    run = evalharness.run(talkers.judged(6), model=[talkers.old(), talkers.new()], all_items=True)
    rows = cli("compare", run.id, "--flips", "--json").json["flipped"][NEW]
    assert [way_of(int(row["row"])) for row in rows] == [*BROKEN, "mended"]
    assert [row["change"] for row in rows] == ["broken"] * 4 + ["fixed"]
    replies = [talkers.MARKUP, talkers.RAMBLE, talkers.REFUSAL, "product 12", "It is 10."]
    assert [row["reply"] for row in rows] == replies
    assert rows[0]["baseline_reply"] == "It is 2."

    printed = cli("compare", run.id, "--flips").output
    assert "Question: Double 3, please." in printed and talkers.REFUSAL in printed
    assert "\x1b" not in printed and "zebra" not in printed and "Double 0" not in printed

    shutil.rmtree(run.path / "inspect")
    printed = " ".join(cli("compare", run.id, "--flips").output.split())
    assert "5 items changed" in printed and "without its Inspect logs" in printed


@pytest.mark.slow
def test_imported_logs_are_read_where_they_lie_and_across_runs():
    logs = [evaluated(talkers.judged(2), model) for model in (talkers.old(), talkers.new())]
    runs = [evalharness.score(log) for log in logs]
    (row,) = evalharness.compare(*runs, flips=True).flipped[NEW]
    assert (row["id"], row["baseline_reply"], row["reply"]) == ("q1", "It is 2.", talkers.MARKUP)
    logs[0].write_bytes(b"cut short")
    found = evalharness.compare(*runs, baseline=f"{OLD}@{runs[0].id}", flips=True)
    assert found.flipped[NEW][0]["question"] == "Double 1, please."
    assert any("cannot be read" in note for note in found.notes)


def test_a_table_gives_its_own_questions_and_replies():
    asked = pd.DataFrame({"id": ["a", "b"], "question": ["Why so?", "How so?"]})
    old = asked.assign(reply=["Because.", "Thus."], correct=[1, 1])
    new = asked.assign(reply=["Because.", "Somehow."], correct=[1, 0])
    run = evalharness.score({"old": old, "new": new})
    (row,) = evalharness.compare(run, flips=True).flipped["new"]
    assert (row["question"], row["baseline_reply"], row["reply"]) == (
        "How so?",
        "Thus.",
        "Somehow.",
    )


def scored(**options):
    given = {"old": [3, 3, 3, 3, 3, None], "new": [2, 3, 5, None, 1, None]}
    tables = {name: pd.DataFrame({"id": list("abcdef"), "score": given[name]}) for name in given}
    return evalharness.score(tables, **options)


@pytest.mark.parametrize(("higher_is_better", "order"), [(True, "deac"), (False, "dcae")])
def test_scores_that_moved_are_listed_worst_first(higher_is_better, order):
    rows = evalharness.compare(scored(higher_is_better=higher_is_better), flips=True).flipped["new"]
    assert "".join(row["id"] for row in rows) == order
    assert (rows[0]["change"], rows[0]["answer"], rows[-1]["change"]) == ("worse", None, "better")


def test_quantities_do_not_flip():
    table = pd.DataFrame({"id": range(4), "target": [0.5, 1.5, 2.5, 4], "prediction": 1.25})
    with pytest.raises(InputError, match="--flips lists"):
        evalharness.compare(evalharness.score({"old": table, "new": table}), flips=True)


@pytest.mark.slow
def test_the_replies_of_every_stage_are_found():
    models = scripted("new", doubler()), scripted("old", doubler(lambda n: n % 3 == 0))
    first = staged(doubling(20), *models, "max_items = 1000\n" + RULE)
    extended = evalharness.run(doubling(40), model=list(models), extend=first)
    turns = cycle([True, False, False, False])
    trials = staged(
        doubling(1, epochs=200), models[0], scripted("old", doubler(lambda _: next(turns)))
    )
    for run in (extended, trials):
        rows = block(run, OLD, "test")
        replies = [one.reply for cell in rows["samples"] for one in exchanges(run, OLD, cell)]
        assert len(run.staging.stages) > 1
        assert [reply != "no" for reply in replies] == (rows["score"] == 1).tolist()
