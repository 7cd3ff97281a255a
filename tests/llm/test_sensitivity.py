import re
from pathlib import Path

import pytest
from inspect_ai.dataset import Sample

import evalharness
from evalharness.core import InputError
from evalharness.llm.reordering import reordered
from tests.llm.support import doubler, doubling, scripted
from tests.viewer.support import Visitor


def table_of(run):
    found = next(one for one in run.account.tables() if one.name == "sensitivity")
    rows = {way: [getattr(one, "value", one) for one in cells] for way, *cells in found.rows}
    return rows, " ".join(found.notes)


@pytest.mark.slow
def test_every_prompt_is_shown_and_a_ranking_that_turns_on_it_is_named():
    def needing(word):
        return scripted(word, lambda text: doubler()(text) if word in text else "no")

    models = [needing("Please"), needing("Quick")]
    run = evalharness.run(doubling(60), model=models, prompts=["Please", "Quick"])
    rows, notes = table_of(run)
    assert rows == {"prompt 1": [1, 0], "prompt 2": [0, 1], "spread": [1, 1]}
    assert "The ranking changes" in notes
    assert "mockllm/Quick is below mockllm/Please (prompt 1) and above" in notes
    saved = Visitor(run.path.parent).csv(f"/runs/{run.id}", "sensitivity")
    assert saved["mockllm/Quick"].tolist() == [0, 1, 1]


@pytest.mark.slow
def test_moving_the_options_shows_a_model_that_learnt_the_letters():
    lines = [f"Which is {n} doubled?,{2 * n + 900},1,3,5" for n in range(50)]
    Path("q.csv").write_text("\n".join(["question,answer,wrong_1,wrong_2,wrong_3", *lines]))
    letters = {}

    def knows(text):
        return re.search(r"(\w)\) 9\d\d", text)[1]

    def learnt(text):
        return letters.setdefault(text.partition("\n")[0], knows(text))

    models = [scripted("knows", knows), scripted("learnt", learnt)]
    run = evalharness.run("knowledge", arguments={"path": "q.csv"}, model=models, reorder=True)
    rows, _ = table_of(run)
    assert rows == {"options in order": [1, 1], "options moved": [1, 0], "spread": [0, 1]}
    assert run.model("mockllm/learnt").metrics["validation"]["accuracy"].value == 1
    assert evalharness.verify(run).ok


def test_options_move_only_as_far_as_their_meaning_allows():
    moved = reordered(Sample("Q?", ["x", "y", "z", "None of the above"], ["A", "D"]))
    assert (moved.choices, moved.target) == (["y", "z", "x", "None of the above"], ["C", "D"])
    for fixed in (Sample("Q?", ["x", "y", "A and B"], "C"), Sample("A) x B) y", ["x", "y"], "A")):
        assert reordered(fixed) == fixed


def test_reorder_needs_options():
    with pytest.raises(InputError, match="Leave out --reorder"):
        evalharness.run(doubling(), model="mockllm/model", reorder=True)
