"""From what the user named to a Task, and from a stored run back to the same Task."""

import inspect
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import UnionType
from typing import Any, get_args, get_origin

from pydantic import ValidationError, validate_call

import evalharness.builtin  # noqa: F401  (registers the built-in tasks)
from evalharness.core import InputError, Problem, describe, listed, require_known, unknown
from evalharness.core.code import load_module
from evalharness.core.errors import invalid
from evalharness.core.finding import option
from evalharness.core.provenance import Source
from evalharness.core.run import Run
from evalharness.core.secrets import without_secrets
from evalharness.core.settings import Settings
from evalharness.core.task import TASKS, Task
from evalharness.core.values import parse_values
from evalharness.runner import inspect_tasks
from evalharness.scoring import Scorer
from evalharness.scoring.custom import scorers_in
from evalharness.scoring.registry import BUILT_IN
from evalharness.scoring.results import choose_scorers

_INPUTS = [name for name in Task.model_fields if name not in Settings.model_fields]
_PATHS = ("data", "test_data", "fitted", "trained_on", "policy")


@dataclass(frozen=True)
class RecordedFile:
    """A saved model that only a run's record names. Whoever wrote the record chose the path, so
    it is never unpickled."""

    path: str


def load_task(
    given: Any, arguments: dict[str, Any] | None, options: dict[str, Any]
) -> tuple[Task, Source]:
    """`given` is a data file, a DataFrame, a task's name, `file.py[@name]`, a factory or a Task."""
    arguments = arguments or {}
    kept = _storable_arguments(arguments)
    withheld = [name for name in arguments if name not in kept]
    source = Source(arguments=kept, withheld=withheld)
    if isinstance(given, str | Path):
        given, source.task = _find_factory(str(given)) or (given, None)
    if callable(given):
        task = _build(given, arguments)
        source.task = source.task or _address(given)
    elif arguments:
        raise InputError("-T sets the arguments of a task, but this is a table. Leave it out.")
    else:
        task = given if isinstance(given, Task) else Task(data=given)
    task = task.with_options(**options)
    _note_inputs(source, task, options if source.task else dict(task))
    return inspect_tasks.laid_out(task), source


def reload_task(run: Run, named: dict[str, Any]) -> Task:
    """The task of a stored run. `named` is what has moved, or was never in a file."""
    source, named = run.source, {name: one for name, one in named.items() if one is not None}
    arguments = source.arguments | named.pop("arguments", {})
    if run._task is not None:
        return inspect_tasks.laid_out(run._task.with_options(**named))
    if lacking := [name for name in source.in_memory if name not in named]:
        raise InputError(
            f"Run {run.id} was given its {listed(lacking)} as Python objects, which a run does "
            f"not store. Give them again: {', '.join(f'{name}=...' for name in lacking)} in "
            "Python, or --data FILE for the table."
        )
    if source.task is None:
        task = Task()
    elif lacking := [name for name in source.withheld if name not in arguments]:
        raise InputError(
            f"A run stores no secret or Python object, so give run {run.id} its {listed(lacking)} "
            f"again: {option('-T', *(f'{name}=VALUE' for name in lacking))}"
        )
    else:
        # An Inspect task's epochs are fixed as its samples are laid out.
        epochs = run.settings.model_dump(include={"epochs"}, exclude_none=True)
        task = load_task(named.pop("task", source.task), arguments, epochs)[0]
    if "model_args" in named:
        named["model_args"] = source.overrides.get("model_args", {}) | named["model_args"]
    if "fitted" in source.overrides:
        recorded = {name: RecordedFile(path) for name, path in source.overrides["fitted"].items()}
        named["fitted"] = recorded | named.get("fitted", {})
    task = task.with_options(**{**dict(run.settings), **source.overrides, **named})
    for path in (task.data, task.test_data):
        if isinstance(path, str | Path) and not Path(path).exists():
            flag = "--data" if path is task.data else "--test-data"
            raise InputError(f"Run {run.id} read {path}, which is not there. Give {flag} PATH.")
    return inspect_tasks.laid_out(task)


def _find_factory(name: str) -> tuple[Callable[..., Task], str] | None:
    file, _, wanted = name.rpartition("@") if ".py@" in name else (name, "", "")
    if file.endswith(".py"):
        return _from_file(Path(file), wanted)
    known = name.replace("_", "-")
    if known in TASKS and not Path(name).is_file():
        return TASKS[known], _address(TASKS[known]) or known
    if not Path(name).exists() and (factory := inspect_tasks.installed(name)):
        return factory, name
    if not Path(name).exists() and not Path(name).suffix and len(Path(name).parts) == 1:
        raise unknown("file or task", name, TASKS)
    return None


