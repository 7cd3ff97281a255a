"""A run may come from anyone, so the code that it names runs only if the user names it too."""

from pathlib import Path
from typing import Any

from evalharness.core import InputError
from evalharness.core.code import load_module
from evalharness.core.run import Run
from evalharness.core.task import TASKS
from evalharness.scoring import SCORERS, Scorer, find_scorer


def load_scorers(given: list[Any]) -> None:
    """Register scorers, or those in the files named."""
    for spec in given:
        if isinstance(spec, Scorer):
            SCORERS[spec.name] = spec
        else:
            load_module(Path(spec))


def is_loaded(run: Run, metric: str) -> bool:
    info = run.metrics.get(metric)
    return metric in SCORERS or info is None or info.source is None


def scorer_of(run: Run, metric: str) -> Scorer:
    if not is_loaded(run, metric):
        raise InputError(
            f"{metric} is a scorer from {run.metrics[metric].source}. Code that a run names is "
            "not run unasked: read it, then name it with --scorer FILE."
        )
    return find_scorer(metric, run.problem)


def check_task_is_named(run: Run, named: dict[str, Any]) -> None:
    import evalharness.builtin  # noqa: F401  (registers the built-in tasks)

    task = run.source.task
    if run._task is None and task and task not in TASKS and "task" not in named:
        raise InputError(
            f"Run {run.id} gets its data from the task {task}. Code that a run names is not run "
            "unasked: read it, then name it with --task."
        )


def check_learners_are_named(run: Run, named: dict[str, Any]) -> None:
    """A name with a colon is imported, whether it is among the task's learners or the models."""
    specs = run.source.overrides.get("learners")
    if specs is None:
        specs = [*run.settings.grid, *(one.name for one in run.models if one.kind == "learner")]
    code = [spec for spec in specs if ":" in str(spec)]
    if run._task is None and code and "learners" not in named:
        raise InputError(
            f"Run {run.id} used the learner {code[0]}. Code that a run names is not run unasked: "
            f"read it, then give --learners {','.join(map(str, specs))}."
        )
