"""Paired differences within a run or across runs, over all items and in slices."""

import math
from collections import Counter
from functools import partial
from itertools import chain, repeat

from evalharness.core import InputError
from evalharness.decide import Comparison, ModelDifference
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.decide.verdict import RuleResult
from evalharness.layout import decisions
from evalharness.layout.table import Table, tag
from evalharness.reports import charts
from evalharness.reports.privacy import rewritten
from evalharness.viewer.compared import held, sliced
from evalharness.viewer.page import Page, run_address
from evalharness.viewer.pages.choices import offered
from evalharness.viewer.pages.flips import flip_list
from evalharness.viewer.pages.pair import Pair, choose_pair
from evalharness.viewer.tables import linked, to_frame


def comparison(page: Page) -> str:
    pair = choose_pair(page)
    if not pair.found.paired:
        _unpaired(page, pair.found)
        return "unpaired.html"
    margin = _margin(page, pair)
    asked = map(page.query.get, ("model", "baseline"))
    models = {
        one: pair.short(one) for one in offered(map(pair.spelt, pair.found.estimates), *asked)
    }
    page.show(metrics=offered(page.context["metrics"], page.query["metric"]), models=models)
    page.show(lead=pair.lead, columns=None, in_slices=None, ways=None)
    if not page.mistakes.keys() & {"baseline", "metric"}:
        _differences(page, pair, margin)
    # No chart needs what follows, and each is a request of its own.
    if pair.lead and isinstance(pair.evidence, PredictionEvidence) and "chart" not in page.query:
        with page.field("by"):
            _slices(page, pair, pair.lead, margin)
        if flips := flip_list(page, pair):
            flips.add("flips")
    return "comparison.html"


def _margin(page: Page, pair: Pair) -> float | None:
    metric, text = pair.found.metric, page.query.get("margin")
    scale = pair.evidence.scale(metric)
    span, has_direction = scale.high - scale.low, scale.higher_is_better is not None
    units = f"{metric}: 0.02 is 2 points" if span == 1 else f"in units of {metric}"
    page.show(units=units, takes_margin=has_direction or bool(text))
    if not text:
        return None
    try:
        margin = float(text)
    except ValueError:
        margin = math.nan
    with page.field("margin"):
        if not has_direction:
            raise InputError(f"A margin needs a direction, and none is declared for {metric}.")
        if not 0 <= margin < math.inf:
            raise InputError("A margin is a number of 0 or more, such as 0.02.")
        if margin >= span:
            runs = f"{metric} runs from {scale.low:g} to {scale.high:g}"
            raise InputError(f"Any model would pass, since {runs}. Give less than {span:g}.")
        return margin
    return None


def _held(pair: Pair, model: str, margin: float | None, by: str | None = None) -> list[RuleResult]:
    found = pair.found
    if margin is None:
        return []
    return held(pair.runs, found.split, found.metric, found.baseline, model, margin, by)


def _with_margin(table: Table, results: list[RuleResult | None]) -> Table:
    """The first rows are those of the results."""
    outcomes = chain((one and tag(one.outcome) for one in results), repeat(None))
    rows = [[*row, outcome] for row, outcome in zip(table.rows, outcomes, strict=False)]
    return table._replace(header=[*table.header, "Margin"], rows=rows)


def _differences(page: Page, pair: Pair, margin: float | None) -> None:
    found, short = pair.found, pair.short
    results = {
        one.model: each for one in found.differences for each in _held(pair, one.model, margin)
    }
    rule, table = next(iter(results.values()), None), decisions.differences(found)
    table = rewritten(_with_margin(table, list(results.values())), short)
    for change in {"Fixed", "Broken"} & set(table.header):
        view = partial(page.here, change=change.lower(), q=None, page=None)
        hrefs = (view(model=pair.spelt(one.model)) + "#flips" for one in found.differences)
        table = linked(table, hrefs, table.header.index(change))
    page.add(table)
    page.show(held=results, rule=rule)
    if found.differences:
        told = f"Each model's difference from {found.baseline}. The table holds the figures."
        changes = [(short(one.model), one, one is pair.lead) for one in found.differences]
        title = f"difference in {found.metric}"
        page.chart("differences", told, charts.differences, changes, rule and rule.threshold, title)
    if found.alike:
        labels = {"labels": list(map(short, found.alike.labels))}
        told = f"A dendrogram of the models by {found.alike.distance}."
        page.chart("alike", told, charts.dendrogram, found.alike.model_copy(update=labels))


def _slices(page: Page, pair: Pair, lead: ModelDifference, margin: float | None) -> None:
    split, by = page.query["split"], page.query.get("by")
    page.show(columns=offered(pair.runs[0].slice_columns(split), by))
    if not by:
        return
    viewed, name = pair.origin(lead.model)
    parts = sliced(pair.runs, split, lead.metric, lead.baseline, by)
    results = {one.slice: one for one in _held(pair, lead.model, margin, by)}
    table = decisions.slices(parts, lead.model, lead.baseline)
    table = rewritten(_with_margin(table, [results.get(one.value) for one in parts]), pair.short)
    table = table._replace(header=list(map(pair.short, table.header)))
    items = partial(run_address, viewed.id, "items", model=name, split=split, by=by)
    page.add(linked(table, (items(value=one.value) for one in parts)))
    page.show(in_slices=Counter(results[one.value].outcome for one in parts if results))


def _unpaired(page: Page, found: Comparison) -> None:
    scores = linked(decisions.scores(found), (run_address(one.run) for one in found.table), -1)
    visible = scores.rows[page.pager(len(scores.rows)).rows]
    page.add(scores._replace(rows=visible), partial(to_frame, scores))
    page.add(decisions.ranks(found))
