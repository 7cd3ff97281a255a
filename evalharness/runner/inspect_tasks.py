"""Recognises Inspect's tasks without importing Inspect, which a table has no need of."""

import sys
from collections.abc import Callable
from contextlib import chdir
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from evalharness.core import InputError
from evalharness.core.task import TASKS, Task


def installed(name: str) -> Callable[..., Any] | None:
    """The task that `package/task` names, if that package extends Inspect."""
    package, slash, rest = name.partition("/")
    if package == "evalharness" and rest in TASKS:
        return TASKS[rest]
    if not slash or "." in name or not entry_points(group="inspect_ai", name=package):
        return None
    from evalharness.llm.installed_tasks import installed_task

    return installed_task(name)


def defined_in(path: Path, factory: Any) -> bool:
    """Whether this is an Inspect task of that file's own, not one that it imports."""
    return bool(_name_of(factory)) and _file_of(factory) == path.resolve()


def build(factory: Callable[..., Any], arguments: dict[str, Any]) -> Task | None:
    """Call an Inspect task as Inspect does: in its file's folder, unless it is installed."""
    if not (name := _name_of(factory)):
        return None
    with chdir("." if "/" in name else _file_of(factory).parent):
        return Task(data=factory(**arguments))


def laid_out(task: Task) -> Task:
    """The task, with the samples of an Inspect task as its table."""
    kinds = {kind.__module__ for kind in type(task.data).__mro__}
    if any(kind.startswith(("inspect_ai.", "evalharness.llm.")) for kind in kinds):
        from evalharness.llm.questions import adopt

        return adopt(task)
    if task.score or task.higher_is_better is not None or task.bounds or task.epochs:
        raise InputError(
            "--score, --epochs, --bounds and a direction are for Inspect tasks, not tables."
        )
    return task


def _name_of(found: Any) -> str | None:
    if "inspect_ai" not in sys.modules:
        return None
    from evalharness.llm.installed_tasks import task_name

    return task_name(found)


def _file_of(factory: Any) -> Path:
    return Path(getattr(sys.modules.get(factory.__module__), "__file__", None) or "./script")
