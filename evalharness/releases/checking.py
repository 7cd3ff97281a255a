"""From a release file to its jobs. Every mistake is named at once, and nothing is spent."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from evalharness.core import InputError, listed
from evalharness.core.observer import Observer
from evalharness.core.reason import Reason
from evalharness.releases.file import ReleaseFile
from evalharness.releases.history import inherited, previous_release
from evalharness.releases.inputs import rival_helpers
from evalharness.releases.jobs import Job, Workplace
from evalharness.releases.judging import several_models
from evalharness.releases.record import Release, stored_releases
from evalharness.releases.verdict import ReleaseVerdict

_MOST_MISTAKES = 8
_SCRIPTED = ("scripted/", "mockllm/")


@dataclass
class _TaskObserver(Observer):
    """Says which task is speaking."""

    name: str
    observer: Observer

    def announce(self, message: str) -> None:
        self.observer.announce(f"{self.name}: {message}")

    def advance(self, step: str, done: int, total: int) -> None:
        self.observer.advance(f"{self.name}: {step}", done, total)


@dataclass
class CheckedFile:
    path: Path
    text: str
    file: ReleaseFile
    previous: Release | None
    attempts: list[Release]
    """Earlier releases of this name, newest first."""
    jobs: list[Job]

    @property
    def candidate(self) -> str | None:
        return str(self.file.policy.get("candidate", "")) or None

    @property
    def baseline(self) -> str | None:
        if last := self.previous:
            is_told_apart = last.candidate not in (None, self.candidate)
            return last.candidate if is_told_apart else f'the model of "{last.name}"'
        return str(self.file.policy.get("baseline", "")) or None

    def notes(self) -> Iterator[Reason]:
        """What a reader of the verdict might otherwise take for granted."""
        if self.previous:
            last = ReleaseVerdict.stored_in(self.previous.path)
            word = last.verdict if last else "absent"
            yield Reason.of("after_release", release=self.previous.id, verdict=word)
        tasks = [job.task for job in self.jobs]
        others = [
            f"{task.name} tests {task.policy.candidate or 'the model that it selects'}"
            for task in tasks
            if self.candidate and task.policy.candidate != self.candidate
        ]
        if others:
            yield Reason.of("other_candidates", model=self.candidate, tasks=listed(others))
        own = [one.name for one in self.file.tables if "rules" in one.policy]
        if own and "rules" in self.file.policy:
            yield Reason.of("own_rules", tasks=listed(own))
        if made := [task.name for task in tasks if task.command in ("score", "study")]:
            yield Reason.of("made_elsewhere", tasks=listed(made))
        names = {name for task in tasks for name in (task.policy.candidate, task.policy.baseline)}
        if scripted := sorted(name for name in names if name and name.startswith(_SCRIPTED)):
            yield Reason.of("scripted", models=listed(scripted))


def check(path: Path, text: str, workplace: Workplace) -> CheckedFile:
    file = ReleaseFile.parse(text)
    previous = previous_release(file, workplace.logs)
    attempts = [one for one in stored_releases(workplace.logs) if one.name == file.name]
    jobs, mistakes = [], defaultdict(list)
    for done, table in enumerate(tables := file.tables):
        workplace.observer.advance("Checking tasks", done, len(tables))
        own = replace(workplace, observer=_TaskObserver(table.name, workplace.observer))
        try:
            keys, options = inherited(file, table, previous)
            jobs.append(Job.checked(table.step(file.policy | keys, options), own, attempts))
        except InputError as error:
            mistakes[str(error)].append(table.name)
    workplace.observer.advance("Checking tasks", len(tables), len(tables))
    found = CheckedFile(path, text, file, previous, attempts, jobs)
    told = [f"Task {listed(names, 4)}: {mistake}" for mistake, names in mistakes.items()]
    told += _shared_tests(jobs)
    told += rival_helpers([job.task for job in jobs])
    told += (one.sentence() for one in several_models([job.task for job in jobs], found.candidate))
    if told:
        rest = [f"There are {len(told) - _MOST_MISTAKES} more."] * (len(told) > _MOST_MISTAKES)
        raise InputError("\n".join(["No task was run.", *told[:_MOST_MISTAKES], *rest]))
    return found


def _shared_tests(jobs: list[Job]) -> Iterator[str]:
    sharing = defaultdict(list)
    for job in jobs:
        if job.task.command == "run" and job.has_seal:
            sharing[job.draft.data.fingerprint].append(job.task)
    for tasks in sharing.values():
        if len(tasks) > min(task.policy.max_test_looks for task in tasks):
            yield (
                f"Tasks {listed(task.name for task in tasks)} would each look at the same items. "
                f"Put their rules in one task, or set max_test_looks = {len(tasks)}."
            )
