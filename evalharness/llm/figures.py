"""Every figure of an Inspect log, as a value for each item, checked against the log's own."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from typing import Any, NamedTuple

import inspect_ai
import numpy as np
from inspect_ai.log import (
    EvalLog,
    EvalMetric,
    EvalResults,
    EvalScore,
    HeadlineMetric,
    headline_metric,
)
from inspect_ai.scorer import ScoreReducer, mean

from evalharness.core import InputError
from evalharness.llm.figure_columns import Columns, columns_of
from evalharness.llm.grades import number_of
from evalharness.llm.head_to_head import opponent_in
from evalharness.llm.mark_sheets import MarkSheet, View, part_of
from evalharness.llm.metrics import EXPORTED, SPREADS, Metric, markers, reducers
from evalharness.llm.questions import Unit
from evalharness.llm.transcripts import judges_in

NO_CODE = "the code of this metric is not at hand"


class Key(NamedTuple):
    scorer: str
    part: str | None
    metric: str | None = None
    """None for the mean of a score that the task reports in some other way, or not at all."""
    reducer: str = "mean"

    @property
    def source(self) -> str:
        return ".".join(filter(None, self[:2]))


@dataclass
class Figure:
    key: Key
    columns: Columns = field(default_factory=dict)
    averages: bool = False
    is_rate: bool = False
    is_grade: bool = False
    missing: str | None = None
    """Why it cannot be given."""
    is_meaningless: bool = False
    """Inspect reports it, but only by reading values that are not numbers as 0."""

    @property
    def title(self) -> str | None:
        """The metric's name. For a part, Inspect puts the metric's package before it."""
        _, part, metric, _ = self.key
        return re.sub(r"^\w+/", "", metric) if part and metric else metric


@dataclass
class Figures:
    every: list[Figure]
    headline: Key | None
    items: int
    epochs: dict[str, np.ndarray]
    """For each scorer or part that gives numbers, items by epochs."""
    judges: dict[str, str]
    """For each scorer that asked a model, which."""
    opponent: str | None
    """Whose replies a judge compared these with."""


Reported = dict[Key, float]
"""The log's own figures. Each is taken out once it is accounted for."""


def figures_in(log: EvalLog, units: list[Unit], task: inspect_ai.Task | None = None) -> Figures:
    """Without the `task`, its metrics and reducers are looked up by the names in the log."""
    theirs, reducing = _reported(log), reducers(log, task)
    sheets = [MarkSheet(log, units, marker) for marker in markers(log, task)]
    found = [figure for sheet in sheets for figure in _of_sheet(sheet, reducing, theirs)]
    found += [Figure(key, missing=NO_CODE) for key in theirs]
    if not found:
        raise InputError(f"The task {log.eval.task} has no scorer. Give it one.")
    epochs = {
        _key(View(sheet, part)).source: values
        for sheet in sheets
        for part, values in sheet.numbers.items()
    }
    opponents = (opponent_in(one.scores).get("name") for one in log.samples or [])
    opponent = next(filter(None, opponents), None)
    return Figures(
        found, _headline(_naming(log, found)), len(units), epochs, judges_in(log), opponent
    )


def _naming(log: EvalLog, found: list[Figure]) -> EvalLog:
    """A joined log has the results of one part, which may lack the group that is the headline."""
    if log.status == "success" or not log.results:
        return log
    named, scores = [one.key for one in found if one.key.metric], []
    for score in log.results.scores:
        own = (key.metric for key in named if key == _logged_key(score, key.metric or ""))
        metrics = {name: EvalMetric(name=name, value=math.nan) for name in filter(None, own)}
        scores.append(score.model_copy(update={"metrics": metrics or score.metrics}))
    return log.model_copy(update={"results": EvalResults(scores=scores)})


def export_notes(log: EvalLog) -> dict[str, Any]:
    """What we wrote of its run, if we exported this log."""
    ours = (log.eval.metadata or {}).get(EXPORTED)
    return ours if isinstance(ours, dict) else {}


def _headline(log: EvalLog) -> Key | None:
    """A log that we exported is headed by our figures, and keeps the task's choice aside."""
    ours = export_notes(log)
    if ours.get("headline") and log.results:
        results = log.results.model_copy(update={"headline": HeadlineMetric(**ours["headline"])})
        log = log.model_copy(update={"results": results})
    top = headline_metric(log)
    return top and _logged_key(top.score, top.name)


def _reported(log: EvalLog) -> Reported:
    """Those of a log that stopped short are not of its samples, so only their names count."""
    return {
        _logged_key(score, name): float(one.value) if log.status == "success" else math.nan
        for score in (log.results.scores if log.results else [])
        for name, one in score.metrics.items()
        if score.scorer != EXPORTED and (one.group or one.name).rpartition("/")[2] not in SPREADS
    }


def _logged_key(score: EvalScore, metric: str) -> Key:
    part = None if score.name == score.scorer else score.name
    return Key(score.scorer, part, metric, score.reducer or "mean")


def _key(view: View, metric: str | None = None) -> Key:
    scorer = view.sheet.marker.name
    return Key(scorer, None if view.part == scorer else view.part, metric, view.reducer_name)


