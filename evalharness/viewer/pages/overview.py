"""A run opens on its answer."""

from evalharness.core import Estimate
from evalharness.core.finding import gravest_first
from evalharness.core.run import Run
from evalharness.core.wording import seal_sentence
from evalharness.decide import Verdict
from evalharness.decide.comparison.results import SPLIT_TITLES
from evalharness.reports import charts
from evalharness.viewer.page import Page, run_address
from evalharness.viewer.pages.frame import marks, open_run
from evalharness.viewer.pages.study import show_study
from evalharness.viewer.tables import Link, tag

_BESIDE = ("accuracy", "roc_auc", "mae", "r2")


def overview(page: Page) -> str:
    shown = open_run(page, "Answer")
    run = shown.run
    findings = gravest_first(run.findings)
    page.show(findings=findings, seal=seal_sentence(run), rankings=[], leader=None)
    if verdict := page.context["verdict"]:
        _rules(page, verdict)
    if run.status != "complete":
        return "unfinished.html"
    if run.study:
        show_study(page, run.study)
        return "study.html"
    metric = page.choice("metric", run.metrics, run.metric)
    page.show(metric=metric, higher=run.metrics[metric].higher_is_better)
    page.show(rankings=[_ranking(page, shown.id, run, s, metric) for s in run.scored_splits[::-1]])
    if run.selected:
        leader = run.model(run.selected)
        split = next(split for split in run.scored_splits[::-1] if split in leader.metrics)
        page.show(leader=(leader.metrics[split].get(run.metric, Estimate()), SPLIT_TITLES[split]))
    return "overview.html"


def _rules(page: Page, verdict: Verdict) -> None:
    page.table(
        "rules",
        ["Rule", "Outcome", "Figure or difference", "Worst case", "Must lie", "Items"],
        (
            [one.name, tag(one.outcome), one.estimate, one.worst_case, one.needs, one.estimate.n]
            for one in verdict.rules
        ),
    )


def _ranking(page: Page, id: str, run: Run, split: str, metric: str) -> dict:
    ranked = run.model_copy(update={"metric": metric}).ranked(split)
    models = [model for model in ranked if split in model.metrics]
    others = [name for name in (run.metric, *_BESIDE, *run.metrics) if name in run.metrics]
    metrics = list(dict.fromkeys([metric, *others]))[:2]
    rows = [
        [
            Link(model.name, run_address(id, "model", model=model.name, split=split)),
            *(model.metrics[split].get(name) for name in metrics),
            marks(run, model, split),
        ]
        for model in models
    ]
    estimates = {model.name: model.metrics[split].get(metric, Estimate()) for model in models}
    return {
        "split": split,
        "title": SPLIT_TITLES[split],
        "n": models[0].details[split].n,
        "table": page.table(split, ["Model", *metrics, ""], rows),
        "chart": page.chart(
            split,
            f"{metric} of each model on {split}, with 95% intervals. The table holds the figures.",
            charts.intervals,
            [(name, one, name == run.selected) for name, one in estimates.items()],
            metric,
        ),
    }
