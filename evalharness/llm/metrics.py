"""What an Inspect task measures: each metric of each scorer and part, under each reducer."""

import fnmatch
import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_args, get_type_hints

import inspect_ai
from inspect_ai.log import EvalLog
from inspect_ai.scorer import SampleScore, Score, ScoreReducer
from inspect_ai.util import registry_create, registry_info

from evalharness.core.finding import Finding, option

EXPORTED = "evalharness"
"""The scorer of the logs that we write."""
_GRADERS = {
    *("match", "includes", "pattern", "answer", "choice", "exact", "f1", "math"),
    *("model_graded_fact", "model_graded_qa", "label", "option", "number"),
}
_MEANS = ("accuracy", "mean")
SPREADS = ("stderr", "bootstrap_stderr", "ci", "ci_wilson")
"""These say how sure another figure is, as our intervals do."""


@dataclass(frozen=True)
class Metric:
    registered: str
    options: dict[str, Any]
    function: Any
    """None if its code is not at hand."""
    part: str | None = None
    """Of a score that is a dictionary; it may be a glob."""

    @property
    def name(self) -> str:
        return self.registered.rpartition("/")[2]

    @property
    def is_grouped(self) -> bool:
        return self.registered.removeprefix("inspect_ai/") == "grouped"

    @property
    def core(self) -> str:
        """Its name if it is Inspect's own and is used as it comes, within `grouped` or not."""
        inner = self.options.get("metric") if self.is_grouped else None
        if isinstance(inner, dict):
            return Metric(inner.get("name", ""), inner.get("params", {}), None).core
        is_changed = self.name in _MEANS and self.options
        return "" if is_changed else self.registered.removeprefix("inspect_ai/")

    @property
    def averages(self) -> bool:
        """Whether it is on the scale of the scores themselves."""
        return self.core in _MEANS

    @property
    def is_unreduced(self) -> bool:
        info = self.function and registry_info(self.function).metadata
        return bool(info) and info.get("scores") == "unreduced"

    def __call__(self, scores: list[SampleScore]) -> dict[str, float]:
        """Its figures, under the keys that Inspect gives them."""
        value = self.function([one.score for one in scores] if self._is_older else scores)
        stem = self.registered.removeprefix("inspect_ai/") if self.part else self.name
        if isinstance(value, Mapping):
            found = {f"{stem}_{key}" if self.part else key: one for key, one in value.items()}
        elif isinstance(value, Sequence) and not isinstance(value, str):
            keys = (f"{stem}_{n}" if self.part else f"{stem}-{n + 1}" for n in range(len(value)))
            found = dict(zip(keys, value, strict=True))
        else:
            found = {stem: value}
        return {key: float(one) for key, one in found.items() if one is not None}

    def on_all(self, scores: list[SampleScore]) -> dict[str, float] | None:
        """None if it cannot be called: rebuilt from a log, it may have lost some options."""
        with suppress(Exception):
            return self(scores) if scores and self.function else None
        return None

    def on_some(self, scores: list[SampleScore]) -> dict[str, float]:
        """A function that suits all the items may still refuse a few of them."""
        found = self.on_all(scores) or {}
        return {key: one for key, one in found.items() if math.isfinite(one)}

    def parts(self, known: list[str]) -> list[str | None]:
        return [None] if self.part is None else [*fnmatch.filter(known, self.part)]

    @cached_property
    def _is_older(self) -> bool:
        """Inspect gives bare scores to a metric unless its annotation asks for more."""
        with suppress(AttributeError, ValueError, TypeError, NameError):
            first = next(iter(inspect.signature(self.function).parameters), "")
            hint = get_type_hints(self.function).get(first)
            return hint in (None, Any) or get_args(hint) == (Score,)
        return False


@dataclass(frozen=True)
class Marker:
    """One of the task's scorers."""

    name: str
    metrics: list[Metric]
    is_grader: bool
    """Whether it is known to say right or wrong. Others use the same grades for harm."""


def markers(log: EvalLog, task: inspect_ai.Task | None = None) -> list[Marker]:
    """With the `task` its own functions are used, and otherwise those that are registered."""
    found: dict[str, Marker] = {}
    for place, spec in enumerate(log.eval.scorers or []):
        names = (f"{spec.name}{n or ''}" for n in range(len(found) + 1))
        name = spec.score_name or next(name for name in names if name not in found)
        defined = list(_flat(log.eval.metrics or spec.metrics or []))
        own = task and task.scorer and registry_info(task.scorer[place]).metadata["metrics"]
        functions = [one for _, one in _flat(own)] if own else [None] * len(defined)
        metrics = [
            _metric(one.name, one.options or {}, part, function)
            for (part, one), function in zip(defined, functions, strict=True)
        ]
        is_reworded = any((spec.options or {}).get(key) for key in ("template", "instructions"))
        found[name] = Marker(name, metrics, spec.name in _GRADERS and not is_reworded)
    for sample in log.samples or []:
        for name, score in (sample.scores or {}).items():
            if name not in found:
                found[name] = _undeclared(log, name, score)
    return list(found.values())


