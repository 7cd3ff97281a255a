"""Hands one of our tasks to Inspect, without its test items."""

from copy import deepcopy
from typing import TYPE_CHECKING

from evalharness.core import InputError
from evalharness.core.api import takes
from evalharness.core.commands import AuditOptions
from evalharness.core.finding import Blocked
from evalharness.data import load_dataset
from evalharness.runner.auditing import examine, task_and_ledger

if TYPE_CHECKING:
    import inspect_ai


@takes(AuditOptions, "source")
def inspect_task(options: AuditOptions) -> "inspect_ai.Task":
    """An ordinary Inspect task over the items that `run` would validate on.

    It takes what `audit` takes. The ledger notes these items as tuned on.

    >>> task = evalharness.inspect_task("arithmetic")  # for `inspect_ai.eval`
    >>> len(task.dataset) > 0
    True
    """
    from evalharness.llm.prompts import table_task
    from evalharness.llm.questions import Questions, cut_down

    task, book = task_and_ledger(options)
    split, findings = examine(task, load_dataset(task), book)
    if any(finding.blocks for finding in findings):
        raise Blocked(findings)
    if not len(split.development):
        raise InputError("Every item is a test item, so none can be handed to Inspect.")
    rows = split.validated
    if isinstance(task.data, Questions):
        samples = task.data.samples_at(split.dataset.frame.index[rows])
        handed = cut_down(task.data.task, deepcopy(samples))
    else:
        handed = table_task(split.dataset, rows)
    book.record_training("inspect", book.recognise(split.dataset), rows)
    return handed
