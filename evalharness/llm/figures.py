"""Every figure of an Inspect log, as a value for each item, checked against the log's own."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import inspect_ai
import numpy as np
from inspect_ai.log import EvalLog, EvalSample, headline_metric
from inspect_ai.scorer import SampleScore, Score, ScoreReducer, mean

from evalharness.core import InputError, describe
from evalharness.llm.grades import number_of
from evalharness.llm.metrics import EXPORTED, SPREADS, Marker, Metric, markers, reducers
from evalharness.llm.questions import Unit
from evalharness.scoring.named import APART
from evalharness.stats.shares import Shares, shares


class Key(NamedTuple):
    scorer: str
    part: str | None
    metric: str | None
    """None for the mean of a score that the task reports in some other way, or not at all."""
    reducer: str

    @property
    def source(self) -> str:
        return ".".join(filter(None, self[:2]))


@dataclass
class Figure:
    key: Key
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    """By the fields of `scoring.named.Marks`."""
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


def figures_in(log: EvalLog, units: list[Unit], task: inspect_ai.Task | None = None) -> Figures:
    theirs, found, epochs = _reported(log), list[Figure](), dict[str, np.ndarray]()
    for marker in markers(log, task):
        sheet = _Sheet(log, units, marker)
        found += sheet.figures(reducers(log, task), theirs)
        epochs |= sheet.epochs()
    if not found and not theirs:
        raise InputError(f"The task {log.eval.task} has no scorer. Give it one.")
    found += [Figure(key, missing=NO_CODE) for key in theirs]
    top = headline_metric(log)
    return Figures(found, top and _key(top.score, top.name), len(units), epochs)


NO_CODE = "the code of this metric is not at hand"


def _key(score: Any, metric: str) -> Key:
    part = None if score.name == score.scorer else score.name
    return Key(score.scorer, part, metric, score.reducer or "mean")


def _reported(log: EvalLog) -> dict[Key, float]:
    """The log's own figures. Those of a log that stopped short are not of its samples."""
    return {
        _key(score, name): float(one.value) if log.status == "success" else math.nan
        for score in (log.results.scores if log.results else [])
        for name, one in score.metrics.items()
        if score.scorer != EXPORTED and (one.group or one.name).rpartition("/")[2] not in SPREADS
    }


def _is_scored(value: Any) -> bool:
    return value is not None and value == value


class _Sheet:
    """One scorer's scores. `given` has each sample's, by epoch."""

    def __init__(self, log: EvalLog, units: list[Unit], marker: Marker) -> None:
        self.log, self.units, self.marker = log, units, marker
        self.planned = 1 if units[0].epoch else log.eval.config.epochs or 1
        self.given: dict[str, dict[int, SampleScore]] = defaultdict(dict)
        for sample in sorted(log.samples or [], key=lambda one: one.epoch):
            if (score := (sample.scores or {}).get(marker.name)) is not None:
                self.given[str(sample.id)][sample.epoch] = _with_sample(score, sample)
        self.void = {str(one.id) for one in log.samples or [] if one.invalidation}
        values = [one.score.value for each in self.given.values() for one in each.values()]
        self.parts = list(dict.fromkeys(k for v in values if isinstance(v, dict) for k in v))

    def figures(
        self, reducing: dict[str, ScoreReducer | None], theirs: dict[Key, float]
    ) -> Iterator[Figure]:
        """Takes from `theirs` whatever it accounts for."""
        for place, (name, reducer) in enumerate((reducing or {"mean": None}).items()):
            reduced = self._reduced(name, reducer) if reducing else None
            averaged, taken = set(), defaultdict[tuple, set[str]](set)
            for metric in self.marker.metrics:
                if metric.is_unreduced and place:
                    continue
                for part in metric.parts(self.parts):
                    view = _View(self, part, name, reducer, reduced)
                    if metric.is_unreduced:
                        view = _View(self, part, "mean", None, None)
                    yield from view.figures(metric, theirs, taken[part, view.reduced is None])
                    averaged |= {part} if metric.averages and not metric.is_grouped else set()
            for part in self.parts or [None]:
                if part not in averaged and self.numbers(part) is not None:
                    yield from _View(self, part, name, reducer, reduced).mean()

    def epochs(self) -> dict[str, np.ndarray]:
        found = {Key(self.marker.name, p, None, "").source: self.numbers(p) for p in self.parts}
        found = found or {self.marker.name: self.numbers(None)}
        return {source: values for source, values in found.items() if values is not None}

    def numbers(self, part: str | None) -> np.ndarray | None:
        """Items by epochs; None if some value is not a number."""
        found = np.full((len(self.units), self.planned), np.nan)
        for row, unit in enumerate(self.units):
            for epoch, one in self.of(unit).items():
                found[row, 0 if unit.epoch else epoch - 1] = number_of(_part(one.score.value, part))
        return None if np.isinf(found).any() else found

    def of(self, unit: Unit) -> dict[int, SampleScore]:
        every = {} if unit.id in self.void else self.given.get(unit.id, {})
        return {epoch: one for epoch, one in every.items() if unit.epoch in (None, epoch)}

    def _reduced(self, name: str, reducer: ScoreReducer | None) -> dict[str, SampleScore]:
        """The log's own, since a reducer's name does not hold its options; a mean is redone."""
        logged = {
            str(one.sample_id): one
            for reduction in self.log.reductions or []
            if (reduction.scorer, reduction.reducer or "mean") == (self.marker.name, name)
            for one in reduction.samples
        }
        is_redone = name == "mean" and self.epochs().keys() and len(self.parts) <= 1
        found = {}
        for id, epochs in self.given.items():
            scores = [one.score for one in epochs.values()]
            scores = [one for one in scores if one.reason != "excluded" or _is_scored(one.value)]
            is_ours = reducer and scores and (is_redone or id not in logged)
            if score := reducer(scores) if reducer and is_ours else logged.get(id):
                found[id] = next(iter(epochs.values())).model_copy(update={"score": score})
        return found


