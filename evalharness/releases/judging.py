"""`gate`, of a release: each task is judged as its run would be, and the gravest verdict stands."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError, listed
from evalharness.core.commands import CheckOptions
from evalharness.core.errors import counted
from evalharness.core.reason import Reason
from evalharness.decide.gating import keep_verdict, verdict_on
from evalharness.decide.named_code import load_scorers
from evalharness.decide.verdict import Word
from evalharness.decide.verification.integrity import inspect_run
from evalharness.releases.listing import overruled
from evalharness.releases.record import Release, TaskRecord
from evalharness.releases.verdict import ReleaseVerdict, TaskVerdict, gravest
from evalharness.store import read_run
from evalharness.store.ledger import ledger_of


def gate_release(
    release: Release, options_for: Callable[[TaskRecord], CheckOptions]
) -> ReleaseVerdict:
    """Every task is judged last of all, so that each knows of the others' looks."""
    tasks = [judge_task(release, one, options_for(one), keep=True) for one in release.tasks]
    verdict = conclude(release, tasks, overruled(release))
    keep_verdict(verdict, release.path)
    return verdict


def judge_task(
    release: Release, task: TaskRecord, options: CheckOptions, keep: bool
) -> TaskVerdict:
    if absence := without_results(release, task):
        return absence
    if fault := release.mismatch(task):
        return _unjudged(task, Reason.of("unverifiable", words=fault))
    load_scorers(options.scorers)
    folder = release.folder_of(task)
    found = inspect_run(folder.resolve(), folder.parent, ledger_named(folder, options))
    try:
        policy = f"{release.file}, {task.name}", task.policy_text
        verdict = verdict_on(found, policy, options, may_add=True)
    except InputError as error:
        return _unjudged(task, Reason.of("unverifiable", words=str(error)))
    # A stored run has a life of its own, and perhaps a signed verdict.
    if keep and task.command != "stored":
        keep_verdict(verdict, found.folder)
    return TaskVerdict(name=task.name, **dict(verdict))


def without_results(release: Release, task: TaskRecord) -> TaskVerdict | None:
    """The verdict on a task that was not carried out, which is never a pass."""
    if task.state == "done":
        return None
    if task.state == "failed":
        return _unjudged(task, Reason.of("task_failed", words=task.error or ""))
    why = Reason.of("task_not_run" if release.objections else f"task_{task.state}")
    return _unjudged(task, why, "inconclusive" if task.state == "skipped" else "invalid")


def ledger_named(folder: Path, options: CheckOptions) -> Path | str | None:
    """The user's, unless this run was recorded in another, as a stored one may have been."""
    with suppress(InputError):
        if options.ledger and ledger_of(read_run(folder), options.ledger):
            return options.ledger
    return None


def conclude(release: Release, tasks: list[TaskVerdict], later: list[Reason]) -> ReleaseVerdict:
    """`later` are objections that it takes the rest of the log folder to see."""
    objections = [*release.objections, *later, *several_models(release.tasks, release.candidate)]
    if not release.is_unaltered:
        objections.append(Reason.of("unverifiable", words="The record does not match its digest."))
    return ReleaseVerdict(
        release=release.id,
        name=release.name,
        verdict="invalid" if objections else gravest(task.verdict for task in tasks),
        candidate=release.candidate,
        baseline=release.baseline,
        objections=objections,
        grounds=[*_error_rates(tasks), *_ledgers(tasks), *release.notes, *_ways_on(tasks)],
        tasks=tasks,
        digest=release.digest,
    )


def several_models(tasks: list[TaskRecord], candidate: str | None) -> Iterator[Reason]:
    """The release's candidate is one model, whichever task tests it."""
    tested = defaultdict(list)
    for task in tasks:
        if task.ship and candidate and task.policy.candidate == candidate:
            tested[task.ship].append(task.name)
    if len(tested) > 1:
        names = listed(names[0] for names in tested.values())
        yield Reason.of("several_models", model=candidate, tasks=names)


def _error_rates(tasks: list[TaskVerdict]) -> Iterator[Reason]:
    if alphas := [task.alpha for task in tasks for _ in task.rules]:
        yield Reason.of(
            "error_rates",
            checks=counted(len(alphas), "check"),
            passes=50 * max(alphas),
            fails=min(50 * sum(alphas), 100),
        )


def _ways_on(tasks: list[TaskVerdict]) -> Iterator[Reason]:
    """A task is extended through the file, so the command that its run advises is not the way."""
    for task in tasks if gravest(one.verdict for one in tasks) == "inconclusive" else ():
        for one in task.grounds:
            if one.code in ("extend", "extend_beyond", "extend_unknown"):
                code = "extend_task" if "needed" in one.facts else "extend_task_unknown"
                yield Reason.of(code, task=task.name, **one.facts)
            elif one.code == "rough_count":
                yield one


def _ledgers(tasks: list[TaskVerdict]) -> Iterator[Reason]:
    for id, created in {x.ledger.id: x.ledger.created for x in tasks if x.ledger}.items():
        yield Reason.of("ledger", ledger=id, since=f"{created:%Y-%m-%d %H:%M}")


def _unjudged(task: TaskRecord, why: Reason, verdict: Word = "invalid") -> TaskVerdict:
    policy = task.policy
    return TaskVerdict(
        name=task.name,
        verdict=verdict,
        objections=[why],
        run=task.run if task.state == "done" else None,
        candidate=policy.candidate,
        baseline=policy.baseline,
    )
