"""Fit chosen candidates on every row of a workload."""

from collections.abc import Sequence
from contextlib import closing

from evalharness.learners.costs import batch_seconds
from evalharness.learners.definition import Learner, Params
from evalharness.learners.execution import Executor, Lost
from evalharness.learners.jobs import Fitted, run_refit
from evalharness.learners.shape import Shape
from evalharness.learners.workload import Workload


def refit(
    choices: Sequence[tuple[Learner, Params]], workload: Workload, *, seed: int, executor: Executor
) -> list[Fitted]:
    """One fitted pipeline, or its error, for each choice. `Learner.winner` gives the parameters."""
    shape = Shape.of(workload.features, workload.problem)
    items = [(learner, params, seed) for learner, params in choices]
    seconds = [
        batch_seconds(learner.fixed_at(params), [[0]], shape) for learner, params, _ in items
    ]
    order = sorted(range(len(items)), key=seconds.__getitem__, reverse=True)
    fitted = [Fitted()] * len(items)
    with closing(executor.map(run_refit, workload, [items[i] for i in order])) as results:
        for position, result in results:
            lost = isinstance(result, Lost)
            fitted[order[position]] = Fitted(error=result.reason) if lost else result
    return fitted