def _of_sheet(
    sheet: MarkSheet, reducing: dict[str, ScoreReducer | None], theirs: Reported
) -> Iterator[Figure]:
    for place, (name, reducer) in enumerate((reducing or {"mean": None}).items()):
        reduced = sheet.reduced(name, reducer) if reducing else None
        views = {part: View(sheet, part, name, reducer, reduced) for part in (None, *sheet.parts)}
        averaged, taken = set(), defaultdict[tuple, set[str]](set)
        for metric in sheet.marker.metrics:
            for part in [] if metric.is_unreduced and place else metric.parts(sheet.parts):
                view = View(sheet, part) if metric.is_unreduced else views[part]
                yield from _of_metric(metric, view, theirs, taken[part, metric.is_unreduced])
                averaged |= {part} if metric.averages and not metric.is_grouped else set()
        for part in (part for part in sheet.numbers if part not in averaged):
            for one in _of_metric(Metric("mean", {}, mean(), part), views[part], {}, set()):
                yield replace(one, key=_key(views[part]), is_grade=False)


def _of_metric(metric: Metric, view: View, theirs: Reported, taken: set[str]) -> Iterator[Figure]:
    """`taken` are the names that earlier metrics have used, since Inspect numbers a repeat."""
    whole = metric.on_all(view.whole)
    if whole is None:
        yield from _unmeasured(metric, view, theirs)
        return
    keys = {name: _key(view, _unique(name, taken)) for name in whole}
    logged = {name: theirs.pop(key, math.nan) for name, key in keys.items()}
    numbers = view.sheet.numbers.get(view.part)
    if metric.core in SPREADS:
        return
    if metric.averages and numbers is None:
        why = _unreadable(view)
        yield from (Figure(key, missing=why, is_meaningless=True) for key in keys.values())
    elif not _is_true_to_the_log(metric, view, whole, logged):
        yield from (Figure(key, missing="it differs at each call") for key in keys.values())
    else:
        is_grader = view.sheet.marker.is_grader
        is_rate = metric.averages and (metric.core == "accuracy" or is_grader)
        is_rate &= numbers is not None and not ((numbers < 0) | (numbers > 1)).any()
        # A task's own reducer, such as a sum, may leave that range.
        is_rate = is_rate and all(0 <= number_of(one.score.value) <= 1 for one in view.whole)
        columns = columns_of(metric, view, whole, is_rate)
        for name in dict.fromkeys([*keys, *columns]):
            key, own = keys.get(name, _key(view, name)), columns.get(name, {})
            yield Figure(key, own, metric.averages, is_rate, is_rate and is_grader)


def _unmeasured(metric: Metric, view: View, theirs: Reported) -> Iterator[Figure]:
    """Its code is not at hand, or nothing was scored."""
    key = _key(view, metric.name)
    listed = [one for one in theirs if (one.source, one.reducer) == (key.source, key.reducer)]
    if not view.whole:
        for one in listed:
            del theirs[one]
    if metric.core in SPREADS or (view.whole and listed):
        return
    is_grade = metric.averages and view.sheet.marker.is_grader
    missing = NO_CODE if view.whole or metric.function is None else None
    yield Figure(key, {}, metric.averages, is_grade, is_grade, missing)


def _is_true_to_the_log(
    metric: Metric, view: View, ours: dict[str, float], logged: dict[str, float]
) -> bool:
    """False for a metric that draws random numbers. Any other difference is an error."""
    again = cache(lambda: [metric.on_some(view.whole) for _ in range(3)])
    for name, theirs in logged.items():
        if math.isclose(ours[name], theirs, rel_tol=1e-6, abs_tol=1e-9):
            continue
        if math.isnan(theirs) and (metric.averages or not math.isfinite(ours[name])):
            continue
        if any(one.get(name, math.nan) != ours[name] for one in again()):
            return False
        if math.isnan(theirs):  # answers that were joined from several logs
            continue
        run = view.sheet.log.eval
        raise InputError(
            f"The log of {run.model} on {run.task} reports {name} of {_key(view).source} as "
            f"{theirs:.6g}, but its samples give {ours[name]:.6g}. If its scores were edited, "
            "bring it up to date with Inspect's recompute_metrics; if the metric's code has "
            "changed since, install the version that wrote it."
        )
    return True


def _unreadable(view: View) -> str:
    scorer, values = view.sheet.marker.name, (part_of(v, view.part) for v in view.sheet.values)
    value = next(one for one in values if math.isinf(number_of(one)))
    if isinstance(value, dict):
        return (
            f"the scorer {scorer} gives several values, which Inspect reads as 0. "
            f"Choose one, as in --score {scorer}.{next(iter(value), 'NAME')}"
        )
    return (
        f"the scorer {scorer} gave {str(value)[:40]!r}, which is neither a grade (C, I, P or N) "
        "nor a finite number. Change it, or choose another with --score"
    )


def _unique(name: str, taken: set[str]) -> str:
    numbered = (f"{name}{number}" for number in count(2))
    found = next(key for key in numbered if key not in taken) if name in taken else name
    taken.add(found)
    return found
