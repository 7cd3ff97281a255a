"""Runs that cannot be paired: one table, mean ranks, and what differs."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from evalharness.core import Estimate, InputError, listed
from evalharness.core.run import Run, SplitSummary
from evalharness.decide.comparison.pairing import same_data
from evalharness.decide.comparison.results import Comparison, RunScore
from evalharness.decide.evidence import Evidence
from evalharness.stats import friedman


def _rule(split: SplitSummary) -> str:
    """A split by rows' content and one by items' are the same rule."""
    return re.sub(r"by \w+ content", "by content", split.rule)


def table(
    runs: list[Run], parts: list[Evidence], splits: list[str], metric: str | None
) -> list[RunScore]:
    """Without a metric, each run is shown by its own."""
    rows = []
    for run, evidence, split in zip(runs, parts, splits, strict=True):
        name = metric or run.metric
        for model in evidence.models:
            estimate = run.model(model).metrics[split].get(name) or _computed(evidence, model, name)
            place = {"run": run.id, "data": run.data.name, "split": split}
            items = run.account.items_of(model, name, estimate)
            rows.append(RunScore(**place, model=model, metric=name, estimate=estimate, items=items))
    return rows


def unpaired(
    found: Comparison,
    runs: list[Run],
    parts: list[Evidence],
    splits: list[str],
    metric: str | None,
    baseline: str | None,
    by: Sequence[str],
) -> Comparison:
    shared = metric or (found.metric if all(found.metric in run.metrics for run in runs) else None)
    if metric and not any(metric in run.metrics for run in runs):
        parts[0].scale(metric)
    found.paired, found.table = False, table(runs, parts, splits, shared)
    if baseline and baseline not in {row.model for row in found.table}:
        runs[0].model(baseline)
    found.notes += ["Slices need runs on the same items, so there are none."] * bool(by)
    data_sets: dict[str, int] = {}
    for index, (run, evidence) in enumerate(zip(runs, parts, strict=True)):
        twins = {data_sets[runs[i].id] for i in range(index) if same_data(parts[i], evidence)}
        # A whole that comes after two of its parts makes one data set of all three.
        data_sets |= {id: index for id, number in data_sets.items() if number in twins}
        data_sets[run.id] = index
    is_partial = any(
        run.stopped_early and on == "test" for run, on in zip(runs, splits, strict=True)
    )
    if is_partial and len(set(data_sets.values())) > 1:
        found.notes.append("There are no ranks, since a test that stopped early is no full score.")
    elif len(set(data_sets.values())) > 1:
        directions = {run.metrics[shared].higher_is_better for run in runs if shared in run.metrics}
        if directions == {None}:
            found.notes.append(f"There are no ranks, since nothing says which way {shared} runs.")
        elif shared and len(directions) == 1:
            found.higher_is_better = directions.pop()
            _rank(found, data_sets, baseline)
        else:
            found.notes.append("There are no ranks, since the runs do not share a metric.")
    return found


def what_differs(runs: list[Run]) -> list[str]:
    names = {run.data.fingerprint: run.data.name for run in runs}
    facts: dict[str, Callable[[Run], Any]] = {
        "data": lambda run: f"{names[run.data.fingerprint]} ({run.data.fingerprint[:8]})",
        "target": lambda run: run.data.target,
        "split": lambda run: run.split and f"{_rule(run.split)} ({run.split.test_digest[:8]})",
        "split seed": lambda run: run.split and run.settings.split.split_seed,
        "seed": lambda run: run.split and run.settings.seed,
        "dropped columns": lambda run: run.split and (listed(run.settings.drop) or "none"),
        "task version": lambda run: run.source.task and run.source.version,
        "git commit": lambda run: (run.provenance.git_commit or "")[:10] or None,
        "Python": lambda run: run.provenance.python,
        "platform": lambda run: run.provenance.platform,
    }
    found = {name: [fact(run) for run in runs] for name, fact in facts.items()}
    for package in runs[0].provenance.packages:
        found[f"{package} version"] = [run.provenance.packages.get(package) for run in runs]
    sentences = [
        f"Different {name}: {listed(distinct, 6)}."
        for name, values in found.items()
        if len(distinct := [value for value in dict.fromkeys(values) if value is not None]) > 1
    ]
    identities: dict[str, Any] = {}
    changed = {
        model.name: None
        for run in runs
        for model in run.models
        if model.kind != "imported"
        if identities.setdefault(model.name, model.identity) != model.identity
    }
    return sentences + [f"Different code or settings behind {listed(changed)}."] * bool(changed)


def _computed(evidence: Evidence, model: str, metric: str) -> Estimate:
    try:
        return evidence.estimate(model, metric)
    except InputError as error:
        return Estimate.undefined(str(error))


def _rank(found: Comparison, data_sets: dict[str, int], baseline: str | None) -> None:
    """Each data set counts once, by the last run given on it."""
    counted = {data_set: run for run, data_set in data_sets.items()}.values()
    scores: dict[str, list[float]] = {row.model: [] for row in found.table}
    for row in found.table:
        if row.run in counted and row.estimate.value is not None:
            scores[row.model].append(row.estimate.value)
    complete = {model: values for model, values in scores.items() if len(values) == len(counted)}
    if len(complete) < 2:
        found.notes.append(
            "There are no ranks: they need two models with a score on every data set."
        )
        return
    found.baseline = baseline if baseline in complete else None
    found.ranks = friedman(complete, bool(found.higher_is_better), found.baseline)
    if partial := [model for model in scores if model not in complete]:
        found.notes.append(f"Not ranked, for want of a score on every data set: {listed(partial)}.")
    if repeats := [run for run in data_sets if run not in counted]:
        found.notes.append(f"Not ranked, since a later run has the same data: {listed(repeats)}.")
