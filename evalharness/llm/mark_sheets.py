"""One scorer's scores in a log, and the views of them that its metrics are shown."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from inspect_ai.log import EvalLog
from inspect_ai.scorer import SampleScore, Score, ScoreReducer

from evalharness.llm.compact import compact
from evalharness.llm.grades import number_of
from evalharness.llm.metrics import Marker
from evalharness.llm.questions import Unit

_BLANK = SampleScore(score=Score(value=0))


class MarkSheet:
    """`given` has each sample's scores, by epoch."""

    def __init__(self, log: EvalLog, units: list[Unit], marker: Marker) -> None:
        self.log, self.units, self.marker = log, units, marker
        self.epochs = 1 if units[0].epoch else log.eval.config.epochs or 1
        self.given: dict[str, dict[int, SampleScore]] = defaultdict(dict)
        for one in sorted(log.samples or [], key=lambda one: one.epoch):
            if (score := (one.scores or {}).get(marker.name)) is not None:
                marked = compact(
                    _BLANK, score=score, sample_id=one.id, sample_metadata=one.metadata
                )
                self.given[str(one.id)][one.epoch] = marked
        self.invalidated = {str(one.id) for one in log.samples or [] if one.invalidation}
        self.values = [one.score.value for each in self.given.values() for one in each.values()]
        self.parts = list(dict.fromkeys(k for v in self.values if isinstance(v, dict) for k in v))

    def of(self, unit: Unit) -> dict[int, SampleScore]:
        every = {} if unit.id in self.invalidated else self.given.get(unit.id, {})
        return {epoch: one for epoch, one in every.items() if unit.epoch in (None, epoch)}

    @cached_property
    def numbers(self) -> dict[str | None, np.ndarray]:
        """Items by epochs, for the whole score or for each part, if its values are numbers."""
        found = {}
        for part in self.parts or [None]:
            values = np.full((len(self.units), self.epochs), np.nan)
            for row, unit in enumerate(self.units):
                for epoch, one in self.of(unit).items():
                    column = 0 if unit.epoch else epoch - 1
                    values[row, column] = number_of(part_of(one.score.value, part))
            found[part] = values
        return {part: values for part, values in found.items() if not np.isinf(values).any()}

    def reduced(self, name: str, reducer: ScoreReducer | None) -> dict[str, SampleScore]:
        """The log's own, since a reducer's name does not hold its options; a mean is redone."""
        logged = {
            str(one.sample_id): one
            for reduction in self.log.reductions or []
            if (reduction.scorer, reduction.reducer or "mean") == (self.marker.name, name)
            for one in reduction.samples
        }
        is_redone = name == "mean" and len(self.numbers) == max(len(self.parts), 1)
        found = {}
        for id, epochs in self.given.items():
            every = (one.score for one in epochs.values())
            scores = [one for one in every if one.reason != "excluded" or is_scored(one.value)]
            is_ours = scores and (is_redone or id not in logged)
            if score := reducer(scores) if reducer and is_ours else logged.get(id):
                found[id] = compact(next(iter(epochs.values())), score=compact(score))
        return found


@dataclass
class View:
    """A part of a scorer's scores, under one reducer."""

    sheet: MarkSheet
    part: str | None
    reducer_name: str = "mean"
    reducer: ScoreReducer | None = None
    reduced: dict[str, SampleScore] | None = None
    """None for a metric that takes every epoch."""

    @cached_property
    def whole(self) -> list[SampleScore]:
        """All that Inspect showed the metric."""
        every = [one for epochs in self.sheet.given.values() for one in epochs.values()]
        return self._of_part(every if self.reduced is None else list(self.reduced.values()))

    @cached_property
    def by_item(self) -> list[list[SampleScore]]:
        return [self._of_part(self._of_item(unit)) for unit in self.sheet.units]

    def _of_item(self, unit: Unit) -> list[SampleScore]:
        scores = list(self.sheet.of(unit).values())
        if self.reduced is not None and not unit.epoch:
            return [self.reduced[unit.id]] if scores and unit.id in self.reduced else []
        if self.reducer:
            return [valued(one, self.reducer([one.score]).value) for one in scores]
        return scores

    def _of_part(self, scores: list[SampleScore]) -> list[SampleScore]:
        if self.part:
            scores = [valued(one, part_of(one.score.value, self.part)) for one in scores]
        return [one for one in scores if is_scored(one.score.value)]


def is_scored(value: Any) -> bool:
    return value is not None and value == value


def valued(one: SampleScore, value: Any) -> SampleScore:
    return compact(one, score=compact(one.score, value=value))


def part_of(value: Any, part: str | None) -> Any:
    return value.get(part) if part and isinstance(value, dict) else value
