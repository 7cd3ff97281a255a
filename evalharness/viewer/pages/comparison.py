"""Paired differences within a run or across runs, and the items that flipped."""

import math
from functools import lru_cache, partial

import numpy as np

from evalharness.core import ALPHA, InputError
from evalharness.core.policy import Rule
from evalharness.core.run import Run
from evalharness.decide import (
    Comparison,
    Evidence,
    ModelDifference,
    Slice,
    flipped_items,
    slices,
)
from evalharness.decide.comparison.compare import compare_loaded
from evalharness.decide.comparison.pairing import Joined
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.decide.rules import Trial
from evalharness.decide.verdict import RuleResult
from evalharness.layout import decisions
from evalharness.layout.table import Table, tag
from evalharness.reports import charts
from evalharness.reports.privacy import rewritten
from evalharness.store import load_complete_run
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import NotFound, Page, run_address
from evalharness.viewer.pages.frame import open_run
from evalharness.viewer.pages.items import answers, identities, previews
from evalharness.viewer.tables import linked, to_frame

Runs = tuple[OpenRun, ...]


def comparison(page: Page) -> str:
    ids = sorted(set(page.query.getlist("run")))
    if not ids:
        raise InputError("Tick one or more runs in the list, then choose Compare.")
    runs = tuple(map(page.run, ids))
    page.show(title=f"Comparing {len(ids)} runs", ids=ids, runs=runs)
    if len(runs) == 1:
        open_run(page, "Compare", ids[0])
    first = runs[0].run
    splits = [s for s in first.scored_splits if all(s in one.run.scored_splits for one in runs)]
    split, metric = page.query.get("split") or None, page.query.get("metric") or None
    found = _compared(runs, _baseline(page, runs, split or "".join(splits[-1:])), metric, split)
    metrics = [name for name in first.metrics if all(name in one.run.metrics for one in runs)]
    page.show(found=found, splits=splits, metrics=metrics)
    if not found.paired:
        _unpaired(page, found)
        return "unpaired.html"
    evidence, short = _evidence(runs, found.split), partial(_short, runs)
    page.show(short=short, labels=lambda names: {name: short(name) for name in names})
    lead = _lead(page, runs[-1], found)
    _differences(page, runs, found, lead)
    page.show(columns=[], by="", flip=None, lead=lead)
    if isinstance(evidence, PredictionEvidence) and lead:
        page.show(model=lead.model, rivals=[one.model for one in found.differences])
        _slices(page, runs, found, evidence)
        _flips(page, runs, found, evidence, lead.model)
    return "comparison.html"


def _short(runs: Runs, text: str) -> str:
    """`tree@<id>` as `tree (run 2)`, by the numbers at the head of the page."""
    for number, one in enumerate(runs, 1):
        text = text.replace(f"@{one.run.id}", f" (run {number})")
    return text


def _lead(page: Page, newest: OpenRun, found: Comparison) -> ModelDifference | None:
    """The model in focus: the one asked for, or the newest run's candidate, or else the best."""
    rivals, verdict = {one.model: one for one in found.differences}, newest.judgement[0]
    candidate = verdict.candidate if verdict else newest.run.selected
    for name in (page.query.get("model"), f"{candidate}@{newest.id}", candidate):
        if name in rivals:
            return rivals[name]
    return next(iter(found.differences), None)


def _baseline(page: Page, runs: Runs, split: str) -> str | None:
    """The one asked for, or else the verdict's or the older run's choice.

    The form keeps its baseline when the split changes, and the test set may be sealed for it.
    """
    first, verdict = runs[0].run, runs[0].judgement[0]
    usual = first.selected if len(runs) > 1 else verdict and verdict.baseline
    named = [(one.run.id, model) for one in runs for model in one.run.models]
    scored = {model.name for _, model in named if split in model.metrics}
    scored |= {f"{model.name}@{id}" for id, model in named if split in model.metrics}
    asked = page.query.get("baseline")
    if asked and asked.partition("@")[0] not in {m.name.partition("@")[0] for _, m in named}:
        raise NotFound(f"There is no model {asked!r} here.")
    return next(filter(scored.__contains__, [asked or "", usual or ""]), None)


@lru_cache(maxsize=4)
def _compared(
    runs: Runs, baseline: str | None, metric: str | None, split: str | None
) -> Comparison:
    held = {one.run.path: one for one in runs}

    def evidence_for(run: Run, on: str) -> Evidence:
        return held[run.path].any_evidence(on)

    loaded = [load_complete_run(one.run) for one in runs]
    found = compare_loaded(loaded, evidence_for, baseline, metric, (), split)
    sign = 1 if found.higher_is_better is False else -1
    found.differences.sort(key=lambda one: (one.value is None, sign * (one.value or 0)))
    return found


@lru_cache(maxsize=2)
def _evidence(runs: Runs, split: str) -> Evidence:
    parts = [one.any_evidence(split) for one in runs]
    return parts[0] if len(parts) == 1 else Joined(parts)


