"""The figures of models that were scored on items."""

from collections.abc import Iterator

from evalharness.core import Estimate, figure, listed
from evalharness.core.run import ModelResult
from evalharness.decide import Comparison, evidence_of
from evalharness.decide.comparison.results import SPLIT_TITLES
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.reports import charts
from evalharness.reports.document import (
    Block,
    Chart,
    Code,
    Facts,
    Heading,
    Note,
    Section,
    Text,
    abreast,
    table,
)
from evalharness.reports.dossier import Dossier
from evalharness.reports.privacy import WITHHELD
from evalharness.reports.sections import phrases
from evalharness.scoring.curves import curves

MOST_ABREAST, MOST_CLASSES, MOST_IN_MATRIX = 3, 100, 12


def sections(dossier: Dossier) -> list[Section]:
    detail = [block for block in _detail(dossier, dossier.subject) if block[0]]
    return [
        Section("Results", list(_results(dossier))),
        Section("Slices", list(_slices(dossier))),
        *([Section(f"In detail: {dossier.subject.name}", detail)] if len(detail) > 1 else []),
    ]


def _results(dossier: Dossier) -> Iterator[Block]:
    run = dossier.run
    if run.selection:
        yield Text(f"Selected: {run.selection}" if run.selected else run.selection)
    rows = [
        [
            model.name,
            *(model.metrics.get(split, {}).get(run.metric, "") for split in run.scored_splits),
            _notes(dossier, model),
        ]
        for model in run.ranked()
    ]
    titles = [f"{run.metric}, {SPLIT_TITLES[split]}" for split in run.scored_splits]
    yield table(["Model", *titles, "Notes"], rows)
    if dossier.comparison and dossier.comparison.differences:
        yield from _differences(dossier, dossier.comparison)
    yield Heading(f"Every metric on {SPLIT_TITLES[dossier.split]}")
    models = dossier.scored
    for start in range(0, len(models), MOST_ABREAST):
        some = [(m.name, m.metrics[dossier.split]) for m in models[start : start + MOST_ABREAST]]
        cells = [[name, *(found.get(name, "") for _, found in some)] for name in run.metrics]
        yield table(["Metric", *(name for name, _ in some)], cells)
    yield from phrases.remarks(one for m in models for one in m.metrics[dossier.split].items())
    methods = models[0].metrics[dossier.split]
    yield Heading("What the metrics mean")
    yield table(
        ["Metric", "Meaning", f"Method of {models[0].name}'s range"],
        ([name, phrases.meaning(run, name), found.method] for name, found in methods.items()),
    )
    spent = [(model.name, split, one) for model in run.models for split, one in model.usage.items()]
    if spent:
        yield Heading("What it cost")
    yield table(
        ["Model", "Split", "Tokens in", "Tokens out", "US dollars"],
        (
            [name, split, f"{one.input_tokens:,}", f"{one.output_tokens:,}", _number(one.cost)]
            for name, split, one in spent
        ),
    )


def _notes(dossier: Dossier, model: ModelResult) -> str:
    if model.status == "failed":
        return f"failed: {model.error if dossier.stamp.details else WITHHELD}"
    notes = ["selected"] * (model.name == dossier.run.selected)
    notes += ["isolation unverified"] * (model.isolation == "unverified")
    notes += [f"best of {len(model.candidates)} settings"] * (len(model.candidates) > 1)
    statuses = model.details[dossier.split].statuses if dossier.split in model.details else {}
    return ", ".join(notes + [f"{count:,} {status}" for status, count in statuses.items()])


