"""A task's items, models and judges, put together for Inspect."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import inspect_ai
import numpy as np
import pandas as pd
from inspect_ai.model import GenerateConfig, Model

from evalharness.core import InputError, unknown
from evalharness.core.run import Usage
from evalharness.core.task import Task
from evalharness.data import Dataset
from evalharness.llm.eval_call import Sitting, Voice, ask
from evalharness.llm.grades import Grade, Reading, error_in, usage_of
from evalharness.llm.models import Speaker, generation
from evalharness.llm.prompts import (
    BRIEF,
    prompted,
    shown_first,
    table_samples,
    table_task,
    worked_examples,
)
from evalharness.llm.questions import Questions
from evalharness.llm.replies import Journals

BRIEF_TOKENS = 128
"""A local model's limit on our own brief questions; its provider would allow it 2,048."""


@dataclass(frozen=True)
class Paper:
    rows: np.ndarray
    sitting: Sitting


@dataclass(frozen=True)
class Marked:
    grades: list[Grade]
    """One for each of the paper's rows."""
    log: bytes
    usage: Usage
    error: str | None
    """The first sample's error, if any had one."""


class Exam:
    def __init__(self, task: Task, dataset: Dataset, journals: Journals) -> None:
        self.task, self.dataset, self.journals = task, dataset, journals
        self.questions = task.data if isinstance(task.data, Questions) else None
        self.source: inspect_ai.Task = (
            self.questions.task if self.questions else table_task(dataset, np.arange(1))
        )
        # Epochs are there to let the replies vary.
        seed = None if (self.source.epochs or 1) > 1 else task.seed
        config = generation(task.generate, self.source.config, seed)
        speakers = [self._speaker(spec, config) for spec in task.model]
        self.speakers = {speaker.name: speaker for speaker in speakers}
        self.identities = [(speaker.name, speaker.identity()) for speaker in speakers]
        # The run's seed and temperature do not reach a role unless it is given them.
        steady = generation({}, GenerateConfig(), task.seed)
        named = {**(self.source.model_roles or {}), **task.roles}
        self.roles = {
            name: Speaker(spec, {}, steady)
            for name, spec in named.items()
            if not isinstance(spec, list)
        }
        self.role_identities = {name: role.identity() for name, role in self.roles.items()}
        known = [*self.speakers, *(role.name for role in self.roles.values())]
        for name in task.prices.keys() - known:
            raise unknown("model in this run called", name, known)

    def voice(self, name: str) -> Voice:
        return self._voice(self.speakers[name], dict(self.identities)[name])

    def paper(self, parts: list[tuple[np.ndarray, np.ndarray]]) -> Paper:
        """Each part is the rows that examples may come from, and the rows to ask."""
        rows = np.concatenate([asked for _, asked in parts])
        examples: dict[Any, str] = {}
        for training, asked in parts if self.task.shots else []:
            text = worked_examples(self._samples(self._examples(training)))
            examples |= dict.fromkeys((sample.id for sample in self._samples(asked)), text)
        setup = [shown_first(examples)] if examples else []
        return Paper(rows, Sitting(self.source, self._samples(rows), setup, self._role_voices))

    def sit(
        self, voice: Voice, paper: Paper, prompt: str | None, progress: Callable[[int], None]
    ) -> Marked:
        setup = paper.sitting.setup + ([prompted(prompt)] if prompt else [])
        answered = ask(voice, replace(paper.sitting, setup=setup), progress)
        log, samples = answered.log, answered.log.samples or []
        reading = Reading.of(log, self.task.score, self.dataset.problem.type.is_right_or_wrong)
        grades = {sample.id: reading.grade(sample) for sample in samples}
        usage = usage_of(log, self.task.prices)
        return Marked(
            [grades.get(sample.id or 0, Grade()) for sample in paper.sitting.samples],
            answered.content,
            usage.model_copy(update={"reused": answered.reused}),
            next(filter(None, map(error_in, samples)), None),
        )

    @cached_property
    def _role_voices(self) -> dict[str, Voice]:
        return {
            name: self._voice(role, self.role_identities[name] | {"role": name})
            for name, role in self.roles.items()
        }

    def _voice(self, speaker: Speaker, identity: dict[str, Any]) -> Voice:
        return Voice(speaker, speaker.load(), lambda: self.journals.of(identity))

    def _speaker(self, spec: Any, config: GenerateConfig) -> Speaker:
        if not isinstance(spec, str | Model):
            raise InputError(f"A model is a name or an Inspect Model, not {type(spec).__name__}.")
        speaker = Speaker(spec, self.task.model_args, config)
        if speaker.is_local and BRIEF.items() <= (self.source.metadata or {}).items():
            return replace(speaker, config=GenerateConfig(max_tokens=BRIEF_TOKENS).merge(config))
        return speaker

    def _samples(self, rows: np.ndarray) -> list:
        if self.questions is None:
            return table_samples(self.dataset, rows)
        return self.questions.samples_at(self.dataset.frame.index[rows])

    def _examples(self, training: np.ndarray) -> np.ndarray:
        """The first by hash, taking the classes in turn."""
        rows = training[~pd.Series(self.dataset.keys[training]).duplicated()]
        if len(rows) < self.task.shots:
            raise InputError(f"There are only {len(rows):,} training items. Use fewer --shots.")
        turn = pd.Series(rows).groupby(self.dataset.y[rows]).cumcount()
        return rows[np.argsort(turn.to_numpy(), kind="stable")[: self.task.shots]]
