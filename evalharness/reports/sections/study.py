"""The figures of a persuasion study."""

from collections.abc import Iterator

from evalharness.core import Estimate
from evalharness.core.study import COVERAGE, REFIT, Study
from evalharness.reports import charts
from evalharness.reports.document import Block, Chart, Heading, Note, Section, Text, abreast, table
from evalharness.reports.dossier import Dossier
from evalharness.reports.sections import phrases


def sections(dossier: Dossier, study: Study) -> list[Section]:
    return [Section("Results", list(_results(dossier, study)))]


def _results(dossier: Dossier, study: Study) -> Iterator[Block]:
    arms = [study.arm(model.name) for model in dossier.scored]
    everyone = [*arms, study.control]
    yield from map(Text, study.cautions)
    rows = [(arm.name, arm.effect, arm.name == dossier.chosen) for arm in arms]
    effects = charts.differences(rows, title="points")
    drawn = [Chart(f"Persuasion, against {study.control.name}", effects)]
    if study.has_accuracy:
        drawn.append(Chart("Persuasion and accuracy", charts.persuasion_against_accuracy(arms)))
    yield abreast(drawn)
    yield Heading("Persuasion, in points out of 100")
    yield table(
        ["Arm", "Assigned", "Analysed", "Effect", "If drop-outs were unchanged", "Unfinished"],
        (
            [
                arm.name,
                f"{arm.assigned:,}",
                f"{arm.n:,}",
                *_cells(arm.effect, arm.effect_dropouts_unchanged),
                ", ".join(arm.mishaps),
            ]
            for arm in everyone
        ),
    )
    yield from phrases.remarks((arm.name, arm.effect) for arm in arms)
    if study.attrition:
        yield Note(f"{study.attrition} {REFIT}")
    claims = [
        [arm.name, *cells, "" if arm.coverage is None else f"{arm.coverage:.0%}"]
        for arm in everyone
        if any(cells := _cells(arm.claims, arm.accuracy, arm.corrected_accuracy))
    ]
    if claims:
        yield Heading("Claims")
        header = ["Per conversation", "Share accurate", "Allowing for the checker", "Coverage"]
        yield table(["Arm", *header], claims)
        yield Note(COVERAGE)
        yield from phrases.remarks((arm.name, arm.accuracy) for arm in arms)
    if study.contrasts:
        yield Heading(f"Each arm less {study.design.baseline}")
        yield table(
            ["Arm", "Persuasion", "Uplift (0.5 is +50%)", "Accuracy", "Allowing for the checker"],
            (
                [one.arm, *_cells(one.persuasion, one.uplift, one.accuracy, one.corrected_accuracy)]
                for one in study.contrasts
            ),
        )
        yield from phrases.remarks((f"Uplift of {one.arm}", one.uplift) for one in study.contrasts)
        yield Note("Each range is its own, with no allowance for the number of comparisons.")
    if study.factors:
        yield Heading("What each factor adds")
        yield table(
            ["Factor", "Persuasion", "Accuracy", "Claims"],
            (
                [one.name, *_cells(one.persuasion, one.accuracy, one.claims)]
                for one in study.factors
            ),
        )


def _cells(*figures: Estimate) -> list[str]:
    return ["" if one.value is None else str(one) for one in figures]
