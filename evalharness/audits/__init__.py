"""Looks for what would make a result wrong, without breaking the seal."""

from evalharness.audits.clumps import clumps
from evalharness.audits.holdout import shift, small_test, unseen_categories
from evalharness.audits.leaks import target_leaks
from evalharness.audits.open_rows import OpenRows
from evalharness.audits.ordering import time_order
from evalharness.audits.quotes import without_test_values
from evalharness.audits.subjects import group_structure
from evalharness.core import Finding
from evalharness.core.settings import Settings
from evalharness.data import Split
from evalharness.data.split_notes import split_findings


def audit_split(split: Split, settings: Settings) -> list[Finding]:
    findings = [without_test_values(note, split) for note in split.dataset.notes]
    findings += split_findings(split)
    if split.dataset.problem.type.is_supervised:
        # Checks that relate the target to features are given the rows outside the test set alone.
        rows, *others = split.dataset.problem.type.audited(OpenRows.of(split, settings), split)
        findings += [leak for one in others for leak in target_leaks(one, [])]
        subjects = list(group_structure(rows))
        leaks = target_leaks(rows, [name for one in subjects for name in one.columns])
        findings += [*leaks, *(subjects or clumps(rows)), *time_order(rows)]
    return [*findings, *shift(split), *unseen_categories(split), *small_test(split.limited())]
