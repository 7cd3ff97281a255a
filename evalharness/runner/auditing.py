"""From a task to its split and findings: all of a run that comes before any fit."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from evalharness.audits import audit_split
from evalharness.core import Finding, InputError, Problem, Result
from evalharness.core.api import takes
from evalharness.core.commands import AuditOptions
from evalharness.core.errors import counted
from evalharness.core.finding import OF_ANSWERS, gravest_first, vouched
from evalharness.core.run import DataSummary, Run
from evalharness.core.settings import SplitRule
from evalharness.core.task import Task
from evalharness.data import Dataset, Split, load_dataset, make_split
from evalharness.data.readers import find_columns
from evalharness.data.split import TOO_FEW_TO_SPLIT
from evalharness.data.withheld import with_previous_rows, withheld_rows
from evalharness.runner.tasks import load_task
from evalharness.store import log_folder, read_run
from evalharness.store.history import TRAINED_SHARE, History
from evalharness.store.ledger import Ledger, ledger_for
from evalharness.store.logs import run_folders
from evalharness.store.signature import opening_signature


class Audit(Result):
    data: DataSummary
    problem: Problem
    splits: dict[str, int]
    findings: list[Finding]

    def rows(self) -> list[dict[str, Any]]:
        return [finding.model_dump() for finding in self.findings]


@takes(AuditOptions, "source")
def audit(options: AuditOptions) -> Audit:
    """What `run` would find in the data. Nothing is trained, opened or stored.

    >>> [finding.kind for finding in evalharness.audit("wine").findings]
    ['small_test']
    """
    task, ledger = task_and_ledger(options)
    dataset = load_dataset(task)
    split, findings = examine(task, dataset, ledger)
    return Audit(
        data=dataset.summary(), problem=dataset.problem, splits=split.counts(), findings=findings
    )


def task_and_ledger(options: AuditOptions) -> tuple[Task, Ledger]:
    task, _ = load_task(options.source, options.arguments, options.given(Task, SplitRule))
    return task, ledger_for(options.ledger, log_folder(options.log_dir))


def examine(task: Task, dataset: Dataset, ledger: Ledger) -> tuple[Split, list[Finding]]:
    keying, first_keys, history = ledger.preview(dataset)
    if keying:
        dataset = dataset.keyed_as(keying)
    dataset = dataset.dealt_by(first_keys)
    withheld, left_out = withheld_rows(task, dataset)
    if task.previous:
        trained = ledger.trained_by(task.previous, dataset)
        withheld, told = with_previous_rows(dataset, trained, withheld)
        left_out.append(told)
    split = _split(task, dataset, history, withheld)
    findings, split = audit_split(split, task), split.limited()
    findings += left_out + _test_reuse(history.take(split.sealed))
    found = (one.vouch for one in findings if one.vouch)
    names = dict.fromkeys([*dataset.frame, *found, *OF_ANSWERS, *task.fitted])
    return split, gravest_first(vouched(findings, find_columns(task.allow, list(names))))


def _split(task: Task, dataset: Dataset, history: History, withheld: np.ndarray | None) -> Split:
    if task.previous and dataset.parts is None:
        # Or the new rows would be trained on, and the test would be a second look at old ones.
        fresh = task.split.model_copy(update={"fresh_test": True})
        if task.split.fresh_test or (~history.used).sum() >= TOO_FEW_TO_SPLIT:
            return make_split(dataset, fresh, history.used, withheld)
        # Once that test is opened, a repeat takes the same rows, so that it can be a replay.
        if (~history.trained).sum() >= TOO_FEW_TO_SPLIT:
            return replace(make_split(dataset, fresh, history.trained, withheld), rule=task.split)
    return make_split(dataset, task.split, history.used, withheld)


def _test_reuse(history: History) -> list[Finding]:
    opened, trained, rows = (history.opened > 0).sum(), history.trained.sum(), len(history.opened)
    if not history.used.any():
        return []
    uses = [f"opened {opened:,}"] * bool(opened) + [f"trained on {trained:,}"] * bool(trained)
    looks = history.looks()
    effect = (
        f"That counts as {counted(looks, 'look')} so far; only an exact replay adds none."
        if looks
        else f"That is within {TRAINED_SHARE:.0%}, so it does not count as a look."
    )
    return [
        Finding(
            kind="test_reuse",
            severity="warning" if looks else "info",
            message=f"Earlier runs {' and '.join(uses)} of these {rows:,} test items. {effect}",
            evidence={"opened": opened, "trained": trained, "looks": looks},
            fix="--fresh-test",
        )
    ]


def discount_own_look(run: Run, split: Split, ledger: Ledger) -> None:
    """A test that was cut short is no earlier look to the run that repeats it unchanged."""
    reuse = next((one for one in run.findings if one.evidence.get("looks")), None)
    if reuse is None:
        return
    training = split.dataset.items[split.development]
    ours, began, finished = opening_signature(run, [], training), ledger.openers(), []
    for folder in run_folders(run.path.parent):
        with suppress(InputError):
            other = read_run(folder)
            if other.id in began and opening_signature(other, [], training) == ours:
                finished.append(bool(other.openings))
    if finished and not any(finished):
        reuse.evidence["looks"] -= 1
        if not reuse.evidence["looks"]:
            run.findings.remove(reuse)