@dataclass
class _View:
    """A part of a scorer's scores, as a metric is shown them under one reducer."""

    sheet: _Sheet
    part: str | None
    reducer_name: str
    reducer: ScoreReducer | None
    reduced: dict[str, SampleScore] | None

    def mean(self) -> Iterator[Figure]:
        for one in self.figures(Metric("mean", {}, mean(), self.part), {}, set()):
            yield replace(one, key=one.key._replace(metric=None), is_grade=False)

    def figures(self, metric: Metric, theirs: dict[Key, float], taken: set) -> Iterator[Figure]:
        sheet = self.sheet
        every = [one for id in sheet.given for one in self._shown(Unit(id), every=True)]
        if metric.function is None:
            is_listed = any(key[:2] == self._key("")[:2] for key in theirs)
            if metric.core not in SPREADS and not is_listed:
                yield Figure(self._key(metric.name), missing=NO_CODE)
            return
        if not every:
            for key in [key for key in theirs if key[:2] == self._key("")[:2]]:
                del theirs[key]
            is_grade = metric.averages and sheet.marker.is_grader
            if metric.core not in SPREADS and not metric.is_grouped:
                yield Figure(self._key(metric.name), {}, metric.averages, is_grade, is_grade)
            return
        try:
            whole = metric(every)
        except Exception as error:
            # With only a log, the function was rebuilt from options that may not have survived.
            if sheet.log.results is None and sheet.log.status == "success":
                raise InputError(f"The metric {metric.name} failed: {describe(error)}") from error
            return
        keys = {name: self._key(_unique(name, taken)) for name in whole}
        logged = {name: theirs.pop(key, math.nan) for name, key in keys.items()}
        if metric.core in SPREADS:
            return
        numbers = sheet.numbers(self.part)
        if metric.averages and numbers is None:
            why = self._unreadable()
            yield from (Figure(key, missing=why, is_meaningless=True) for key in keys.values())
            return
        is_rate = metric.averages and numbers is not None and not _beyond_a_rate(numbers)
        is_rate &= metric.core == "accuracy" or sheet.marker.is_grader
        columns, again = self._columns(metric, whole, is_rate), None
        for name, key in keys.items():
            if not _agree(whole[name], logged[name]):
                again = again or metric.on_some(every)
                if _agree(whole[name], again.get(name, math.nan)):
                    raise _differs(sheet.log, key, whole[name], logged[name])
                yield Figure(key, missing="the metric gives another value each time")
                continue
            is_grade = is_rate and sheet.marker.is_grader
            yield Figure(key, columns.pop(name, {}), metric.averages, is_rate, is_grade)
        for name in columns.keys() - keys.keys():
            is_grade = is_rate and sheet.marker.is_grader
            yield Figure(self._key(name), columns[name], metric.averages, is_rate, is_grade)

    def _key(self, metric: str) -> Key:
        scorer = self.sheet.marker.name
        return Key(scorer, None if self.part == scorer else self.part, metric, self.reducer_name)

    def _shown(self, unit: Unit, every: bool = False) -> list[SampleScore]:
        epochs = self.sheet.given[unit.id] if every else self.sheet.of(unit)
        scores = list(epochs.values())
        if self.reduced is not None and not unit.epoch:
            scores = [self.reduced[unit.id]] if scores and unit.id in self.reduced else []
        elif self.reducer:
            scores = [_valued(one, self.reducer([one.score]).value) for one in scores]
        if self.part:
            scores = [_valued(one, _part(one.score.value, self.part)) for one in scores]
        return [one for one in scores if _is_scored(one.score.value)]

    def _columns(
        self, metric: Metric, whole: dict[str, float], is_rate: bool
    ) -> dict[str, dict[str, np.ndarray]]:
        units = self.sheet.units
        shown = [self._shown(unit) for unit in units]
        rows = [row for row, scores in enumerate(shown) if scores]
        if not rows:
            return {}

        def on(places: np.ndarray) -> dict[str, float]:
            return metric.on_some([one for place in places for one in shown[rows[place]]])

        if self.sheet.void:
            whole = on(np.arange(len(rows)))
        whole = {name: value for name, value in whole.items() if math.isfinite(value)}
        found = shares(on, len(rows), whole, metric.is_grouped)
        columns = {name: _laid_out(one, rows, len(units)) for name, one in found.items()}
        for row, unit in enumerate(units):
            if not shown[row] and metric.is_grouped and unit.metadata is not None:
                _place_in_group(metric, shown[rows[0]][0], unit, row, columns)
            elif shown[row] and (gaps := self._gaps(unit)):
                self._bound_gaps(metric, unit, gaps * is_rate, row, columns)
        return columns

    def _gaps(self, unit: Unit) -> int:
        values = (_part(one.score.value, self.part) for one in self.sheet.of(unit).values())
        return self.sheet.planned - sum(map(_is_scored, values))

    def _bound_gaps(self, metric: Metric, unit: Unit, gaps: int, row: int, columns: dict) -> None:
        """What an item would have scored had its lost epochs scored 0, and had they scored 1."""
        given = list(self.sheet.of(unit).values())
        values = [_part(one.score.value, self.part) for one in given]
        for end, filling, limit in (("least", 0, -math.inf), ("most", 1, math.inf)):
            found: dict[str, float] = {}
            if gaps:
                numbers = [*map(number_of, filter(_is_scored, values)), *[filling] * gaps]
                scores = [Score(value=number) for number in numbers]
                if self.reduced is not None:
                    is_known = self.reducer and self.reducer_name.startswith(_RISING)
                    scores = [self.reducer(scores)] if self.reducer and is_known else []
                found = metric.on_some([_valued(given[0], one.value) for one in scores])
            for name, own in columns.items():
                if own["score"][row] != APART:
                    ends = own.setdefault(end, np.full(len(own["score"]), np.nan))
                    ends[row] = found.get(name, limit) if gaps and scores else limit

    def _unreadable(self) -> str:
        given = (one.score.value for each in self.sheet.given.values() for one in each.values())
        value = next(v for one in given if math.isinf(number_of(v := _part(one, self.part))))
        scorer = self.sheet.marker.name
        if isinstance(value, dict):
            return (
                f"the scorer {scorer} gives several values, which Inspect reads as 0. "
                f"Choose one, as in --score {scorer}.{next(iter(value), 'NAME')}"
            )
        return (
            f"the scorer {scorer} gave {str(value)[:40]!r}, which is neither a grade (C, I, P or "
            "N) nor a finite number. Change it, or choose another with --score"
        )


