"""`score`, on results that were not all graded alike. Every model and judge is scripted."""

import pandas as pd
import pytest
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match, model_graded_qa

import evalharness
from evalharness import InputError
from tests.llm.support import doubler, doubling, evaluated, scripted


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def graded(model, judge, task=None):
    roles = {"grader": scripted(judge, lambda _: f"GRADE: {'C' if judge == 'kind' else 'I'}")}
    task = task or doubling(4, scorer=[model_graded_qa(), match()])
    return evaluated(task, scripted(model, doubler()), model_roles=roles)


@pytest.mark.slow
def test_logs_from_different_judges_are_compared_only_where_no_judge_had_a_say():
    logs = [graded("a", "harsh"), graded("b", "kind")]
    with pytest.raises(InputError, match=r"mockllm/harsh.*mockllm/kind"):
        evalharness.score(*logs)
    run = evalharness.score(*logs, score="match")
    for model in run.models:
        values = {name: one.value for name, one in model.metrics["test"].items()}
        assert values["match"] == 1 and values.get("model_graded_qa") is None
    assert "different judges" in " ".join(one.message for one in run.findings)
    assert evalharness.verify(run).ok


@pytest.mark.slow
def test_each_task_may_have_a_judge_of_its_own_and_both_are_named():
    other = Task([Sample("Double 99", target="198")], scorer=model_graded_qa(), name="other")
    own = {"harsh": doubling(4, scorer=model_graded_qa()), "kind": other}
    run = evalharness.score(*(graded(model, *pair) for model in "ab" for pair in own.items()))
    assert run.problem.judge_of(run.metric) == "mockllm/harsh, mockllm/kind"


@pytest.mark.slow
def test_logs_of_win_rates_against_different_opponents_are_refused():
    def contest(model, opponent):
        roles = {"grader": scripted("judge", lambda _: "Verdict: A")}
        models = [scripted(name, lambda _, name=name: name) for name in (opponent, model)]
        options = {"arguments": {"path": "open.csv"}, "all_items": True, "roles": roles}
        run = evalharness.run("win-rate", model=models, **options)
        return next(run.path.glob(f"inspect/mockllm-{model}-*.eval"))

    pd.DataFrame({"question": ["Thank a guest.", "Say no."]}).to_csv("open.csv", index=False)
    with pytest.raises(InputError, match=r"mockllm/weak.*mockllm/strong"):
        evalharness.score(contest("a", "weak"), contest("b", "strong"))


def test_a_table_whose_models_have_different_judges_needs_peoples_labels():
    table = pd.DataFrame({"id": range(20), "score": [0, 1] * 10, "human": [0, 1] * 10})
    apart = {"a": table.assign(judge="harsh"), "b": table.assign(judge="kind")}
    with pytest.raises(InputError, match="harsh, kind"):
        evalharness.score(apart, higher_is_better=True)
    assert evalharness.score(apart, higher_is_better=True, human=["human"]).reviews
    shared = table.assign(judge=["harsh"] * 10 + ["kind"] * 10)
    run = evalharness.score({"a": shared, "b": shared}, higher_is_better=True)
    assert run.problem.judge == "harsh, kind"
