"""Rules on cost, speed and size."""

import asyncio
import time

import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError

DELAYS = {"quick": 0.01, "slow": 0.2, "judge": 0.3}


def policy(folder, top, **rules):
    text = "".join(f'[[rules]]\nmetric = "{name}"\n{rule}\n' for name, rule in rules.items())
    (folder / "policy.toml").write_text(f"{top}\n{text}")
    return folder / "policy.toml"


class Sleeper:
    feature_names_in_ = np.array(["a"])

    def __init__(self, delay):
        self.delay = delay

    def predict(self, rows):
        time.sleep(self.delay)
        return (rows["a"] > 0).astype(int).to_numpy()


def test_a_saved_model_has_the_size_of_its_file(project):
    project.table()
    options = {"target": "y", "learners": ["logistic"], "test": True, "jobs": 1}
    run = evalharness.run(project.folder / "table.csv", **options)
    size = (run.path / run.model("logistic").file).stat().st_size / 1e6
    for bound, word in ((size * 1.01, "pass"), (size * 0.99, "fail")):
        found = evalharness.gate(run, policy(project.folder, "", megabytes=f"at_most = {bound}"))
        assert (found.verdict, found.rules[0].estimate.value) == (word, size)
    for unmeasured in ("seconds_per_item", "dollars_per_item"):
        rules = policy(project.folder, "", **{unmeasured: "at_most = 99"})
        assert evalharness.gate(run, rules).verdict == "inconclusive"


def test_a_table_s_models_are_timed_row_by_row(project):
    project.table()
    top = 'candidate = "new"\nbaseline = "old"\nallow_unverified = true'
    run = evalharness.run(
        project.folder / "table.csv",
        target="y",
        fitted={"old": Sleeper(0), "new": Sleeper(0.01)},
        policy=policy(project.folder, top, seconds_per_item="at_most = 0.005"),
        test=True,
        jobs=1,
    )
    assert run.model("new").metrics["test"]["seconds_per_item"].value >= 0.01
    assert evalharness.gate(run).verdict == "fail"
    assert evalharness.verify(run).ok


@pytest.fixture
def ask(tmp_path, monkeypatch):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ModelAPI, ModelOutput, ModelUsage, modelapi
    from inspect_ai.scorer import model_graded_qa

    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    asked = []

    @modelapi("timed")
    class Timed(ModelAPI):
        async def generate(self, input, *rest, **named):
            if self.model_name == "flaky" and input[-1].text.endswith(" 7"):
                raise ValueError("no answer")
            asked.append(self.model_name)
            await asyncio.sleep(DELAYS.get(self.model_name, 0))
            reply = ModelOutput.from_content(self.model_name, "GRADE: C")
            out = 10 + len(input[-1].text) % 2
            reply.usage = ModelUsage(input_tokens=100, output_tokens=out, total_tokens=100 + out)
            return reply

        async def count_text_tokens(self, text):
            return 1

    def run(**options):
        samples = [Sample(f"question {number}", target="yes") for number in range(40)]
        task = inspect_ai.Task(dataset=samples, scorer=model_graded_qa())
        roles = {"grader": "timed/judge"}
        return evalharness.run(evalharness.Task(data=task), roles=roles, all_items=True, **options)

    run.asked = asked
    return run


def spent(run, model):
    frame = pd.read_parquet(run.path / "predictions.parquet")
    return frame.loc[frame["model"] == model, ["spent:seconds", "spent:dollars"]].to_numpy().T


@pytest.mark.slow
def test_a_model_pays_for_its_own_replies_even_from_a_cache(ask, tmp_path):
    top = 'candidate = "timed/slow"\nbaseline = "timed/quick"\nmax_test_looks = 3'
    rules = policy(
        tmp_path, top, dollars_per_item="at_most = 0.001", seconds_per_item="at_most = 0.1"
    )
    options = {"model": ["timed/quick", "timed/slow"], "generate": {"cache": True}, "policy": rules}
    with pytest.raises(InputError, match="price of timed/slow is unknown"):
        ask(**options)
    assert not ask.asked
    options["prices"] = {"timed/slow": (2, 10), "timed/judge": (500, 500)}
    first = ask(**options)
    dollars, seconds = evalharness.gate(first).rules
    # Ten questions have an even length, and thirty an odd one.
    assert dollars.estimate.value == pytest.approx((100 * 2 + 10.75 * 10) / 1e6)
    assert (dollars.outcome, seconds.outcome) == ("pass", "fail")
    assert np.isnan(spent(first, "timed/quick")[1]).all()
    ask.asked.clear()
    cached = ask(**options)
    assert "slow" not in ask.asked
    assert spent(cached, "timed/slow") == pytest.approx(spent(first, "timed/slow"))
    scored = evalharness.score(*first.path.glob("inspect/timed-slow*.eval"))
    assert sorted(spent(scored, "timed/slow")[0]) == sorted(spent(first, "timed/slow")[0])


@pytest.mark.slow
def test_the_previous_model_keeps_its_replies_and_their_times(ask):
    first = ask(model=["timed/slow"])
    ask.asked.clear()
    second = ask(model=["timed/quick"], previous=first)
    assert (second.baseline, "slow" in ask.asked) == ("timed/slow", False)
    assert spent(second, "timed/slow")[0] == pytest.approx(spent(first, "timed/slow")[0])


@pytest.mark.slow
def test_a_failed_request_flatters_nothing(ask, tmp_path):
    rules = policy(tmp_path, 'candidate = "timed/flaky"', seconds_per_item="at_most = 99")
    (rule,) = evalharness.gate(ask(model=["timed/flaky"], policy=rules)).rules
    assert (rule.outcome, rule.estimate.n) == ("inconclusive", 39)
