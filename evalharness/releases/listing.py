"""Releases as they are stored, for commands that must start quickly."""

from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.reason import Reason
from evalharness.releases.record import Release, TaskRecord, read_release, stored_releases
from evalharness.releases.verdict import ReleaseVerdict
from evalharness.store import read_run
from evalharness.store.logs import RunList, runs_in
from evalharness.store.reviewed import ON_A_JUDGES_WORD, labels_elsewhere

OVERRULED = "overruled"


def with_verdicts(log_dir: Path | str | None) -> list[tuple[Release, ReleaseVerdict | None]]:
    """Newest first. A damaged verdict counts as none."""
    found = []
    for release in stored_releases(log_dir):
        verdict = None
        with suppress(InputError):
            verdict = ReleaseVerdict.stored_in(release.path)
        found.append((release, verdict))
    return found


def staleness(release: Release, verdict: ReleaseVerdict, runs: RunList | None = None) -> str | None:
    """Why a stored verdict no longer holds, as far as the records in its log folder tell.

    `runs` is the list of those, if the caller has it.
    """
    if verdict.digest != release.digest or not release.is_unaltered:
        return "The release's record has changed since. Gate it again."
    if verdict.verdict == "invalid":
        return None
    if later := overruled(release):
        return later[0].sentence()
    done = [task for task in release.tasks if task.state == "done"]
    for fault in filter(None, map(release.mismatch, done)):
        return fault
    for task, judged in zip(release.tasks, verdict.tasks, strict=False):
        if any(one.code in ON_A_JUDGES_WORD for one in judged.grounds):
            run = read_run(release.folder_of(task))
            if why := labels_elsewhere(run, judged.candidate or ""):
                return why.sentence()
    allowed = {one: task.policy.max_test_looks for task in done for one in task.evidence[:1]}
    for brief in (runs or runs_in(release.path.parent)).runs:
        if brief.test_looks > allowed.get(brief.fingerprint, brief.test_looks):
            return f"Run {brief.id} has looked at its test items once too often. Gate it again."
    return None


def overruled(release: Release) -> list[Reason]:
    """Tasks may be added and not taken away, so their failure undoes the pass without them."""
    slug = release.id.split("-", 3)[-1]
    for folder in sorted(release.path.parent.glob(f"*-{slug}")):
        with suppress(InputError):
            verdict = folder.name > release.id and ReleaseVerdict.stored_in(folder)
            if verdict and verdict.verdict == "fail" and not _has_failed(release):
                later = read_release(folder).tasks
                if {*map(_results, release.tasks)} <= {*map(_results, later)}:
                    return [Reason.of(OVERRULED, release=folder.name)]
    return []


def _has_failed(release: Release) -> bool:
    verdict = ReleaseVerdict.stored_in(release.path)
    return bool(verdict and verdict.verdict == "fail")


def _results(task: TaskRecord) -> tuple[str | None, ...]:
    """Files of results are scored afresh when a rule is added, so their digests stand for it."""
    return (task.policy.candidate, *task.evidence[1:]) if task.evidence[1:] else (task.run,)
