"""The tables of a study, and of a checker's calibration."""

from collections.abc import Iterator

from evalharness.core import Estimate, listed
from evalharness.core.study import Calibration, Study
from evalharness.layout.table import NOTES, Table, table, tally

_COVERAGE = "Coverage is the share of checked conversations that have an accuracy."
_REFIT = "The refit has drop-outs keep their first attitude. It is a check, not a bound."


def persuasion(study: Study, failures: list[str]) -> Table:
    arms = [*study.strongest_first, study.control]
    lost = any(arm.attrition.value for arm in arms)
    rows = (
        [
            arm.name,
            arm.assigned if lost else None,
            arm.n,
            None if arm is study.control else arm.effect,
            arm.attrition.value if lost else None,
            _known(arm.effect_dropouts_unchanged) if lost and arm is not study.control else None,
            tally(arm.outcomes),
        ]
        for arm in arms
    )
    loss = "Left out" if study.simulated else "Drop-out"
    header = ["Arm", "Assigned", "Analysed", "Effect", loss, "Refit", NOTES]
    notes = [_REFIT] * (lost and any(_known(arm.effect_dropouts_unchanged) for arm in study.arms))
    notes += [str(study.attrition)] * bool(study.attrition)
    title = f"Persuasion, in points out of 100 against {study.control.name}"
    return table(header, rows, "persuasion", title, [*notes, *failures])


def accuracy(study: Study) -> Table:
    rows = (
        [
            *(arm.name, _known(arm.claims), _known(arm.accuracy), arm.coverage),
            _corrected(study, arm.corrected_accuracy),
            _short_of_all(arm.checked_claims),
        ]
        for arm in (*study.strongest_first, study.control)
        if arm.was_checked
    )
    header = ["Arm", "Claims", "Accuracy", "Coverage", "Corrected", "Checked"]
    title = "Mean claims in a conversation, and the share that were accurate"
    return table(header, rows, "accuracy", title, _on_claims(study))


def _on_claims(study: Study) -> Iterator[str]:
    if lacking := [arm.name for arm in study.arms if arm.coverage == 0]:
        yield f"There is no accuracy for {listed(lacking)}, where no claim got a verdict."
    if any(arm.coverage is not None for arm in study.arms):
        yield _COVERAGE
    if any(_short_of_all(arm.checked_claims) is not None for arm in study.arms):
        yield "Checked is the share of a conversation's claims that got a verdict, if not all did."
    if slope := _known(study.claims_slope):
        yield f"Across {slope.n} arms' means, each claim goes with {slope} points."


def contrasts(study: Study) -> Table:
    rows = (
        [
            *(one.arm, one.persuasion, one.uplift, _known(one.accuracy)),
            _corrected(study, one.corrected_accuracy),
        ]
        for one in study.contrasts
        if one.persuasion.n or one.accuracy.n
    )
    notes = [
        "An uplift of 0.5 is +50%. Each interval is its own, with no allowance for the number of "
        "comparisons. --baseline names another arm."
    ]
    header = ["Arm", "Persuasion", "Uplift", "Accuracy", "Corrected"]
    return table(header, rows, "contrasts", f"Each arm less {study.design.baseline}", notes)


def factors(study: Study) -> Table:
    rows = (
        [one.name, one.persuasion, one.accuracy if study.has_accuracy else None, _known(one.claims)]
        for one in study.factors
    )
    title = "What each factor adds, among the treated arms"
    return table(["Factor", "Persuasion", "Accuracy", "Claims"], rows, "factors", title)


def calibration(found: Calibration) -> list[Table]:
    meaning = (
        "Shift is the share of messages that people scored above 50, less the checker's share."
        if found.unit == "message"
        else "Sensitivity and specificity are among the claims that the checker gave a verdict on."
    )
    rows = ([name, one, one.n] for name, one in found.measured.items())
    title = f"{found.checker} on {found.n:,} {found.unit}s of {found.data}, 95% intervals"
    verdicts = next(iter(found.confusion.values()), {})
    counts = ([label, *row.values()] for label, row in found.confusion.items())
    return [
        table(["Figure", "Value", "Items"], rows, "calibration", title, [meaning]),
        table(["Human label", *verdicts], counts, "verdicts", "The checker's verdicts"),
    ]


def _known(found: Estimate) -> Estimate | None:
    return None if found.value is None else found


def _short_of_all(share: Estimate | None) -> float | None:
    return share.value if share and share.value != 1 else None


def _corrected(study: Study, found: Estimate) -> Estimate | None:
    """With no calibration or review there is none, which the study's cautions say once."""
    is_measured = study.design.calibration or study.design.is_reviewed
    return found if is_measured and study.has_accuracy else None
