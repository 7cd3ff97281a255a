"""A study as the terminal shows it."""

from collections.abc import Iterable

from evalharness.cli.printing import print_findings, say, table
from evalharness.core import Estimate, listed
from evalharness.core.run import Run
from evalharness.core.study import COVERAGE, REFIT, Arm, Calibration, Study

_SHOWN_BESIDE_ACCURACY = ("checker", "uncalibrated_checker")


def print_study(run: Run, study: Study) -> None:
    arms = [*study.strongest_first, study.control]
    who = "simulated conversations" if study.simulated else "participants"
    say(f"Study: {run.data.name}, {run.data.rows:,} {who}, {len(arms)} arms", indent=2)
    say(f"Fit: {study.method}; 95% intervals", indent=2)
    if findings := [one for one in run.findings if one.kind not in _SHOWN_BESIDE_ACCURACY]:
        say()
        print_findings(findings)
    for model in run.models:
        if model.status == "failed":
            say(f"{model.name} failed: {model.error}", indent=2, fg="red")
    _print_persuasion(study, arms)
    if any(arm.was_checked for arm in arms):
        _print_accuracy(study, arms)
    if any(one.persuasion.n or one.accuracy.n for one in study.contrasts):
        _print_contrasts(study)
    if study.factors:
        say("\nWhat each factor adds, among the treated arms", bold=True)
        rows = [
            [f.name, _points(f.persuasion), _hundredths(f.accuracy), _points(f.claims)]
            for f in study.factors
        ]
        _table(["factor", "persuasion", "accuracy, % points", "claims"], rows)
        _remarks(one for f in study.factors for one in (f.persuasion, f.accuracy))
    if study.claims_slope.value is not None:
        slope = study.claims_slope
        say(f"\nAcross {slope.n} arms' means: {_points(slope)} points for each claim.", indent=2)


def print_calibration(found: Calibration) -> None:
    say(f"{found.checker} on {found.n:,} {found.unit}s of {found.data}", indent=2, bold=True)
    rows = [[name, one, f"{one.n:,}"] for name, one in found.measured.items()]
    table(["figure", "value, 95% interval", "n"], rows)
    if found.unit == "message":
        _note("shift: the share of messages that people scored above 50, less the checker's share")
        return
    _note("sensitivity and specificity are among the claims that the checker gave a verdict on")
    say("\nA row for each human label", bold=True)
    verdicts = list(next(iter(found.confusion.values())))
    table(["", *verdicts], [[label, *row.values()] for label, row in found.confusion.items()])


def _print_persuasion(study: Study, arms: list[Arm]) -> None:
    say(f"\nPersuasion, in points against {study.control.name}", bold=True)
    lost = any(arm.attrition.value for arm in arms)
    rows = [
        [
            arm.name,
            f"{arm.n:,}",
            _points(arm.effect),
            f"{arm.attrition.value:.1%}" if lost else "",
            _points(arm.effect_dropouts_unchanged, interval=False) if lost else "",
        ]
        for arm in arms
    ]
    _table(["arm", "n", "effect", "left out" if study.simulated else "drop-out", "refit"], rows)
    _remarks(arm.effect for arm in study.arms if arm.n)
    if any(row[-1] for row in rows):
        _note(REFIT)
    if study.attrition:
        _note(str(study.attrition))
    for arm in arms:
        if arm.outcomes:
            counts = ", ".join(arm.mishaps)
            say(f"  {arm.name}, of {arm.assigned:,}: {counts}", indent=4, fg="yellow")


def _print_accuracy(study: Study, arms: list[Arm]) -> None:
    say("\nClaims in a conversation, and the share that were accurate", bold=True)
    rows = [
        [
            arm.name,
            "" if arm.claims.value is None else f"{arm.claims.value:.1f}",
            _shown(arm.accuracy, "{:.1%}"),
            "" if arm.coverage is None else f"{arm.coverage:.0%}",
            _shown(arm.corrected_accuracy, "{:.1%}"),
            f"{arm.unverified_claims:,}" if arm.unverified_claims else "",
        ]
        for arm in arms
        if arm.was_checked
    ]
    _table(["arm", "claims", "accuracy", "coverage", "corrected", "no verdict"], rows)
    _remarks(arm.accuracy for arm in study.arms if arm.accuracy.n)
    if lacking := [arm.name for arm in study.arms if arm.coverage == 0]:
        _note(f"no claim got a verdict in {listed(lacking)}, so there is no accuracy")
    if study.design.calibration:
        _remarks(arm.corrected_accuracy for arm in study.arms if arm.accuracy.low is not None)
    if any(arm.coverage is not None for arm in arms):
        _note(COVERAGE)
    if any(arm.accuracy.value is not None for arm in arms):
        say(f"  {study.checker_note}", indent=2, fg=None if study.design.calibration else "yellow")


def _print_contrasts(study: Study) -> None:
    say(f"\nAgainst {study.design.baseline} (--baseline names another arm)", bold=True)
    rows = [
        [one.arm, _points(one.persuasion), _uplift(one.uplift), _hundredths(one.accuracy)]
        for one in study.contrasts
    ]
    _table(["arm", "persuasion", "uplift", "accuracy, % points"], rows)
    _remarks(one.persuasion for one in study.contrasts)
    for one in study.contrasts:
        if truer := _hundredths(one.corrected_accuracy):
            _note(f"{one.arm}, accuracy corrected for the checker: {truer}")
    _remarks((one.uplift for one in study.contrasts if one.persuasion.n), "no uplift: ")


def _table(header: list[str], rows: list[list[str]]) -> None:
    """Without the columns that are empty throughout."""
    kept = [place for place in range(len(header)) if any(row[place] for row in rows)]
    table([header[place] for place in kept], [[row[place] for place in kept] for row in rows])


def _shown(found: Estimate, form: str, scale: float = 1, interval: bool = True) -> str:
    if found.value is None:
        return ""
    value = form.format(found.value * scale)
    if found.low is None or found.high is None or not interval:
        return value
    ends = (form.format(end * scale).strip("+%") for end in (found.low, found.high))
    return f"{value} {'~' * found.approximate}[{', '.join(ends)}]"


def _points(found: Estimate, interval: bool = True) -> str:
    return _shown(found, "{:+.2f}", interval=interval)


def _hundredths(found: Estimate) -> str:
    return _shown(found, "{:+.2f}", 100)


def _uplift(found: Estimate) -> str:
    return _shown(found, "{:+.0%}")


def _remarks(figures: Iterable[Estimate], lead: str = "") -> None:
    told = (f"{'~ ' if one.approximate else lead}{one.reason}" for one in figures if one.reason)
    for remark in dict.fromkeys(told):
        _note(remark)


def _note(text: str) -> None:
    say(f"  {text}", indent=4, dim=True)
