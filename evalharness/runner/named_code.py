"""A run may come from anyone, so the code that it names runs only if the user names it too."""

from typing import Any

from evalharness.core import InputError, listed
from evalharness.core.run import Run
from evalharness.core.task import TASKS
from evalharness.store.trust import code_digest, is_made_here


def is_own(run: Run) -> bool:
    return run._task is not None or is_made_here(code_digest(run))


def check_code_is_named(run: Run, named: dict[str, Any]) -> None:
    """For the commands that go on with a run, which the user's own runs need not repeat."""
    if is_own(run):
        return
    check_task_is_named(run, named)
    check_learners_are_named(run, named)
    recorded = run.source.overrides
    files = [spec for spec in recorded.get("scorers", []) if ".py" in str(spec)]
    if files and "scorers" not in named:
        raise InputError(
            f"Run {run.id} used scorers from {listed(files)}. Code that a run names is not run "
            "unasked: read it, then name it with --scorer FILE."
        )
    if unnamed := recorded.get("model_args", {}).keys() - named.get("model_args", {}).keys():
        raise InputError(
            f"Run {run.id} was not made here, and its models' arguments ({listed(sorted(unnamed))})"
            " could run code or send your keys elsewhere. Give each again with -M NAME=VALUE."
        )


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