def _differences(dossier: Dossier, found: Comparison) -> Iterator[Block]:
    yield Heading(f"Against {found.baseline}, on the same items")
    yield Note(f"{found.headline}.")
    rows = [(one.model, one, one.model == dossier.chosen) for one in found.differences]
    spec = charts.differences(rows, title=f"{found.metric}, less that of the baseline")
    drawn = [Chart("Differences, with 95% ranges", spec)] * (len(rows) > 1)
    if found.alike and len(found.alike.labels) > 2:
        drawn.append(Chart("Which models err alike", charts.dendrogram(found.alike)))
    yield abreast(drawn)
    yield table(
        ["Model", "Difference", "p (Holm)", "Put right", "Made wrong", "Outcome"],
        (
            [
                one.model,
                one,
                _probability(one.p_adjusted),
                f"{one.flips.fixed:,}" if one.flips else "",
                f"{one.flips.broken:,}" if one.flips else "",
                one.outcome,
            ]
            for one in found.differences
        ),
    )
    yield from phrases.remarks((one.model, one) for one in found.differences)


def _slices(dossier: Dossier) -> Iterator[Block]:
    found, name = dossier.comparison, dossier.subject.name
    if not (found and found.slices):
        ruled = listed(phrases.sliced_by(dossier))
        yield Text(f"The rules by {ruled} are under Policy." if ruled else "No slice was examined.")
        return
    name = name if name in found.estimates else dossier.scored[0].name
    rows = []
    for one in found.slices:
        lead = next((change for change in one.differences if change.model == name), None)
        against = [one.estimates[lead.baseline], lead, lead.outcome] if lead else [""] * 3
        rows.append([f"{one.column} = {one.value}", f"{one.n:,}", one.estimates[name], *against])
    yield Text(f"{found.metric} within each group, on {SPLIT_TITLES[dossier.split]}.")
    yield table(["Slice", "Items", name, found.baseline or "", "Difference", "Outcome"], rows)
    if any(row[-1] for row in rows):
        yield Note("Each range is its own. Outcomes allow for the number of comparisons (Holm).")
    yield from phrases.remarks((one.value, one.estimates[name]) for one in found.slices)


def _detail(dossier: Dossier, model: ModelResult) -> Iterator[Block]:
    split = dossier.subject_split
    detail = model.details[split]
    yield Text(f"On {detail.n:,} items: {SPLIT_TITLES[split]}.")
    settings = listed((f"{name} = {value}" for name, value in model.params.items()), 20)
    yield Facts([("Settings", settings)] if settings else [])
    if split != dossier.split:
        yield table(["Metric", "Figure"], model.metrics[split].items())
    yield abreast(_charts(dossier, model, split))
    by_class = list(detail.per_class.items())[:MOST_CLASSES]
    names = list(by_class[0][1]) if by_class else []
    yield table(
        ["Class", *names],
        ([label, *(found.get(name, Estimate()) for name in names)] for label, found in by_class),
    )
    if len(detail.per_class) > MOST_CLASSES:
        yield Note(f"The first {MOST_CLASSES} of {len(detail.per_class):,} classes.")
    for analysis in model.analyses:
        yield Heading(analysis.title)
        yield Text(analysis.summary)
        yield table(["Figure", "Value"], analysis.figures.items())
        drawn = [Chart(one.title, charts.curve(one)) for one in analysis.curves]
        drawn += [Chart(analysis.title, charts.dendrogram(t)) for t in [analysis.dendrogram] if t]
        yield abreast(drawn)
        if analysis.text:
            yield Code(analysis.text) if dossier.stamp.details else Note(WITHHELD)


def _charts(dossier: Dossier, model: ModelResult, split: str) -> Iterator[Chart]:
    run, matrix = dossier.run, model.details[split].confusion
    if matrix:
        classes = run.problem.classes
        cells = [
            [name, *row[:-1], row[-1] or ""] for name, row in zip(classes, matrix, strict=True)
        ]
        counts = table(["True class, then predicted", *classes, "No answer"], cells)
        instead = counts if len(classes) <= MOST_IN_MATRIX else None
        yield Chart("Confusion matrix", charts.confusion(classes, matrix), instead)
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


def _number(value: float | None) -> str:
    return "" if value is None else figure(value)


def _probability(value: float | None) -> str:
    return "< 0.001" if value is not None and value < 0.001 else _number(value)