def _from_file(path: Path, wanted: str) -> tuple[Callable[..., Task], str]:
    found = {
        name: factory
        for name, factory in vars(load_module(path)).items()
        if getattr(factory, "is_task", False) is True or inspect_tasks.defined_in(path, factory)
    }
    wanted = wanted.replace("-", "_")
    if wanted and wanted not in found:
        raise unknown(f"task in {path.name} called", wanted, found)
    if not wanted and len(found) != 1:
        raise InputError(
            f"{path} holds several tasks ({listed(found)}). Name one: {path}@{next(iter(found))}"
            if found
            else f"{path} holds no function marked with @task."
        )
    name = wanted or next(iter(found))
    return found[name], f"{path.resolve()}@{name}"


def _address(factory: Callable[..., Task]) -> str | None:
    """How another process can find a factory. A script's would run the script, so it has none."""
    name = factory.__name__.replace("_", "-")
    is_built_in = TASKS.get(name) is factory and factory.__module__.startswith("evalharness.")
    return name if is_built_in else None


def _build(factory: Callable[..., Task], arguments: dict[str, Any]) -> Task:
    known = inspect.signature(factory).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in known.values())
    require_known(f"argument of {factory.__name__} called", () if takes_any else arguments, known)
    try:
        lax = validate_call(config={"arbitrary_types_allowed": True, "coerce_numbers_to_str": True})
        typed = {k: _typed(v, known.get(k)) for k, v in arguments.items()}
        task = inspect_tasks.build(factory, typed) or lax(factory)(**typed)
    except ValidationError as error:
        raise invalid(f"task {factory.__name__}", error) from error
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"The task {factory.__name__} failed: {describe(error)}") from error
    if not isinstance(task, Task):
        raise InputError(f"{factory.__name__} returned {type(task).__name__}, not a Task.")
    return task if task.name else task.with_options(name=factory.__name__.replace("_", "-"))


def _typed(value: Any, parameter: inspect.Parameter | None) -> Any:
    """Text from `-T` as the value that it spells, unless the parameter is itself text."""
    annotation = parameter.annotation if parameter else None
    kinds = get_args(annotation) if isinstance(annotation, UnionType) else (annotation,)
    if not isinstance(value, str) or str in kinds or Path in kinds:
        return value
    values = parse_values(value)
    is_list = any((get_origin(kind) or kind) in (list, tuple) for kind in kinds)
    return values if len(values) > 1 or (is_list and not isinstance(values[0], list)) else values[0]


def _note_inputs(source: Source, task: Task, given: dict[str, Any]) -> None:
    source.version = task.version
    for name in _INPUTS:
        value = given.get(name)
        if value is None or (isinstance(value, list | dict) and not value):
            continue
        value = without_secrets(task.model_args) if name == "model_args" else getattr(task, name)
        try:
            source.overrides[name] = _storable(value, name in _PATHS)
        except TypeError:
            source.in_memory.append(name)
    # A task's own paths start from this working folder, and later commands may start elsewhere.
    for name in (*_PATHS, "scorers") if source.task else ():
        with suppress(TypeError):
            if value := _storable(getattr(task, name), name in _PATHS):
                source.overrides.setdefault(name, value)


def _storable_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    """Those that hold no secret and no Python object, with files by their full paths."""
    kept = {}
    for name, value in without_secrets(arguments).items():
        is_named = isinstance(value, str | Path) and "." in str(value)
        is_file = is_named and os.path.isfile(value)  # noqa: PTH113  (Path fails on a long text)
        with suppress(TypeError):
            stored = _storable(arguments[name], is_file)
            if not isinstance(value, dict) or value == arguments[name]:  # no secret within it
                kept[name] = stored
    return kept


def _storable(value: Any, is_path: bool) -> Any:
    if isinstance(value, list | tuple):
        return [_storable(item, is_path) for item in value]
    if isinstance(value, dict):
        return {key: _storable(item, is_path) for key, item in value.items()}
    if isinstance(value, str) and ".py:" in value:
        file, _, name = value.rpartition(":")
        return f"{Path(file).resolve()}:{name}"
    if isinstance(value, str | Path):
        return str(Path(value).resolve() if is_path or str(value).endswith(".py") else value)
    if isinstance(value, int | float | None):
        return value
    raise TypeError(value)


def scorers_of(task: Task, problem: Problem) -> list[Scorer]:
    """The selecting metric first. A file's name stands for the scorers that it defines."""
    wanted: list[str | Scorer] = []
    for spec in task.scorers:
        if isinstance(spec, str) and not spec.endswith(".py"):
            wanted.append(spec)
        elif any(spec is one for one in [*BUILT_IN.values(), *problem.type.scorers()]):
            wanted.append(spec.name)
        else:
            wanted += scorers_in(spec)
    return choose_scorers([task.metric, *wanted] if task.metric else wanted, problem)
