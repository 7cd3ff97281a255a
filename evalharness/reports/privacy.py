"""Keeps the cells of the data, and the folders of the machine, out of a report."""

import re
from collections.abc import Callable
from typing import Any

from evalharness.core import Estimate, Finding, listed
from evalharness.core.run import Run

WITHHELD = "The wording may quote the data, so it is left out; --details shows it."
_QUOTING_NOTHING = {
    *("duplicate_rows", "few_groups", "group_structure", "identifier", "missing_group"),
    *("rare_class", "shift", "small_test", "split_overlap", "target_leak", "test_reuse"),
    *("near_copies", "time_order", "too_few_rows", "trained_on", "version_mismatch"),
    *("policy_cannot_pass", "undecidable_rule", "weights", "zero_weight", "tied_rows"),
    *("epochs", "missing_figures", "pretraining", "several_tasks", "unfinished_log"),
    *("chosen_labels", "judge_bias", "looked_elsewhere", "studied_before", "unlike_rows"),
    *("calibration_differs", "checker", "empty_arm", "few_clusters", "no_pre", "own_checker"),
    *("own_persuadee", "simulated", "uncalibrated_checker", "unchecked", "uneven_attrition"),
}
"""Kinds of finding that name at most columns, classes and models. Any other kind is withheld."""
_IN_GENERAL = {
    "assumption": "An assumption was made in reading the input",
    "label_mismatch": "Some labels are spelt in more than one way",
    "missing_items": "A model has no answer for some items, which count against it",
    "missing_target": "Items with no target were set aside",
    "no_answer": "Some of a model's answers may stand for no answer",
    "repeated_ids": "Some items are repeated",
    "unseen_category": "Some test rows have a value that no training row has",
    "unseen_class": "Some predictions name a class that no item has",
}
_FOLDERS = re.compile(
    r"""(?:(?<![\w.:/\\])|(?<=\w/))      # where a path can start, as in hf//models/a
        (?:[A-Za-z]:[\\/]|~?/)
        (?:[^\s/\\'"]+(?:\ [^\s/\\'"]+){0,3}[/\\])+""",
    re.VERBOSE,
)


def concealer(run: Run) -> Callable[[str], str]:
    """A function that takes this run's private text out of any sentence that repeats it."""
    fields = {"name", "params", "error", "identity"}
    named = [model.model_dump(mode="json", include=fields) for model in run.models]
    named.append(
        run.model_dump(mode="json", include={"source", "ledger", "metrics", "findings", "study"})
    )
    swaps: dict[str, str] = {}

    def note_folders(text: str) -> str:
        swaps.update(dict.fromkeys(_FOLDERS.findall(text), "…/"))
        return text

    rewritten([named, run.data.name], note_folders)
    quoting = (one for one in run.findings if one.kind not in _QUOTING_NOTHING)
    swaps |= {one.message: _in_general(one) for one in quoting}
    swaps |= {model.error: WITHHELD for model in run.models if model.error}
    pattern = re.compile("|".join(map(re.escape, sorted(swaps, key=len, reverse=True))) or "(?!)")
    return lambda text: pattern.sub(lambda found: swaps[found[0]], text)


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of nested dicts, lists and named tuples, with every text changed."""
    if isinstance(value, dict):
        return {key: rewritten(inner, change) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        parts = [rewritten(inner, change) for inner in value]
        return getattr(value, "_make", type(value))(parts)
    if isinstance(value, Estimate) and value.reason:
        return value.model_copy(update={"reason": change(value.reason)})
    return change(value) if isinstance(value, str) else value


def _in_general(finding: Finding) -> str:
    columns = f" ({listed(finding.columns)})" * bool(finding.columns)
    told = _IN_GENERAL.get(finding.kind, finding.kind.replace("_", " ").capitalize())
    return f"{told}{columns}. {WITHHELD}"
