"""A task's items, models and judges, put together for Inspect."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import inspect_ai
import numpy as np
import pandas as pd
from inspect_ai.log import EvalLog
from inspect_ai.model import GenerateConfig, Model

from evalharness.core import Finding, InputError, Problem, unknown
from evalharness.core.run import Usage
from evalharness.core.task import Task
from evalharness.data import Dataset
from evalharness.llm.eval_call import NotStarted, Sitting, Turn, Voice, ask
from evalharness.llm.events import delivery_notes
from evalharness.llm.figure_names import Wanted, name_figures
from evalharness.llm.figures import figures_in
from evalharness.llm.grades import answers_in, error_in, usage_of
from evalharness.llm.head_to_head import Replies, facing, is_head_to_head, replies_in
from evalharness.llm.instalments import Instalments
from evalharness.llm.items import media_of, sharing_a_question
from evalharness.llm.limits import eval_options, meter, solving_identity
from evalharness.llm.models import Speaker, generation
from evalharness.llm.parts import Script
from evalharness.llm.prompts import (
    BRIEF,
    prompted,
    shown_first,
    table_samples,
    table_task,
    worked_examples,
)
from evalharness.llm.questions import Questions, Unit
from evalharness.llm.reordering import reordered
from evalharness.llm.replies import Journals
from evalharness.llm.spending import spending_in

REHEARSED = 3
BRIEF_TOKENS = 128
"""A local model's limit on our own brief questions; its provider would allow it 2,048."""


@dataclass(frozen=True)
class Paper:
    rows: np.ndarray
    sitting: Sitting

    def reordered(self) -> "Paper":
        samples = list(map(reordered, self.sitting.samples))
        if samples == self.sitting.samples:
            raise InputError("No question here has options that can be moved. Leave out --reorder.")
        return replace(self, sitting=replace(self.sitting, samples=samples))


class Seat(NamedTuple):
    """A model under one prompt."""

    voice: Voice
    prompt: str
    earlier: Instalments | None = None


@dataclass(frozen=True)
class Marked:
    answers: pd.DataFrame | None
    """Columns of the predictions, for the paper's rows; None if every sample failed."""
    problem: Problem | None
    """With the scores that an Inspect task gave."""
    error: str | None
    """The first sample's error, if any had one."""
    notes: list[Finding]


