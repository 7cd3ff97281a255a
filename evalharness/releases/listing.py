"""Releases as they are stored, for commands that must start quickly."""

from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError
from evalharness.releases.record import Release, stored_releases
from evalharness.releases.verdict import ReleaseVerdict, stored_verdict
from evalharness.store import read_run
from evalharness.store.logs import run_folders
from evalharness.store.reviewed import labels_elsewhere

_ON_A_JUDGE_S_WORD = ("unchecked_judge", "perhaps_judged")


def with_verdicts(log_dir: Path | str | None) -> list[tuple[Release, ReleaseVerdict | None]]:
    """Newest first. A damaged verdict counts as none."""
    found = []
    for release in stored_releases(log_dir):
        verdict = None
        with suppress(InputError):
            verdict = stored_verdict(release)
        found.append((release, verdict))
    return found


def staleness(release: Release, verdict: ReleaseVerdict) -> str | None:
    """Why a stored verdict no longer holds, as far as the records in its log folder tell."""
    if verdict.digest != release.digest or not release.is_unaltered:
        return "The release's record has changed since. Gate it again."
    if verdict.verdict == "invalid":
        return None
    done = [task for task in release.tasks if task.state == "done"]
    for fault in filter(None, map(release.mismatch, done)):
        return fault
    for task, judged in zip(release.tasks, verdict.tasks, strict=False):
        if any(one.code in _ON_A_JUDGE_S_WORD for one in judged.grounds):
            run = read_run(release.folder_of(task))
            if why := labels_elsewhere(run, judged.candidate or ""):
                return why.sentence()
    allowed = {one: task.policy.max_test_looks for task in done for one in task.evidence[:1]}
    for folder in run_folders(release.path.parent):
        with suppress(InputError):
            run = read_run(folder)
            if run.test_looks > allowed.get(run.data.fingerprint, run.test_looks):
                return f"Run {run.id} has looked at its test items once too often. Gate it again."
    return None
