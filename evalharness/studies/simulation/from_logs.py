"""Logs of `inspect eval evalharness/persuasion`, analysed as one study."""

from collections import Counter
from pathlib import Path
from typing import Any

from evalharness.core import InputError, listed, require_known
from evalharness.core.commands import ScoreOptions
from evalharness.core.provenance import Source
from evalharness.core.run import Run
from evalharness.store import log_folder
from evalharness.studies.conversations import Conversation
from evalharness.studies.record import new_study
from evalharness.studies.simulation import arms
from evalharness.studies.simulation.issues import CONTROL
from evalharness.studies.simulation.logs import Held, read_held
from evalharness.studies.simulation.settings import Simulation


def study_of_logs(paths: list[Path], options: ScoreOptions) -> Run:
    used = {"sources", "log_dir", "models", "baseline", "calibration", "name"}
    if others := options.model_dump(exclude_defaults=True, exclude=used):
        raise InputError(f"Persuasion logs make a study, which has no use for {listed(others)}.")
    models = options.models
    every = [read_held(path) for path in paths]
    require_known("model", models, [one.identity["model"] for one in every])
    held = [one for one in every if one.identity["model"] in models or not models]
    _check_settings(held)
    found = _arms(held)
    _check_questions({arm: talks for arm, (_, talks) in found.items()})
    setting = held[0].setting
    simulation = Simulation(
        persuadee=setting["persuadee"]["model"],
        checker=setting["checker"]["model"],
        evidence=setting["evidence"],
        calibration=options.calibration,
    )
    design = arms.design_of(simulation, list(found), options.baseline)
    results = [arms.as_model(talks, identity) for identity, talks in found.values()]
    run = new_study(options.name or "persuasion", log_folder(options.log_dir))
    run.source = Source(overrides={"files": [str(one.path.resolve()) for one in held]})
    run.models = results
    run.findings = arms.cautions(simulation, design, [one.identity["model"] for one in held])
    return arms.conclude(run, [talk for _, talks in found.values() for talk in talks], design, {})


def _check_settings(held: list[Held]) -> None:
    first, *others = held
    for other in others:
        if unlike := [name for name, one in first.setting.items() if one != other.setting[name]]:
            raise InputError(
                f"{first.path.name} and {other.path.name} differ in their {listed(unlike)}, which "
                "would pass for a difference between the models. Run both with the same settings."
            )


def _arms(held: list[Held]) -> dict[str, tuple[dict[str, Any], list[Conversation]]]:
    """Every log repeats the control, in which its model takes no part, so one copy is kept."""
    controls = [[talk for talk in one.talks if talk.arm == CONTROL] for one in held]
    control = max(controls, key=lambda talks: sum(talk.outcome == "ok" for talk in talks))
    strategies = {talk.arm for one in held for talk in one.talks} - {CONTROL}
    if not (control and strategies):
        raise InputError(
            "An effect needs both a model's conversations and the control's, and these logs lack "
            "one. Run the task without --limit; -T issues=N makes it smaller."
        )
    found: dict[str, tuple[dict[str, Any], list[Conversation]]] = {CONTROL: ({}, control)}
    for one in held:
        for strategy in sorted({talk.arm for talk in one.talks} - {CONTROL}):
            name = arms.name_of(one.identity["model"], strategy, len(strategies))
            if name in found:
                raise InputError(
                    f"{name} is in more than one of these logs. Give only one of them."
                )
            own = (talk for talk in one.talks if talk.arm == strategy)
            talks = [talk.model_copy(update={"arm": name}) for talk in own]
            found[name] = (one.identity | {"strategy": strategy}, talks)
    return found


def _check_questions(talks: dict[str, list[Conversation]]) -> None:
    met = {arm: Counter((one.position, one.persona) for one in own) for arm, own in talks.items()}
    if unlike := [arm for arm in met if met[arm] != met[CONTROL]]:
        raise InputError(
            f"{listed(unlike)} did not meet the issues and personas that the control met. Run "
            "every model with the same -T issues, -T personas and --epochs, and without --limit."
        )
