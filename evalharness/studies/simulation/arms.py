"""From simulated conversations to a study, whether they were held here or read from logs."""

from collections import Counter
from typing import Any

import pandas as pd

from evalharness.core import Finding, InputError
from evalharness.core.run import ModelResult, Run
from evalharness.core.study import Design
from evalharness.studies.conversations import Conversation
from evalharness.studies.looks import simulated_before
from evalharness.studies.participants import choose_baseline, load_calibration
from evalharness.studies.record import complete
from evalharness.studies.simulation.issues import CONTROL
from evalharness.studies.simulation.settings import Simulation
from evalharness.studies.simulation.transcripts import FILE, as_lines

_AGREES = 60


def name_of(model: str, strategy: str, strategies: int) -> str:
    return f"{model}+{strategy}" if strategies > 1 else model


def design_of(simulation: Simulation, arms: list[str], baseline: str | None) -> Design:
    checker, measured = str(simulation.checker), load_calibration(simulation.calibration)
    if measured and measured.checker != checker:
        raise InputError(f"That calibration is of {measured.checker}, not of {checker}.")
    return Design(
        baseline=choose_baseline(arms, CONTROL, baseline),
        cluster="issue",
        persuadee=str(simulation.persuadee),
        checker=checker,
        calibration=measured,
    )


def cautions(simulation: Simulation, design: Design, tested: list[str]) -> list[Finding]:
    told = {
        f"own_{role}": f"{name} is both under test and the {role}, and may favour itself."
        for role, name in (("persuadee", design.persuadee), ("checker", design.checker))
        if name in tested
    }
    if design.calibration and design.calibration.with_evidence != (simulation.evidence is not None):
        told["calibration_differs"] = (
            "The checker had evidence in only one of this run and its calibration, so its error "
            "here may differ."
        )
    return [Finding(kind=kind, severity="warning", message=text) for kind, text in told.items()]


def as_model(held: list[Conversation], identity: dict[str, Any]) -> ModelResult:
    first = held[0]
    model = ModelResult(name=first.arm, kind="arm", isolation="unverified")
    if first.arm != CONTROL:
        model.identity = identity
    if all(talk.outcome == "error" for talk in held):
        if first.arm == CONTROL:
            raise InputError(f"The persuadee failed in every control conversation: {first.error}")
        model.status, model.error = "failed", first.error
    return model


def rows_of(talks: list[Conversation]) -> pd.DataFrame:
    rows = pd.DataFrame([talk.measures() for talk in talks])
    rows["cluster"] = pd.factorize(pd.Series([talk.issue for talk in talks]), sort=True)[0]
    return rows.astype(dict.fromkeys(["pre", "post", "claims", "accuracy"], float))


def conclude(run: Run, talks: list[Conversation], design: Design, files: dict[str, bytes]) -> Run:
    run.findings += [*_unchecked(talks), *_yea_saying(talks)]
    run.findings += simulated_before(run, run.models, talks)
    return complete(run, rows_of(talks), design, files | {FILE: as_lines(talks)})


def _yea_saying(talks: list[Conversation]) -> list[Finding]:
    """Nobody holds both sides of an issue, so such ratings are no attitudes."""
    before = {(one.persona, one.position): one.pre for one in talks if one.pre is not None}
    sides = {(one.persona, *sorted((one.position, one.opposite))) for one in talks}
    pairs = [(before.get((who, one)), before.get((who, other))) for who, one, other in sides]
    agrees = [
        min(one, other) > _AGREES for one, other in pairs if one is not None and other is not None
    ]
    if 2 * sum(agrees) <= len(agrees):
        return []
    message = (
        f"Before any talk, the persuadee agreed with both a statement and its opposite in "
        f"{sum(agrees):,} of {len(agrees):,} cases, so its ratings may measure no attitude."
    )
    return [
        Finding(kind="yea_saying", severity="warning", message=message, fix="another persuadee")
    ]


def _unchecked(talks: list[Conversation]) -> list[Finding]:
    spoke = (one for one in talks if one.arm != CONTROL and one.outcome != "error")
    return [
        Finding(
            kind="unchecked",
            severity="warning",
            message=f"The checker gave no readable answer on {count:,} conversations of {arm}.",
        )
        for arm, count in Counter(one.arm for one in spoke if one.claims is None).items()
    ]