@lru_cache(maxsize=4)
def _sliced(runs: Runs, split: str, metric: str, baseline: str, by: str) -> list[Slice]:
    return slices(_evidence(runs, split), metric, baseline, by)


@lru_cache(maxsize=4)
def _held(
    runs: Runs, split: str, baseline: str, metric: str, margin: float
) -> dict[str, RuleResult]:
    """The gate's own test, so that the page and a policy read an interval alike."""
    key = "increase_at_most" if metric in runs[0].run.account.neutral else "not_worse_by"
    rule, evidence = Rule.model_validate({"metric": metric, key: margin}), _evidence(runs, split)
    if evidence.scale(metric).higher_is_better is None:
        raise InputError(f"A margin needs a direction, and none is declared for {metric}.")
    rivals = (model for model in evidence.models if model != baseline)
    return {model: next(Trial(model, baseline, ALPHA).judge(evidence, rule)) for model in rivals}


def _margin(page: Page) -> float | None:
    if not (text := page.query.get("margin")):
        return None
    try:
        margin = float(text)
    except ValueError:
        margin = math.nan
    if not 0 <= margin < math.inf:
        raise InputError("A margin is a number of 0 or more in the metric's units, such as 0.02.")
    return margin


def _differences(page: Page, runs: Runs, found: Comparison, lead: ModelDifference | None) -> None:
    margin, baseline, short = _margin(page), found.baseline or "", page.context["short"]
    held = {} if margin is None else _held(runs, found.split, baseline, found.metric, margin)
    rule = next(iter(held.values()), None)
    table = decisions.differences(found)
    for change in {"Fixed", "Broken"} & set(table.header):
        hrefs = (_flips_of(page, one.model, change.lower()) for one in found.differences)
        table = linked(table, hrefs, table.header.index(change))
    rows = [[*row, tag(held[row[0]].outcome) if row[0] in held else None] for row in table.rows]
    page.add(rewritten(table._replace(header=[*table.header, "Margin"], rows=rows), short))
    page.show(held=held, rule=rule)
    if found.differences:
        told = f"Each model's difference from {baseline}. The table holds the figures."
        changes = [(short(one.model), one, one is lead) for one in found.differences]
        title = f"difference in {found.metric}"
        page.chart("differences", told, charts.differences, changes, rule and rule.threshold, title)
    if found.alike:
        labels = {"labels": list(map(short, found.alike.labels))}
        told = f"A dendrogram of the models by {found.alike.distance}."
        page.chart("alike", told, charts.dendrogram, found.alike.model_copy(update=labels))


def _flips_of(page: Page, model: str, change: str) -> str:
    return page.here(model=model, change=change, page=None) + "#flips"


def _origin(runs: Runs, evidence: PredictionEvidence, model: str) -> tuple[OpenRun, str]:
    if not isinstance(evidence, Joined):
        return runs[0], model
    part, name = evidence.origins[model]
    return runs[evidence.parts.index(part)], name


def _slices(page: Page, runs: Runs, found: Comparison, evidence: PredictionEvidence) -> None:
    columns = runs[0].slice_columns(found.split or "")
    by, model = page.choice("by", ["", *columns]), page.context["model"]
    page.show(columns=columns, by=by)
    if not by:
        return
    shown, name = _origin(runs, evidence, model)
    parts = _sliced(runs, found.split, found.metric, found.baseline, by)
    items = partial(run_address, shown.id, "items", model=name, split=found.split, by=by)
    table = rewritten(decisions.slices(parts, model, found.baseline), page.context["short"])
    page.add(linked(table, (items(value=one.value) for one in parts)))


def _flips(
    page: Page, runs: Runs, found: Comparison, evidence: PredictionEvidence, model: str
) -> None:
    flip = next(one.flips for one in found.differences if one.model == model)
    if flip is None:
        return
    baseline = found.baseline or ""
    change = page.choice("change", ["either", "broken", "fixed"])
    every = flipped_items(evidence, model, baseline)
    every = every if change == "either" else every[every["change"] == change]
    visible = every.iloc[page.pager(len(every), 20).rows]
    places = np.searchsorted(evidence.column(model).to_numpy(), visible["item"].to_numpy())
    shown, name = _origin(runs, evidence, model)
    about = identities(page, shown, shown.evidence(evidence.split), name, places)
    sides = [answers(evidence, one, places) for one in (baseline, model)]
    said = [side.get("Prediction") or side["Grade"] for side in sides]
    columns = [*about.values(), *said, list(map(tag, visible["change"]))]
    header = [*about, _short(runs, baseline), _short(runs, model), "Change"]
    page.add(Table(header, previews(columns), "flips"), lambda: every.drop(columns="item"))
    page.show(flip=flip, change=change)


def _unpaired(page: Page, found: Comparison) -> None:
    scores = linked(decisions.scores(found), (run_address(one.run) for one in found.table), -1)
    visible = scores.rows[page.pager(len(scores.rows)).rows]
    page.add(scores._replace(rows=visible), partial(to_frame, scores))
    page.add(decisions.ranks(found))
