"""Sentences that the terminal, the viewer and the reports all use."""

import re

from evalharness.core.errors import counted
from evalharness.core.problem import Problem
from evalharness.core.run import DataSummary, Run

SPLIT_TITLES = {
    "test": "test",
    "validation": "validation (optimistic: tuning used these items)",
    "train": "training rows (a fit, not an evaluation)",
}
DIRECTIONS = {True: "higher is better", False: "lower is better", None: "no direction is declared"}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")

MADE_ELSEWHERE = "Isolation is unverified: these results were made elsewhere."


def printable(text: str) -> str:
    """On one line, and free of what XML and UTF-8 cannot hold."""
    return _UNPRINTABLE.sub(" ", text)


def data_sentence(data: DataSummary, problem: Problem) -> str:
    if problem.type.is_marked:
        return f"Data: {data.name}, {counted(data.rows, 'item')}"
    facts = [f"{data.rows:,} rows"] + [f"{data.features:,} features"] * bool(data.features)
    facts += [f"{data.missing_cells:,} missing cells"] * bool(data.missing_cells)
    facts += [f"target {data.target}"] * bool(data.target)
    noun = problem.type.classes_title
    facts.append(f"{len(problem.classes)} {noun}" if problem.classes else problem.kind)
    facts += [f"positive class {problem.positive}"] * bool(problem.positive)
    return f"Data: {data.name}, {', '.join(facts)}"


def split_sizes(run: Run) -> str:
    """`614 in 5 folds, 154 test`."""
    sizes = {part.replace("_", " "): rows for part, rows in run.splits.items()}
    if run.split and run.split.folds:
        sizes = {
            f"in {run.split.folds} folds": sizes.pop("train") + sizes.pop("validation")
        } | sizes
    return ", ".join(f"{rows:,} {part}" for part, rows in sizes.items() if rows)


def seal_sentence(run: Run) -> str:
    if run.ledger is None:
        return MADE_ELSEWHERE
    if not run.splits.get("test"):
        return "This run has no test set."
    if not run.openings:
        size = counted(run.splits["test"], run.problem.type.unit)
        if any(one.kind == "test_reuse" and one.evidence.get("looks") for one in run.findings):
            return f"This run has not opened its test set ({size}), but earlier runs have used it."
        return f"The test set ({size}) is sealed."
    looks = run.test_looks
    count = "once" if looks == 1 else f"{looks} times"
    replay = " This was an exact replay, which is not counted." * run.openings[-1].replay
    if run.split is None:
        return f"{MADE_ELSEWHERE} Their items have been looked at {count}.{replay}"
    told = f"The test set is open; its {run.problem.type.unit}s have been looked at {count}."
    return f"{told}{replay}{_savings(run)}"


def _savings(run: Run) -> str:
    if not run.staging or not (spared := run.staging.items - run.staging.opened):
        return ""
    asked, items = run.staging.opened, run.staging.items
    costs = [model.usage["test"].cost for model in run.models if "test" in model.usage]
    told = f" Only {asked:,} of {items:,} were asked, which saved {spared:,} ({spared / items:.0%})"
    if costs and None not in costs:
        told += f" and about ${sum(filter(None, costs)) * spared / asked:,.2f}"
    return f"{told}. Those stay unopened."
