"""Inspect's options for how each sample is run."""

from pathlib import Path

import pytest
from inspect_ai.solver import generate
from inspect_ai.util import EarlyStop

import evalharness
from evalharness import InputError
from tests.llm.support import doubler, doubling, evaluated, logs_of, scripted

SOLVER = """
from inspect_ai.solver import solver
from inspect_ai.util import sandbox

@solver
def shell(times: int = 1):
    async def solve(state, generate):
        number = state.input_text.split()[1]
        result = await sandbox().exec(["expr", number, "*", str(times)])
        state.output.completion = result.stdout
        return state
    return solve
"""


class SkipOdd:
    async def start_task(self, task, samples, epochs):
        return "skip-odd"

    async def schedule_sample(self, id, epoch):
        return EarlyStop(id=id, epoch=epoch) if id % 2 else None

    async def complete_sample(self, id, epoch, scores):
        pass

    async def complete_task(self):
        return {}


def test_limits_reach_inspect_and_hold_when_the_test_opens_later():
    limits = {"message_limit": 9, "token_limit": 20, "turn_limit": 8, "working_limit": 70}
    task, model = doubling(solver=[generate()] * 4, message_limit=50), scripted("m", lambda _: "0")
    run = evalharness.test(evalharness.run(task, model=model, sample_time_limit=80, **limits))
    logs = logs_of(run)
    assert len(logs) == 2
    for log in logs:
        assert (limits | {"time_limit": 80}).items() <= dict(log.eval.config).items()
    assert run.models[0].details["test"].statuses == {"over a limit": 4}


def test_a_cost_limit_takes_the_price_that_is_given():
    task, model = doubling(3, solver=[generate()] * 4), scripted("metered", lambda _: "0")
    with pytest.raises(InputError, match="--price"):
        evalharness.run(task, model=model, cost_limit=1.5, all_items=True)
    prices = {"mockllm/metered": (100_000, 0)}
    run = evalharness.run(task, model=model, cost_limit=1.5, all_items=True, prices=prices)
    assert (run.models[0].usage["test"].cost, run.test_looks) == (pytest.approx(3 * 2), 1)


def test_a_solver_and_a_sandbox_replace_the_tasks_own(cli, task_file):
    Path("shell.py").write_text(SOLVER)
    options = ["--solver", "shell.py", "-S", "times=2", "--sandbox", "local"]
    assert cli("run", task_file, "--model", "mockllm/model", *options).exit_code == 0
    assert evalharness.load_run().models[0].metrics["validation"]["accuracy"].value == 1
    Path("shell.py").write_text(SOLVER + "# changed\n")
    assert "has changed" in cli("test", "latest").output


@pytest.mark.parametrize("mistake", [{"solver": "no_such"}, {"sandbox": "no_such"}])
def test_an_unknown_solver_or_sandbox_is_named_and_costs_no_look(mistake):
    options = {"model": scripted("m", doubler()), "all_items": True}
    with pytest.raises(InputError, match="no_such"):
        evalharness.run(doubling(3), **options, **mistake)
    assert evalharness.run(doubling(3), **options).test_looks == 1


def test_early_stopping_is_refused_by_name():
    task, model = doubling(4, early_stopping=SkipOdd()), scripted("m", doubler())
    with pytest.raises(InputError, match=r"early stopping \(SkipOdd\)"):
        evalharness.run(task, model=model)
    with pytest.raises(InputError, match=r"early stopping \(skip-odd\)"):
        evalharness.score(evaluated(task, model))
