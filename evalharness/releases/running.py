"""`release`: check a file of tasks, lock it, run them, and give one verdict."""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import chdir, closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from evalharness.core import InputError, describe, listed
from evalharness.core.api import takes
from evalharness.core.digests import digest_of
from evalharness.core.observer import Observer
from evalharness.core.policy import VERDICT_FILE, policy_text
from evalharness.core.reason import Reason
from evalharness.core.secrets import redact
from evalharness.releases.checking import CheckedFile, check
from evalharness.releases.history import departures, mentions
from evalharness.releases.jobs import Job, Workplace, essence
from evalharness.releases.judging import gate_release, judge_task
from evalharness.releases.options import ReleaseOptions
from evalharness.releases.record import Release
from evalharness.releases.side_by_side import CAN_FORK, Work, side_by_side
from evalharness.releases.verdict import ReleaseVerdict
from evalharness.store import log_folder, new_run_folder
from evalharness.store.attempts import Releasing, mark_attempt, releasing
from evalharness.store.caches import trim_caches
from evalharness.store.ledger import Ledger, ledger_for
from evalharness.store.logs import ATTEMPT, newest_work

EXAMPLE = Path(__file__).with_name("example") / "release.toml"


@takes(ReleaseOptions, "file")
def release(options: ReleaseOptions) -> Any:
    r"""Run every task of a release file, and return the one verdict, or with `plan` the plan.

    The same call resumes a release that was cut short, and repeats no finished task.

    >>> tasks = '[[tasks]]\nname = "wine"\nrun = "wine"\noptions.learners = ["logistic"]\n'
    >>> rules = 'rules = [{ metric = "accuracy", at_least = 0.7 }]'
    >>> _ = Path("release.toml").write_text(f'name = "v2"\ncandidate = "logistic"\n{tasks}{rules}')
    >>> evalharness.release("release.toml").verdict
    'pass'
    """
    if not options.plan:
        mark_attempt(options.log_dir)
    path = Path(options.file)
    path = EXAMPLE if str(path) == "example" and not path.is_file() else path.resolve()
    text, logs = policy_text(path), log_folder(options.log_dir).resolve()
    ledger = Ledger(ledger_for(options.ledger, logs).path.resolve())
    started_in = Path.cwd()
    with _alone(logs, path), chdir(path.parent):
        checked = check(path, text, Workplace(logs, ledger.path, options.observer))
        if options.plan:
            from evalharness.releases.planning import plan

            return plan(checked, options.observer)
        record = _locked(checked, logs, ledger)
        work = _Work(record, checked.jobs, ledger, options.observer, options.fail_fast)
        token = releasing.set(Releasing(started_in, work.runs))
        try:
            verdict = work.finish()
        finally:
            releasing.reset(token)
    if record.is_finished:  # or it may yet need the replies of the release before
        trim_caches(logs)
    return verdict


@contextmanager
def _alone(logs: Path, path: Path) -> Iterator[None]:
    """Two at once would both ask, and both look."""
    try:
        lock = FileLock(logs / ".cache" / f"{digest_of(str(path))[:16]}.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{path.name} is being run just now. Wait for it to finish.") from None
    with lock:
        yield


def _locked(checked: CheckedFile, logs: Path, ledger: Ledger) -> Release:
    """The record, on disk before any work. It is the last one, if this only carries that on."""
    tasks = [job.task for job in checked.jobs]
    policy = digest_of([checked.file.name, *map(essence, tasks)])
    same = next((one for one in checked.attempts if one.policy == policy), None)
    if same and same.is_unaltered and same.path == newest_work(logs) and _goes_on(same, checked):
        record = same.model_copy(update={"tasks": tasks})
    else:
        folder, created = new_run_folder(logs, checked.file.name)
        record = Release(
            id=folder.name,
            path=folder,
            name=checked.file.name,
            created=created,
            candidate=checked.candidate,
            baseline=checked.baseline,
            previous=checked.previous and checked.previous.id,
            file=checked.path.name,
            text=checked.text,
            policy=policy,
            locked=same.locked if same else created,
            tasks=tasks,
        )
    earlier = [
        one for one in map(Release.model_validate_json, ledger.releases()) if one.id != record.id
    ]
    record.objections = list(departures(record, earlier))
    for job in checked.jobs:
        if job.is_open and not record.objections:
            job.open()
    record.notes = [
        Reason.of("release_lock", time=f"{record.locked:%Y-%m-%d %H:%M}"),
        *_opened_first(checked.jobs, record.locked),
        *checked.notes(),
        *mentions(record, earlier),
    ]
    record.save()
    if not record.is_finished:
        (record.path / VERDICT_FILE).unlink(missing_ok=True)
    (logs / ATTEMPT).unlink(missing_ok=True)
    return record


