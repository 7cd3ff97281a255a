"""The figures of a run."""

from collections.abc import Iterator

from evalharness.core import listed
from evalharness.core.run import ModelResult
from evalharness.core.wording import SPLIT_TITLES
from evalharness.decide import evidence_of
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.layout import decisions, runs
from evalharness.layout.table import table
from evalharness.reports import charts
from evalharness.reports.document import (
    PAGE_WIDTH,
    Block,
    Chart,
    Code,
    Facts,
    Heading,
    Note,
    Section,
    Text,
    abreast,
)
from evalharness.reports.dossier import Dossier
from evalharness.reports.privacy import WITHHELD
from evalharness.reports.sections import phrases
from evalharness.scoring.curves import curves

MOST_ABREAST, MOST_CLASSES, MOST_IN_MATRIX, MOST_IN_COLUMN = 3, 100, 12, 8


def sections(dossier: Dossier) -> list[Section]:
    if not dossier.account.has_items:
        plots = dossier.account.plots(dossier.chosen)
        drawn = abreast(Chart(plot.caption, plot.draw()) for plot in plots)
        return [Section("Results", [*_results(dossier), drawn])]
    detail = [block for block in _detail(dossier, dossier.subject) if block[0]]
    return [
        Section("Results", [*_results(dossier), *_differences(dossier), *_metrics(dossier)]),
        Section("Slices", list(_slices(dossier))),
        *([Section(f"In detail: {dossier.subject.name}", detail)] if len(detail) > 1 else []),
    ]


def _results(dossier: Dossier) -> Iterator[Block]:
    run = dossier.run
    yield from map(Text, dossier.account.cautions)
    yield Text(f"Selected: {run.selection}" if run.selected else run.selection)
    yield from dossier.account.tables()
    tried = (f"{one.name} {len(one.candidates)}" for one in run.models if len(one.candidates) > 1)
    if counts := ", ".join(tried):
        yield Note(f"Each model has the best of the settings tried: {counts}.")


def _metrics(dossier: Dossier) -> Iterator[Block]:
    run, models, split = dossier.run, dossier.scored, dossier.split
    yield Heading(f"Every metric on {SPLIT_TITLES[split]}")
    for start in range(0, len(models), MOST_ABREAST):
        some = models[start : start + MOST_ABREAST]
        yield runs.metrics(run, {model.name: model.metrics[split] for model in some})
    methods = models[0].metrics[split]
    yield table(
        ["Metric", "Meaning", f"Method of {models[0].name}'s range"],
        ([name, phrases.meaning(run, name), found.method] for name, found in methods.items()),
        title="What the metrics mean",
    )


def _differences(dossier: Dossier) -> Iterator[Block]:
    found = dossier.comparison
    if not (found and found.differences):
        return
    yield Heading(f"Against {found.baseline}, on the same items")
    yield Note(f"{found.headline}.")
    rows = [(one.model, one, one.model == dossier.chosen) for one in found.differences]
    spec = charts.differences(rows, title=f"{found.metric}, less that of the baseline")
    drawn = [Chart("Differences, with 95% ranges", spec)] * (len(rows) > 1)
    if found.alike and len(found.alike.labels) > 2:
        drawn.append(Chart("Which models err alike", charts.dendrogram(found.alike)))
    yield abreast(drawn)
    yield decisions.differences(found)


def _slices(dossier: Dossier) -> Iterator[Block]:
    found, name = dossier.comparison, dossier.subject.name
    if not (found and found.slices):
        ruled = listed(phrases.sliced_by(dossier))
        yield Text(f"The rules by {ruled} are under Policy." if ruled else "No slice was examined.")
        return
    name = name if name in found.estimates else dossier.scored[0].name
    yield Text(f"{found.metric} within each group, on {SPLIT_TITLES[dossier.split]}.")
    yield decisions.slices(found.slices, name, found.baseline)


def _detail(dossier: Dossier, model: ModelResult) -> Iterator[Block]:
    split = dossier.subject_split
    detail = model.details[split]
    yield Text(f"On {detail.n:,} items: {SPLIT_TITLES[split]}.")
    settings = listed((f"{name} = {value}" for name, value in model.params.items()), 20)
    yield Facts([("Settings", settings)] if settings else [])
    if split != dossier.split:
        yield runs.metrics(dossier.run, {split: model.metrics[split]})
    drawn = list(_charts(dossier, model, split))
    yield from (one for one in drawn if one.spec["width"] == PAGE_WIDTH)
    yield abreast(one for one in drawn if one.spec["width"] != PAGE_WIDTH)
    by_class = runs.per_class(model, split)
    yield by_class._replace(rows=by_class.rows[:MOST_CLASSES])
    if len(detail.per_class) > MOST_CLASSES:
        yield Note(f"The first {MOST_CLASSES} of {len(detail.per_class):,} classes.")
    for analysis in model.analyses:
        yield Heading(analysis.title)
        yield Text(analysis.summary)
        yield runs.figures(analysis)
        drawn = [Chart(one.title, charts.curve(one)) for one in analysis.curves]
        drawn += [Chart(analysis.title, charts.dendrogram(t)) for t in [analysis.dendrogram] if t]
        yield abreast(drawn)
        if analysis.text:
            yield Code(analysis.text) if dossier.stamp.details else Note(WITHHELD)


def _charts(dossier: Dossier, model: ModelResult, split: str) -> Iterator[Chart]:
    run, matrix = dossier.run, model.details[split].confusion
    if matrix:
        classes = run.problem.classes
        counts = runs.confusion(run, model, split)._replace(title="")
        instead = counts if len(classes) <= MOST_IN_MATRIX else None
        size = {"width": PAGE_WIDTH} if len(classes) > MOST_IN_COLUMN else {}
        caption = "Confusion matrix" + ", unweighted" * bool(run.problem.weight)
        yield Chart(caption, charts.confusion(classes, matrix, **size), instead)
    evidence = evidence_of(run, split)
    if isinstance(evidence, PredictionEvidence):
        yield from (
            Chart(one.title, charts.curve(one)) for one in curves(evidence.outcomes(model.name))
        )
    if len(model.candidates) > 1:
        yield Chart(
            "Settings tried, before any test",
            charts.tuning(model.candidates, model.best, run.metric),
        )
