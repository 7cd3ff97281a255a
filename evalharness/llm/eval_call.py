"""One call of Inspect: models answer some samples, and each leaves a log with no key in it."""

import io
import sys
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, EvalSpec, read_eval_log
from inspect_ai.model import Model
from inspect_ai.solver import Solver

from evalharness.core import InputError
from evalharness.core.secrets import known_secrets, redact, remove_secrets
from evalharness.llm.models import Speaker, cause_of
from evalharness.llm.provider_guard import Watch
from evalharness.llm.questions import cut_down
from evalharness.llm.replies import Journal
from evalharness.llm.spending import note_calls

_NUMBER = "evalharness_turn"
Failed = list[tuple[str | None, str, str]]
"""For each request that got no reply: the role that was asked, if any, its key and its sample."""


class NotStarted(InputError):
    """Inspect refused the task as it was set up."""


class TaskFailed(InputError):
    """As when a metric raises an error."""

    def __init__(self, header: EvalLog) -> None:
        why = header.error and header.error.message
        super().__init__(redact(f"The task failed in Inspect: {why}"))
        self.models = set(header.stats.model_usage)


@dataclass(frozen=True)
class Voice:
    speaker: Speaker
    model: Model
    journal: Callable[[], Journal]


@dataclass(frozen=True)
class Sitting:
    """A task, cut down to the samples that may be asked now."""

    task: inspect_ai.Task
    samples: list[Sample]
    setup: list[Solver] = field(default_factory=list)
    roles: dict[str, Voice] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    """For Inspect's `eval`."""
    alike: frozenset[str] = frozenset()
    """The ids of the task's samples that share a question."""
    epochs_done: int = 0
    """Of a lone sample, in earlier stages."""
    holds_failures: bool = False

    @property
    def are_trials(self) -> bool:
        return len(self.samples) > 1 and self.samples[0] is self.samples[1]

    @property
    def epochs(self) -> int:
        """For each of `samples`."""
        return 1 if self.are_trials else self.task.epochs or 1


class Turn(NamedTuple):
    """What one model is asked, for one log. The turns of a call share their roles and options."""

    voice: Voice
    sitting: Sitting

    @property
    def ids(self) -> set[str]:
        return {str(sample.id) for sample in self.sitting.samples}

    @property
    def size(self) -> int:
        return len(self.sitting.samples) * self.sitting.epochs

    def of(self, samples: list[Sample]) -> "Turn":
        return Turn(self.voice, replace(self.sitting, samples=samples))


@dataclass(frozen=True)
class Answered:
    log: EvalLog
    content: bytes
    """The log's file."""
    paid: int
    reused: int
    failed: Failed


def ask(voice: Voice, sitting: Sitting) -> Answered:
    with Call([turn := Turn(voice, sitting)], lambda _: None) as call:
        (answered,) = call.ask([turn], at_once=1)
    return answered


class Call(ExitStack):
    """While it is open, the models of these turns are watched. `on_reply` is told their names."""

    def __init__(self, turns: list[Turn], on_reply: Callable[[str], None]) -> None:
        super().__init__()
        self.voice, self.sitting = turns[0]
        self.folder, self.numbers = self.enter_context(TemporaryDirectory()), count()
        voices = {voice.speaker.name: voice for voice, _ in turns}
        self.roles = {name: self._watch(role, True) for name, role in self.sitting.roles.items()}
        self.watches = {name: self._watch(voice, False) for name, voice in voices.items()}
        for name, watch in self.watches.items():
            watch.on_reply = partial(on_reply, name)

    def ask(self, turns: list[Turn], at_once: int) -> Iterator[Answered]:
        """Together, so that no provider waits for another. The logs are read one at a time."""
        tasks = list(map(self.task_for, turns))
        logs = self.evaluate(tasks, at_once)
        for header in logs:
            self.check(header)
        if len(logs) < len(turns):
            raise KeyboardInterrupt
        by_number = {self.number_of(header.eval): header.location for header in logs}
        del logs
        for task, turn in zip(tasks, turns, strict=True):
            yield self.answered(turn, by_number[self.number_of(task)])

    def task_for(self, turn: Turn) -> inspect_ai.Task:
        """Tasks are numbered as they are made."""
        voice, sitting = turn
        task = cut_down(sitting.task, sitting.samples)
        own_setup = task.setup if isinstance(task.setup, Sequence) else [task.setup]
        task.setup = [step for step in (*own_setup, *sitting.setup) if step] or None
        task.model, task.config = voice.model, voice.speaker.settings
        task.metadata = (task.metadata or {}) | {_NUMBER: next(self.numbers)}
        return task

    def evaluate(
        self, tasks: list[inspect_ai.Task] | inspect_ai.TaskSource, at_once: int
    ) -> list[EvalLog]:
        roles = {name: role.model for name, role in self.sitting.roles.items()}
        try:
            with redirect_stdout(sys.stderr):
                return inspect_ai.eval(
                    tasks,
                    model=self.voice.model,
                    max_tasks=at_once,
                    model_roles=roles or None,
                    log_dir=self.folder,
                    log_format="eval",
                    log_samples=True,
                    log_header_only=True,
                    # The journal keeps each reply, so the log need not be written as it grows.
                    log_realtime=False,
                    log_buffer=200,
                    # Inspect's warnings quote a server's errors, which may quote the key.
                    log_level="critical",
                    display="none",
                    score_display=False,
                    ctl_server=False,
                    fail_on_error=False,
                    **self.sitting.options,
                )
        except Exception as error:
            raise NotStarted(redact(f"Inspect cannot run the task: {cause_of(error)}")) from error

    @staticmethod
    def number_of(task: inspect_ai.Task | EvalSpec) -> int:
        return (task.metadata or {})[_NUMBER]

    def check(self, header: EvalLog) -> None:
        for watch in self.watches.values():
            if watch.mistake:
                raise watch.mistake
        if header.status in ("cancelled", "started"):
            raise KeyboardInterrupt
        if header.error:
            raise TaskFailed(header)

    def answered(self, turn: Turn, location: str) -> Answered:
        content = _without_keys(Path(location).read_bytes())
        Path(location).unlink()
        log = read_eval_log(io.BytesIO(content), format="eval")
        note_calls(log)
        own, ids = self.watches[turn.voice.speaker.name], turn.ids
        failed = [
            (role, key, id)
            for role, watch in [(None, own), *self.roles.items()]
            for key, id in watch.unanswered.items()
            if id in ids
        ]
        paid, reused = (sum(tally.pop(id, 0) for id in ids) for tally in (own.paid, own.reused))
        return Answered(log, content, paid, reused, failed)

    def _watch(self, voice: Voice, is_role: bool) -> Watch:
        watch = Watch(
            voice.journal(),
            is_role=is_role,
            alike=self.sitting.alike,
            holds_failures=self.sitting.holds_failures,
            epochs_done=self.sitting.epochs_done,
        )
        self.enter_context(watch.over(voice.model))
        return watch


def _without_keys(content: bytes) -> bytes:
    """Inspect leaves a key out of the arguments that it logs, but not out of an error's text."""
    secrets = [secret.encode() for secret in known_secrets()]
    with zipfile.ZipFile(io.BytesIO(content)) as log:
        names = log.namelist() if secrets else []
        if not any(secret in part for part in map(log.read, names) for secret in secrets):
            return content
        cleaned = io.BytesIO()
        with zipfile.ZipFile(cleaned, "w", zipfile.ZIP_DEFLATED) as clean:
            for name in dict.fromkeys(names):
                clean.writestr(name, remove_secrets(log.read(name).decode()))
    return cleaned.getvalue()