_RISING = ("mean", "median", "max", "min", "pass_at", "pass_k", "at_least")
"""Reducers whose result never falls when an epoch scores more."""


def _laid_out(found: Shares, rows: list[int], items: int) -> dict[str, np.ndarray]:
    own: dict[str, Any] = {"score": np.nan_to_num(found.values, nan=APART)}
    if found.slack is not None:
        own |= {"among": len(rows), "slack": found.slack}
    columns = {name: np.full(items, np.nan) for name in own}
    for name, values in own.items():
        columns[name][rows] = values
    return columns


def _place_in_group(metric: Metric, like: SampleScore, unit: Unit, row: int, columns: dict) -> None:
    """An unscored item counts against its own group alone."""
    if own := metric.on_some([like.model_copy(update={"sample_metadata": unit.metadata})]):
        for name in own.keys() - columns.keys():
            columns[name] = {"score": np.full(len(next(iter(columns.values()))["score"]), APART)}
        for name, theirs in columns.items():
            theirs["score"][row] = np.nan if name in own else APART


def _with_sample(score: Score, sample: EvalSample) -> SampleScore:
    return SampleScore(score=score, sample_id=sample.id, sample_metadata=sample.metadata)


def _valued(one: SampleScore, value: Any) -> SampleScore:
    return one.model_copy(update={"score": one.score.model_copy(update={"value": value})})


def _part(value: Any, part: str | None) -> Any:
    return value.get(part) if part and isinstance(value, dict) else value


def _unique(name: str, taken: set[str]) -> str:
    found = next(
        key for n in range(1, len(taken) + 2) if (key := name + str(n) * (n > 1)) not in taken
    )
    taken.add(found)
    return found


def _beyond_a_rate(numbers: np.ndarray) -> bool:
    return bool(((numbers < 0) | (numbers > 1)).any())


def _agree(ours: float, theirs: float) -> bool:
    return math.isnan(theirs) or math.isclose(ours, theirs, rel_tol=1e-6, abs_tol=1e-9)


def _differs(log: EvalLog, key: Key, ours: float, theirs: float) -> InputError:
    return InputError(
        f"The log of {log.eval.model} on {log.eval.task} reports {key.metric} of {key.source} as "
        f"{theirs:.6g}, but its samples give {ours:.6g}. If its scores were edited, bring it up "
        "to date with Inspect's recompute_metrics; if the metric's code has changed since, "
        "install the version that wrote it."
    )


def as_text(epochs: np.ndarray) -> list[str]:
    return [
        json.dumps([None if math.isnan(one) else one for one in row]) for row in epochs.tolist()
    ]
