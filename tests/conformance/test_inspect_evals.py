"""Real tasks give the same figures through Inspect's `eval`, through `run` and through `score`."""

import inspect_ai
import pytest
from inspect_ai.log import headline_metric

import evalharness
from evalharness.decide.evidence import evidence_of
from tests.conformance.cases import HELPER
from tests.llm.support import block

pytestmark = pytest.mark.slow
MODELS = ["scripted/old", "scripted/new"]


def figures(log):
    """Each under its full name. Our intervals stand in place of `stderr`."""
    found = {}
    for score in log.results.scores:
        source = dict.fromkeys([score.scorer, score.name])
        for name in score.metrics.keys() - {"stderr"}:
            found[".".join([*source, name, score.reducer or "mean"])] = score.metrics[name].value
    return found


def test_every_figure_is_inspects_own(case):
    task, roles = f"inspect_evals/{case.task}", {case.role: HELPER} if case.role else {}
    logs = inspect_ai.eval(
        task,
        model=MODELS,
        model_roles=roles or None,
        task_args=case.arguments,
        log_dir="theirs",
        display="none",
        ctl_server=False,
        **case.options,
    )
    assert [log.status for log in logs] == ["success"] * 2
    old, new = ({log.eval.model: figures(log) for log in logs}[model] for model in MODELS)
    assert old != new and {*old.values(), *new.values()} - {0, 1}
    gains = {name: new[name] - old[name] for name in old}
    top = headline_metric(logs[0])

    options = {"arguments": case.arguments, "roles": roles, "allow": case.allow, **case.options}
    ran = evalharness.run(task, model=MODELS, all_items=True, **options)
    for run in (ran, evalharness.score("theirs", allow=case.allow)):
        evidence = evidence_of(run)
        for model, expected in zip(MODELS, (old, new), strict=True):
            found = {name: evidence.estimate(model, name).value for name in expected}
            assert found == pytest.approx(expected, rel=1e-9, abs=1e-9)
            assert block(run, model, "test")["group"].nunique() == (case.units or len(case.rows))
        found = {name: evidence.difference(*reversed(MODELS), name).value for name in gains}
        assert found == pytest.approx(gains, rel=1e-9, abs=1e-9)
        if top:
            ours = evidence.estimate(logs[0].eval.model, run.metric)
            assert ours.value == pytest.approx(top.metric.value) and ours.low < ours.high
        assert evalharness.verify(run).ok
