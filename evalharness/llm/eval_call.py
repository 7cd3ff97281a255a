"""One call of Inspect: models answer some samples, and each leaves a log with no key in it."""

import io
import sys
import zipfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack, redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalLog, read_eval_log
from inspect_ai.model import Model
from inspect_ai.solver import Solver

from evalharness.core import InputError
from evalharness.core.secrets import known_secrets, redact, remove_secrets
from evalharness.llm.models import Speaker, cause_of
from evalharness.llm.provider_guard import Watch
from evalharness.llm.questions import cut_down
from evalharness.llm.replies import Journal
from evalharness.llm.spending import note_calls

UNREAD = {"events", "messages", "attachments", "store", "timelines", "events_data"}
"""The bulk of a sample, which no grade depends on."""


class NotStarted(InputError):
    """Inspect refused the task as it was set up."""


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


@dataclass(frozen=True)
class Answered:
    log: EvalLog
    content: bytes
    """The log's file."""
    reused: int
    failed: set[str]
    """The keys of requests that got no reply."""
    failed_roles: dict[str, set[str]]


def ask(voice: Voice, sitting: Sitting, progress: Callable[[int], None]) -> Answered:
    return ask_together([voice], sitting, [progress])[0]


def ask_together(
    voices: list[Voice], sitting: Sitting, progress: list[Callable[[int], None]]
) -> list[Answered]:
    """All at once, so that no provider waits for another. They must share their settings."""
    watches = [_watch(voice, sitting, told) for voice, told in zip(voices, progress, strict=True)]
    roles = {name: _watch(role, sitting) for name, role in sitting.roles.items()}
    every = list(zip([*voices, *sitting.roles.values()], [*watches, *roles.values()], strict=True))
    with TemporaryDirectory() as folder, ExitStack() as watching:
        for voice, watch in every:
            watching.enter_context(watch.over(voice.model))
        try:
            logs = _evaluate(voices, sitting, folder)
        except Exception as error:
            raise NotStarted(redact(f"Inspect cannot run the task: {cause_of(error)}")) from error
        for watch in watches:
            if watch.mistake:
                raise watch.mistake
        if len(logs) < len(voices) or any(log.status in ("cancelled", "started") for log in logs):
            raise KeyboardInterrupt
        for log in logs:
            if log.error:
                raise InputError(redact(f"The task failed in Inspect: {log.error.message}"))
        read = {log.eval.model: _read(log.location) for log in logs}
    failed_roles, answered = {name: watch.unanswered for name, watch in roles.items()}, []
    for voice, watch in zip(voices, watches, strict=True):
        log, content = read[str(voice.model)]
        answered.append(Answered(log, content, watch.reused, watch.unanswered, failed_roles))
    return answered


def _read(location: str) -> tuple[EvalLog, bytes]:
    content = _without_keys(Path(location).read_bytes())
    log = read_eval_log(io.BytesIO(content), format="eval", exclude_fields=UNREAD)
    note_calls(log.model_copy(update={"location": location}))
    return log, content


def _watch(voice: Voice, sitting: Sitting, progress: Callable[[int], None] | None = None) -> Watch:
    """Only a model under test has `progress`."""
    watch = Watch(
        voice.journal(),
        is_role=progress is None,
        alike=sitting.alike,
        holds_failures=sitting.holds_failures,
        epochs_done=sitting.epochs_done,
    )
    each = (sitting.task.epochs or 1) if len(sitting.task.dataset) > 1 else 1
    most = len(sitting.samples)
    if progress:
        watch.on_reply = lambda: progress(min((watch.replies + watch.reused) // each, most))
    return watch


def _evaluate(voices: list[Voice], sitting: Sitting, folder: str) -> list[EvalLog]:
    task = cut_down(sitting.task, sitting.samples)
    own_setup = task.setup if isinstance(task.setup, Sequence) else [task.setup]
    task.setup = [step for step in (*own_setup, *sitting.setup) if step] or None
    settings = voices[0].speaker.settings
    with redirect_stdout(sys.stderr):
        return inspect_ai.eval(
            task,
            model=[voice.model for voice in voices],
            max_tasks=len(voices),
            model_roles={name: role.model for name, role in sitting.roles.items()} or None,
            log_dir=folder,
            log_format="eval",
            log_samples=True,
            log_header_only=True,
            # The journal already keeps each reply, so the log need not be written as it grows.
            log_realtime=False,
            log_buffer=1000,
            # Inspect's warnings quote a server's errors, which may quote the key.
            log_level="critical",
            display="none",
            score_display=False,
            ctl_server=False,
            fail_on_error=False,
            **sitting.options,
            **{name: value for name, value in settings if value is not None},
        )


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
