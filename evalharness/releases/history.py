"""What earlier releases mean for this one: its baseline, and the demands that it may not drop."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalharness.core import InputError, listed, unknown
from evalharness.core.policy import Policy
from evalharness.core.reason import Reason
from evalharness.releases.file import ReleaseFile, TaskTable, is_language_model
from evalharness.releases.jobs import DELIVERY
from evalharness.releases.record import (
    Release,
    TaskRecord,
    find_release,
    read_release,
    stored_releases,
)
from evalharness.releases.verdict import ReleaseVerdict
from evalharness.store import read_run

_MAY_CHANGE = {"allow", "extend", "fitted", "fresh_test", "grid", "learners", "prices", *DELIVERY}
"""Options that leave a task's question as it was. The ledger counts whatever look they take."""


def previous_release(file: ReleaseFile, logs: Path) -> Release | None:
    if file.previous is None:
        return None
    if file.previous in ("latest", file.name):
        raise InputError("previous would come to mean this release. Give an earlier one's name.")
    known = [one for one in stored_releases(logs) if not one.objections]
    found = next((one for one in known if one.name == file.previous), None)
    if found and getattr(ReleaseVerdict.stored_in(found.path), "verdict", None) != "pass":
        raise InputError(
            f"{found.name} did not pass, so its candidate is no baseline. Name the release whose "
            f'model is in use. If this one shipped all the same, write previous = "{found.id}".'
        )
    if found is None and (folder := find_release(file.previous, logs)):
        found = read_release(folder.resolve())
    if found is None:
        raise unknown("release", file.previous, [one.name for one in known])
    if not (found.is_finished and found.is_unaltered):
        raise InputError(f"Release {found.id} is unfinished or edited, so it gives no baseline.")
    return found


def inherited(
    file: ReleaseFile, table: TaskTable, previous: Release | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The policy's keys and the options that make the last candidate this task's baseline."""
    if previous is None or "baseline" in table.policy:
        return {}, {}
    old = next((task for task in previous.tasks if task.name == table.name), None)
    if old is None:
        return {"baseline": previous.candidate or ""}, {}
    if fault := previous.mismatch(old):
        raise InputError(f"The previous release cannot give its baseline. {fault}")
    run = read_run(previous.folder_of(old))
    model = run.model(old.policy.candidate or run.selected or "")
    named = old.place or run.id
    if table.run and model.kind in ("learner", "fitted"):
        return {"baseline": "previous"}, {"previous": named}
    # Whatever is served under the candidate's name today must answer for itself.
    is_new = (file.policy | table.policy).get("candidate") not in [one.name for one in run.models]
    can_reuse = table.run and is_new and is_language_model(model.name)
    return {"baseline": model.name}, {"reuse": named} if can_reuse else {}


def shares_evidence(release: Release, earlier: Release) -> bool:
    """Whether both test one candidate on the same data, or are one release by name."""
    is_one_model = release.candidate == earlier.candidate and is_language_model(
        release.candidate or ""
    )
    return (is_one_model and release.name == earlier.name) or bool(
        _subjects(release) & _subjects(earlier)
    )


def _subjects(release: Release) -> set[tuple[str, str | None]]:
    return {(one, task.policy.candidate) for task in release.tasks for one in task.evidence}


def departures(release: Release, earlier: list[Release]) -> Iterator[Reason]:
    """Once a candidate has been tested, demands on it may be added, and none taken away."""
    for old in (old for old in earlier if shares_evidence(release, old)):
        if changes := list(_changes(old, release)):
            yield Reason.of("changed_release", release=old.id, changes=listed(changes, 4))
            return


def mentions(release: Release, earlier: list[Release]) -> Iterator[Reason]:
    """Other releases that a reader should know of, though they do not bind this one."""
    data = {one for task in release.tasks for one in task.evidence}
    related = [
        old
        for old in earlier
        if old.name == release.name or any(data & {*task.evidence} for task in old.tasks)
    ]
    others = (old for old in related if old.id != release.previous)
    if tried := [old.id for old in others if _runs(old) - _runs(release)]:
        yield Reason.of("tried_before", releases=listed(reversed(tried), 3))
    for old in [*related, *(one for one in earlier if one.id == release.previous)][-1:]:
        if changes := list(_changes(old, release, is_same_candidate=False)):
            yield Reason.of("other_demands", release=old.id, changes=listed(changes, 4))


def _runs(release: Release) -> set[str | None]:
    return {task.run for task in release.tasks if task.state == "done"}


def _changes(old: Release, new: Release, is_same_candidate: bool = True) -> Iterator[str]:
    tasks = {task.name: task for task in new.tasks}
    for then in old.tasks:
        now = tasks.get(then.name)
        if now is None:
            yield f"the task {then.name} is gone"
        elif not all(rule in now.policy.rules for rule in then.policy.rules):
            yield f"a rule of {then.name} is changed or gone"
        elif not is_same_candidate:
            continue
        elif keys := _other_terms(then.policy, now.policy):
            yield f"{then.name} has another {keys[0]}"
        elif then.state == "done" and _question(then) != _question(now):
            yield f"{then.name} has another source or options"


def _other_terms(then: Policy, now: Policy) -> list[str]:
    """Vouching is listed in the verdict, and a larger budget of looks only widens intervals."""
    free = {"rules", "allow", "allow_unverified", "allow_simulated"}
    free |= {"max_test_looks"} if now.max_test_looks > then.max_test_looks else set()
    return [key for key, value in then if key not in free and getattr(now, key) != value]


def _question(task: TaskRecord) -> list[Any]:
    options = {key: value for key, value in task.options.items() if key not in _MAY_CHANGE}
    return [task.command, task.sources, options]
