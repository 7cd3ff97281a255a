"""One model: every figure, how it errs, how it was tuned and what was found about it."""

from typing import Any

from evalharness.core import Analysis, Curve, Estimate
from evalharness.core.run import ModelResult, Run
from evalharness.core.wording import SPLIT_TITLES
from evalharness.decide.named_code import is_loaded
from evalharness.layout import racing, runs
from evalharness.layout.account import Plot
from evalharness.layout.table import Link
from evalharness.reports import charts
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import Page, run_address
from evalharness.viewer.pages.choices import choose_model, offered
from evalharness.viewer.pages.frame import open_run
from evalharness.viewer.tables import linked

SHADES = 6


def model(page: Page) -> str:
    viewed = open_run(page, "Models")
    run = viewed.run
    chosen, split = choose_model(page, viewed)
    page.show(title=f"{run.data.name} · {chosen.name}", marks=runs.marks(run, chosen, split))
    _tuning(page, run, chosen)
    page.show(analyses=[_analysis(page, n, one) for n, one in enumerate(chosen.analyses, 1)])
    page.add(runs.usage([chosen]))
    page.show(curves=[], columns=[], matrix=None)
    if not split:
        return "model.html"

    def items(**query: Any) -> str:
        return run_address(viewed.id, "items", model=chosen.name, split=split, **query)

    page.add(runs.metrics(run, {one: chosen.metrics[one] for one in page.context["splits"]}))
    page.show(on=SPLIT_TITLES[split], detail=chosen.details[split], items=items)
    _classes(page, run, chosen, split)
    # The warning on top says why a damaged run has nothing from its predictions.
    if not viewed.faults:
        curves = enumerate(viewed.curves(chosen.name, split), 1)
        page.show(curves=[_curve(page, f"curve-{number}", one) for number, one in curves])
        _slices(page, viewed, chosen.name, split)
    return "model.html"


def _classes(page: Page, run: Run, chosen: ModelResult, split: str) -> None:
    by_class, matrix = runs.per_class(chosen, split), page.add(runs.confusion(run, chosen, split))
    hrefs = (page.context["items"](target=row[0]) for row in by_class.rows if matrix.rows)
    page.add(linked(by_class, hrefs))
    # Shaded by the share of its row, so that a rare class is as legible as a common one.
    shaded = [
        (label, [(n, -(-SHADES * n // (sum(row) or 1))) for n in row])
        for label, *row in matrix.rows
    ]
    page.show(matrix=shaded and {"labels": matrix.header[1:], "rows": shaded})


def _slices(page: Page, viewed: OpenRun, name: str, split: str) -> None:
    run, columns = viewed.run, viewed.slice_columns(split)
    kept = (column for column in viewed.evidence(split).predictions.slices if column in columns)
    metrics = [name for name in run.metrics if is_loaded(run, name)]
    by, metric = page.query.get("by") or next(kept, ""), page.choice("metric", metrics, run.metric)
    page.show(
        columns=offered(columns, by) if metrics else [], metrics=metrics, by=by, metric=metric
    )
    if not (by and metrics):
        return
    page.pin(by=by, metric=metric)
    with page.field("by"):
        _slice_figures(page, viewed.evidence(split).sliced(name, metric, by), by, metric)


def _slice_figures(
    page: Page, found: dict[str, tuple[int, Estimate]], by: str, metric: str
) -> None:
    link = page.context["items"]
    rows = ([Link(value, link(by=by, value=value)), n, one] for value, (n, one) in found.items())
    page.table("slices", [by, "Items", metric], rows)
    page.chart(
        "slices",
        f"{metric} in each slice of {by}. The table holds the figures.",
        charts.intervals,
        [(value, one) for value, (_, one) in found.items()],
        metric,
    )


def _tuning(page: Page, run: Run, chosen: ModelResult) -> None:
    page.show(
        why_dropped=chosen.status == "dropped" and racing.why_dropped(run, chosen),
        in_full=any(one.dropped for one in chosen.candidates) and racing.IN_FULL,
    )
    if len(chosen.candidates) < 2:
        return
    tried = runs.candidates(run, chosen)
    page.paged(tried.name, tried.header, tried.rows, list)
    if any(one.score is not None for one in chosen.candidates) and "prompt" not in tried.header:
        told = f"{run.metric} of each candidate. The table holds the figures."
        page.chart("tuning", told, charts.tuning, chosen.candidates, chosen.best, run.metric)


def _analysis(page: Page, number: int, analysis: Analysis) -> dict[str, Any]:
    name = f"analysis-{number}"
    drawn = [_curve(page, f"{name}-{n}", one) for n, one in enumerate(analysis.curves, 1)]
    if analysis.dendrogram:
        told = f"A dendrogram: {analysis.title}"
        drawn.append(page.chart(f"{name}-tree", told, charts.dendrogram, analysis.dendrogram))
    figures = page.add(runs.figures(analysis, name))
    return {"analysis": analysis, "charts": drawn, "figures": figures}


def _curve(page: Page, name: str, curve: Curve) -> Plot:
    points = zip(curve.x, *curve.lines.values(), strict=False)
    page.table(name, [curve.x_label, *curve.lines], map(list, points))
    told = f"{curve.title}: {curve.y_label} against {curve.x_label}"
    return page.chart(name, told, charts.curve, curve)