def is_plainly_graded(task: inspect_ai.Task) -> bool:
    """Whether its one figure is sure to be an accuracy, before any item is asked."""
    if len(task.scorer or []) != 1 or not task.scorer or task.epochs_reducer:
        return False
    info = registry_info(task.scorer[0])
    metrics = [(part, registry_info(one).name) for part, one in _flat(info.metadata["metrics"])]
    package, _, name = info.name.rpartition("/")
    is_known = package in ("inspect_ai", "evalharness") and name in _GRADERS
    is_accuracy = metrics[:1] == [(None, "inspect_ai/accuracy")]
    return is_known and is_accuracy and not name.startswith("model_graded")


def reads_only_values(log: EvalLog, task: inspect_ai.Task) -> bool:
    """Whether its metrics and reducers are Inspect's own, which read no text of a score."""
    cores = {metric.core for marker in markers(log, task) for metric in marker.metrics}
    makers = {registry_info(one).name.partition("/")[0] for one in task.epochs_reducer or []}
    return cores <= {*_MEANS, *SPREADS, "std", "var"} and makers <= {"inspect_ai"}


def cluster_of(task: inspect_ai.Task) -> str | None:
    """The field of metadata by which the task clusters its standard errors, as SQuAD's does."""
    declared = (registry_info(one).metadata["metrics"] for one in task.scorer or [])
    return _cluster([metric for metrics in declared for _, metric in _flat(metrics)])


def cluster_in(log: EvalLog) -> str | None:
    declared = (log.eval.metrics or spec.metrics or [] for spec in log.eval.scorers or [])
    return _cluster([metric.options for metrics in declared for _, metric in _flat(metrics)])


def cluster_note(field: str) -> Finding:
    return Finding(
        kind="repeats",
        severity="info",
        columns=[field],
        message=f"The task clusters its errors by {field!r}, so items that share one are a group.",
        fix=f"--group FIELD, or {option('--allow', field)} if they are independent",
    )


def _cluster(metrics: list[Any]) -> str | None:
    """Each is a metric's logged options, or its function, which holds them in its closure."""
    for one in metrics:
        given = inspect.getclosurevars(one).nonlocals if inspect.isfunction(one) else one
        if isinstance(given, Mapping):
            if isinstance(field := given.get("cluster"), str):
                return field
            if field := _cluster([given.get("metric"), given.get("params")]):  # within `grouped`
                return field
    return None


def reducers(log: EvalLog, task: inspect_ai.Task | None = None) -> dict[str, ScoreReducer | None]:
    """By name; none at all if the task leaves its epochs unreduced."""
    names = log.eval.config.epochs_reducer
    if task and task.epochs_reducer and names:
        return dict(zip(names, task.epochs_reducer, strict=True))
    return {name: _reducer(name) for name in (["mean"] if names is None else names)}


def _reducer(name: str) -> ScoreReducer | None:
    with suppress(Exception):
        return (inspect_ai.Epochs(1, name).reducer or [])[0]
    return None


def _undeclared(log: EvalLog, name: str, first: Score) -> Marker:
    """Scores that a solver gave, or those of a log that does not describe its scorers."""
    is_ours_and_graded = name == EXPORTED and isinstance(first.value, str)
    used = {
        (one.name if one.name != name else None, figure.group or figure.name): figure.params
        for one in (log.results.scores if log.results and name != EXPORTED else [])
        for figure in one.metrics.values()
        if one.scorer == name
    } or {(None, "accuracy" if isinstance(first.value, str) else "mean"): {}}
    metrics = [_metric(metric, options, part) for (part, metric), options in used.items()]
    return Marker(name, metrics, name in _GRADERS or is_ours_and_graded)


def _metric(name: str, options: dict[str, Any], part: str | None, function: Any = None) -> Metric:
    if function is None and _names_only_metrics(options):
        with suppress(Exception):
            function = registry_create("metric", name, **options)
    return Metric(name, options, function, part)


def _names_only_metrics(option: Any) -> bool:
    """A log may come from anyone, and Inspect would build any model or tool that it names."""
    if isinstance(option, dict):
        is_other = {"type", "name", "params"} <= option.keys() and option["type"] != "metric"
        is_model = {"model", "config"} <= option.keys()
        return not (is_other or is_model) and all(map(_names_only_metrics, option.values()))
    return not isinstance(option, list) or all(map(_names_only_metrics, option))


def _flat(metrics: Any) -> Iterator[tuple[str | None, Any]]:
    """Each metric with the part that it is for, in the order of Inspect's results."""
    entries = [metrics] if isinstance(metrics, dict) else metrics
    yield from ((None, one) for one in entries if not isinstance(one, dict))
    for entry in (one for one in entries if isinstance(one, dict)):
        yield from ((part, one) for part, several in entry.items() for one in several)
