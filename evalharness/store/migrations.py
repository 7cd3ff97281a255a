"""How what earlier releases stored is read today. A step works in memory: no file is rewritten.

Predictions have their steps in `Kind.upgraded`, and the ledger in `ledger.STEPS`.
"""

from collections.abc import Callable
from typing import Any

from evalharness.core import Estimate, Problem, listed
from evalharness.core.finding import EVERY_METRIC
from evalharness.core.labels import number_meant
from evalharness.core.run import Run

Document = dict[str, Any]
FIRST = "0.1.0"
"""The version of every figure and verdict of format 1, which stored none."""

REDEFINED: dict[str, Callable[[Problem], bool]] = {"ece": lambda problem: len(problem.classes) == 2}
"""Metrics whose value meant something else in format 1, each with the problems where it did."""


def upgraded_run(document: Document) -> Document:
    """Settings, identities and parameters must stay as they are: openings are digests of them."""
    if document["format_version"] == 1:
        document = _versioned(document) | {"selected_by": _quoted([document.get("selection")])}
        document["findings"] = [_weighed(one) for one in document.get("findings", [])]
    return document


def upgraded_verdict(document: Document) -> Document:
    if "version" not in document:
        document = _versioned(document) | {"version": FIRST, "grounds": _quoted(document["notes"])}
        document["objections"] = [] if document["rules"] else _quoted(document["reasons"])
        for one in document["objections"]:
            if (fault := one["facts"]["words"].partition("Verification failed. "))[1]:
                one |= {"code": "unverifiable", "facts": {"words": fault[2]}}
        for rule in document["rules"]:
            rule["grounds"] = _quoted([rule["reason"]])
    return document


def redefined(run: Run) -> list[str]:
    """The metrics of which this run holds values under an earlier definition."""
    splits = (split for model in run.models for split in model.metrics.values())
    old = [pair for split in splits for pair in split.items() if pair[1].version == FIRST]
    return list(dict.fromkeys(name for name, figure in old if _has_changed(run, name, figure)))


def _has_changed(run: Run, metric: str, figure: Estimate) -> bool:
    if metric in run.metrics and run.metrics[metric].source:
        # A user's scorer saw such labels only as text, and the items that it rejected dropped out.
        numbers = [number_meant(name) for name in run.problem.classes]
        return bool(numbers and None not in numbers) or "unscored" in (figure.reason or "")
    return metric in REDEFINED and REDEFINED[metric](run.problem)


def earlier_notes(run: Run) -> list[str]:
    """What must be said beside stored figures that today's methods might not give."""
    told = ["The run's own ranges are as stored, from an earlier release's methods."]
    if names := redefined(run):
        told.append(f"Values of {listed(names)} follow an earlier definition, and are unchecked.")
    return told * run.has_earlier_figures


def _weighed(finding: Document) -> Document:
    """Format 1 let a verdict rest on whatever did not block the run."""
    if finding["kind"] == "group_structure":
        return finding | {"undermines": [EVERY_METRIC], "vouch": finding["columns"][0]}
    if finding["kind"] == "assumption" and (finding.get("fix") or "").startswith("--kind"):
        return finding | {"undermines": [EVERY_METRIC], "vouch": "kind"}
    return finding


def _versioned(part: Any) -> Any:
    if isinstance(part, list):
        return [_versioned(inner) for inner in part]
    if not isinstance(part, dict):
        return part
    if part.keys() >= {"value", "low", "high", "n", "method", "approximate"}:
        return part | {"version": FIRST}
    return {key: _versioned(inner) for key, inner in part.items()}


def _quoted(sentences: list[str | None]) -> list[Document]:
    return [{"code": "quoted", "facts": {"words": words}} for words in sentences if words]