def _goes_on(old: Release, checked: CheckedFile) -> bool:
    """Whether every result that it holds still stands."""
    pairs = zip(old.tasks, checked.jobs, strict=True)
    return all(then.digest == job.digest for then, job in pairs if then.state == "done")


def _opened_first(jobs: list[Job], locked: datetime) -> Iterator[Reason]:
    def opened(job: Job) -> datetime:
        return job.draft.openings[0].time if job.draft.openings else job.draft.created

    if early := [job.task.name for job in jobs if job.is_open and opened(job) < locked]:
        yield Reason.of("opened_first", tasks=listed(early, 50))


@dataclass
class _Work:
    record: Release
    jobs: list[Job]
    ledger: Ledger
    observer: Observer
    fail_fast: bool

    def finish(self) -> ReleaseVerdict:
        if done := [job.task.name for job in self.jobs if job.task.state == "done"]:
            self.observer.announce(f"Already done, and not run again: {listed(done)}.")
        if not self.record.objections and self._prepare():
            self._test()
        inputs = {job.task.name: job.inputs() for job in self.jobs}
        return gate_release(self.record, lambda task: inputs[task.name])

    def runs(self) -> list[str]:
        return [job.task.run for job in self.jobs if job.task.run]

    def _prepare(self) -> bool:
        """Tune and validate. No test is opened unless every task gets this far."""
        due = [job for job in self.jobs if job.has_seal and job.run is None]
        with closing(self._each("Preparing", due, self._start)) as ended:
            return all(job.task.state != "failed" for job in ended)

    def _test(self) -> None:
        self._remember()
        due = [job for job in self.jobs if job.task.state != "done"]
        if not any(self._stops(job) for job in self.jobs if job not in due):
            for job in self._each("Testing", due, self._open):
                self._remember()
                if self._stops(job):
                    break
        for job in due:
            if job.task.state == "waiting":
                job.task.state = "skipped"
        self.record.save()

    def _stops(self, job: Job) -> bool:
        if not self.fail_fast:
            return False
        return judge_task(self.record, job.task, job.inputs(), keep=False).verdict == "fail"

    def _start(self, job: Job, save: Callable[[], None]) -> None:
        stem = re.sub(r"\W+", "-", job.task.name)[:40]
        policy = self.record.path / "policies" / f"{self.jobs.index(job) + 1}-{stem}.toml"
        job.start(policy, save)

    def _open(self, job: Job, save: Callable[[], None]) -> None:
        if job.run is None:
            self._start(job, save)
        job.open()

    def _remember(self) -> None:
        self.ledger.keep_release(self.record.id, self.record.model_dump_json())

    def _each(self, step: str, jobs: list[Job], work: Work) -> Generator[Job, None, None]:
        """Yields each job as it ends. To fail fast they go in order, which spends the least."""
        tried, save = partial(_tried, work), self.record.save
        shared = [job for job in jobs if job.only_waits and CAN_FORK and not self.fail_fast]
        shared *= len(shared) > 1
        alone = (tried(job, save) for job in jobs if job not in shared)
        self.observer.advance(f"{step} tasks", 0, len(jobs))
        with closing(side_by_side(shared, tried, save)) as together:
            for done, job in enumerate(chain(alone, together), 1):
                self.observer.advance(f"{step} tasks", done, len(jobs))
                yield job


def _tried(work: Work, job: Job, save: Callable[[], None]) -> Job:
    """One task's failure is recorded, and loses none of the others' results."""
    try:
        work(job, save)
    except Exception as error:
        job.task.state, job.task.error = "failed", redact(describe(error))
    save()
    return job