class Exam:
    def __init__(self, task: Task, dataset: Dataset, journals: Journals, wanted: Wanted) -> None:
        self.wanted = wanted
        self.task, self.dataset, self.journals = task, dataset, journals
        self.prompts = list(dict.fromkeys(task.prompts)) or [""]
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
        self.solving = solving_identity(task)
        # The run's seed and temperature do not reach a role unless it is given them.
        steady = generation({}, GenerateConfig(), task.seed)
        named = {**(self.source.model_roles or {}), **task.roles}
        self.roles = {
            name: Speaker(spec, {}, steady)
            for name, spec in named.items()
            if not isinstance(spec, list)
        }
        self.role_identities = {name: role.identity() for name, role in self.roles.items()}
        self.opponent = self._opponent() if is_head_to_head(self.source) else None
        self.opposing: Replies = {}
        known = [*self.speakers, *(role.name for role in self.roles.values())]
        for name in task.prices.keys() - known:
            raise unknown("model in this run called", name, known)
        if task.cost_limit or self.source.cost_limit:
            meter(list(self.speakers), task.prices)

    @property
    def may_not_start(self) -> bool:
        """Whether Inspect has a solver to find, a sandbox to start or epochs to check."""
        samples = self.questions.samples if self.questions else []
        has_sandbox = self.source.sandbox or any(sample.sandbox for sample in samples)
        return bool(self.solving or has_sandbox or self.task.epochs)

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
        samples, options = self._samples(rows), eval_options(self.task)
        sitting = Sitting(self.source, samples, setup, self._role_voices, options, self._alike)
        return Paper(rows, sitting)

    def together(self, names: Iterable[str]) -> list[list[str]]:
        """The models that can be asked at once. Local ones take turns, to spare memory, and
        an opponent goes first."""
        groups: dict[str | bool, list[str]] = {}
        for name in sorted(names, key=lambda name: name != self.opponent):
            is_alone = self.speakers[name].is_local or name == self.opponent
            groups.setdefault(is_alone and name, []).append(name)
        return list(groups.values())

    def can_ask_ahead(self, names: list[str]) -> bool:
        """A local model has no time to spare, and Inspect reads no image for a task added late."""
        samples = self.questions.samples if self.questions else []
        return not (
            self.opponent
            or any(self.speakers[name].is_local for name in names)
            or Sitting(self.source, samples).are_trials
            or any(map(media_of, samples))
        )

    def turns(self, seats: list[Seat], paper: Paper) -> list[Turn]:
        """With earlier stages, only what they lack is asked."""
        earlier = seats[0].earlier
        rest = earlier.rest_of(paper.sitting) if earlier else paper.sitting
        return [
            Turn(voice, _prompted(self._opposed(rest, voice), prompt)) for voice, prompt, _ in seats
        ]

    def mark(self, seat: Seat, paper: Paper, turn: Turn, script: Script) -> Marked:
        """With any earlier stages, as one."""
        if seat.voice.speaker.name == self.opponent and seat.prompt == self.prompts[0]:
            self.opposing |= replies_in(script.log)
        whole = seat.earlier.add(script, turn.sitting) if seat.earlier else script.log
        return Marked(
            *self._read(whole, paper.sitting),
            next(filter(None, map(error_in, script.log.samples or [])), None),
            delivery_notes(whole),
        )

    def usage(self, script: Script) -> Usage:
        return usage_of(script.log, self.task.prices).model_copy(update={"reused": script.reused})

    def rehearse(self, voice: Voice, paper: Paper, prompt: str | None) -> Problem | None:
        """The task's scores, from its first few items. No figure comes of them."""
        few = replace(paper.sitting, samples=paper.sitting.samples[:REHEARSED])
        try:
            log = ask(voice, _prompted(self._opposed(few, voice), prompt)).log
        except NotStarted:
            raise
        except InputError:  # a metric may need more items; any other fault soon comes up again
            return None
        scores = (score for one in log.samples or [] for score in (one.scores or {}).values())
        is_scored = any(score.value == score.value for score in scores)
        return self._read(log, paper.sitting)[1] if is_scored else None

    def _opponent(self) -> str:
        name = self.task.baseline or next(iter(self.speakers))
        if len(self.speakers) < 2 or "grader" not in self.roles:
            raise InputError(
                "A win rate needs a baseline, a rival and a judge: "
                "--model OLD --model NEW --role grader=JUDGE."
            )
        if name not in self.speakers:
            raise unknown("model", name, self.speakers)
        return name

    def _opposed(self, sitting: Sitting, voice: Voice) -> Sitting:
        """With the opponent's replies under its first prompt. Any that an earlier command asked
        for come from its journal."""
        if self.opponent is None:
            return sitting
        lacking = [one for one in sitting.samples if (str(one.id), 1) not in self.opposing]
        sitting = replace(sitting, setup=[*sitting.setup, facing(self.opponent, self.opposing)])
        if lacking and voice.speaker.name != self.opponent:
            rest = _prompted(replace(sitting, samples=lacking), self.prompts[0])
            self.opposing |= replies_in(ask(self.voice(self.opponent), rest).log)
        return sitting

    def _read(self, log: EvalLog, sitting: Sitting) -> tuple[pd.DataFrame | None, Problem | None]:
        if all(one.error and not one.scores for one in log.samples or []):
            return None, None
        units = [
            Unit(str(one.id), place if sitting.are_trials else None, one.metadata)
            for place, one in enumerate(sitting.samples, start=1)
        ]
        spent = spending_in(log, units, self.task.prices)
        if self.questions is None:
            answers = answers_in(log, units, "label", labels=True).astype("category")
            classes = self.dataset.problem.classes
            labels = answers["prediction"].cat.set_categories(classes)
            return answers.assign(prediction=labels).join(spent), None
        scored = name_figures(figures_in(log, units, self.source), self.wanted)
        answers = answers_in(log, units, scored.scorer).astype("category")
        return answers.join([scored.columns, spent]), scored.problem

    @cached_property
    def _alike(self) -> frozenset[str]:
        return sharing_a_question(self.questions.samples if self.questions else [])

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


def _prompted(sitting: Sitting, prompt: str | None) -> Sitting:
    return replace(sitting, setup=sitting.setup + ([prompted(prompt)] if prompt else []))
