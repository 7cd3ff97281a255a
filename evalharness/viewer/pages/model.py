"""One model: every figure, how it errs, how it was tuned and what was found about it."""

from typing import Any

from evalharness.core import Analysis, Curve, InputError
from evalharness.core.run import Detail, ModelResult, Run
from evalharness.decide.comparison.results import SPLIT_TITLES
from evalharness.reports import charts
from evalharness.viewer.drawing import Chart
from evalharness.viewer.open_run import OpenRun
from evalharness.viewer.page import Page, run_address
from evalharness.viewer.pages.frame import choose_model, marks, open_run
from evalharness.viewer.tables import Link, tag

SHADES = 6


def model(page: Page) -> str:
    shown = open_run(page, "Models")
    run = shown.run
    chosen, split = choose_model(page, run)
    page.show(title=f"{run.data.name} · {chosen.name}", marks=marks(run, chosen, split))
    _tuning(page, run, chosen)
    page.show(analyses=[_analysis(page, n, one) for n, one in enumerate(chosen.analyses, 1)])
    page.table(
        "usage",
        ["On", "Tokens in", "Tokens out", "Seconds", "US dollars"],
        (
            [on, used.input_tokens, used.output_tokens, used.seconds, used.cost]
            for on, used in chosen.usage.items()
        ),
    )
    page.show(curves=[], columns=[], matrix=None)
    if not split:
        return "model.html"

    def items(**query: Any) -> str:
        return run_address(shown.id, "items", model=chosen.name, split=split, **query)

    splits = page.context["splits"][::-1]
    page.table(
        "metrics",
        ["Metric", *splits],
        ([name, *(chosen.metrics[one].get(name) for one in splits)] for name in run.metrics),
    )
    page.show(on=SPLIT_TITLES[split], detail=chosen.details[split], items=items)
    _classes(page, run, chosen.details[split])
    # The warning on top says why a damaged run has nothing from its predictions.
    if not shown.faults:
        curves = enumerate(shown.curves(chosen.name, split), 1)
        page.show(curves=[_curve(page, f"curve-{number}", one) for number, one in curves])
        _slices(page, shown, chosen.name, split)
    return "model.html"


def _classes(page: Page, run: Run, detail: Detail) -> None:
    items, classes = page.context["items"], run.problem.classes
    names = list(dict.fromkeys(name for found in detail.per_class.values() for name in found))
    page.table(
        "classes",
        ["Class", *names],
        (
            [
                Link(label, items(target=label)) if detail.confusion else label,
                *map(found.get, names),
            ]
            for label, found in detail.per_class.items()
        ),
    )
    if not detail.confusion:
        return
    labels = classes + ["(no class)"] * any(row[-1] for row in detail.confusion)
    counts = [row[: len(labels)] for row in detail.confusion]
    rows = ([label, *row] for label, row in zip(classes, counts, strict=True))
    page.table("confusion", ["target", *labels], rows)
    # Shaded by the share of its row, so that a rare class is as legible as a common one.
    shaded = [[(n, -(-SHADES * n // (sum(row) or 1))) for n in row] for row in counts]
    page.show(matrix={"labels": labels, "rows": list(zip(classes, shaded, strict=True))})


def _slices(page: Page, shown: OpenRun, name: str, split: str) -> None:
    run, columns = shown.run, shown.slice_columns(split)
    kept = shown.evidence(split).predictions.slices
    asked = page.choice("by", ["", *columns])
    by, metric = asked or next(iter(kept), ""), page.choice("metric", run.metrics, run.metric)
    page.show(columns=columns, by=by, metric=metric, unsliced=None)
    if not by:
        return
    try:
        found = shown.evidence(split).sliced(name, metric, by)
    except InputError as error:
        page.show(unsliced=str(error) if asked else None)
        return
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
    if len(chosen.candidates) < 2:
        return
    names = list(dict.fromkeys(name for one in chosen.candidates for name in one.params))

    def row(place: int) -> list[Any]:
        one = chosen.candidates[place]
        values = (str(one.params[name]) if name in one.params else None for name in names)
        is_best = place == chosen.best and chosen.status == "ok"
        return [*values, one.score, one.error or [tag("selected")] * is_best]

    page.paged("tuning", [*names, run.metric, ""], range(len(chosen.candidates)), row)
    if any(one.score is not None for one in chosen.candidates) and "prompt" not in names:
        told = f"{run.metric} of each candidate. The table holds the figures."
        page.chart("tuning", told, charts.tuning, chosen.candidates, chosen.best, run.metric)


def _analysis(page: Page, number: int, analysis: Analysis) -> dict[str, Any]:
    name = f"analysis-{number}"
    drawn = [_curve(page, f"{name}-{n}", one) for n, one in enumerate(analysis.curves, 1)]
    if analysis.dendrogram:
        told = f"A dendrogram: {analysis.title}"
        drawn.append(page.chart(f"{name}-tree", told, charts.dendrogram, analysis.dendrogram))
    figures = page.table(name, ["Figure", "Value"], map(list, analysis.figures.items()))
    return {"analysis": analysis, "charts": drawn, "figures": figures}


def _curve(page: Page, name: str, curve: Curve) -> Chart:
    points = zip(curve.x, *curve.lines.values(), strict=False)
    page.table(name, [curve.x_label, *curve.lines], map(list, points))
    told = f"{curve.title}: {curve.y_label} against {curve.x_label}"
    return page.chart(name, told, charts.curve, curve)
