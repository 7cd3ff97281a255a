"""`study`, and the commands that prepare for one."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import evalharness
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.options import column, commas, pairs
from evalharness.cli.printing import print_json, say

File = Annotated[Path, Argument(metavar="FILE", help="A table.")]


def _design(
    arm: Annotated[
        list[str] | None, shared.several("The arm's column, or several to join. [default: arm]")
    ] = None,
    control: Annotated[
        str | None, Option(metavar="ARM", help="The control arm's name. [default: control]")
    ] = None,
    pre: Annotated[str | None, column("Attitude before, 0-100. [default: pre, if any]")] = None,
    post: Annotated[str | None, column("Attitude after, 0-100. [default: post]")] = None,
    claims: Annotated[str | None, column("Claims made. [default: claims, if any]")] = None,
    accuracy: Annotated[
        str | None, column("Their accurate share. [default: accuracy, if any]")
    ] = None,
    accuracy_scale: Annotated[
        float | None, Option(metavar="1|100", help="100 for percentages. [default: 1]")
    ] = None,
    cluster: Annotated[str | None, column("Cluster the errors, as by issue.")] = None,
    baseline: Annotated[
        str | None, Option(metavar="ARM", help="The arm to compare with. [default: the first]")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="COLUMN=A,B", help="Keep these rows; repeatable.")
    ] = None,
    factor: Annotated[
        list[str] | None,
        Option(metavar="NAME:COLUMN=A,B", help="Something that several arms share; repeatable."),
    ] = None,
    calibration: Annotated[
        Path | None, Option(metavar="FILE", help="The checker's error, from `calibrate`.")
    ] = None,
) -> None: ...


@command("study", _design, shared.reading, example="study participants.csv --cluster issue")
def study(file: File, json: bool, **options: Any) -> None:
    """Analyse a persuasion experiment."""
    from evalharness.cli.summary import print_run

    if len(options.get("arm", ())) == 1:
        (options["arm"],) = options["arm"]
    where = _conditions("--where", options.pop("where", []))
    factors = dict(map(_factor, options.pop("factor", [])))
    print_run(evalharness.study(file, where=where, factors=factors, **options), json)


def _labelled(
    checker: Annotated[
        str | None, Option(metavar="MODEL", help="nli/MODEL, or a judge such as openai/gpt-4o.")
    ] = None,
    claim: Annotated[str | None, column("The claim. [default: claim]")] = None,
    evidence: Annotated[str | None, column("Its passage. [default: evidence, if any]")] = None,
    label: Annotated[str | None, column("The human verdict. [default: label]")] = None,
    scores: Annotated[str | None, column("Or a checker's 0-100 score for each message.")] = None,
    human: Annotated[
        list[str] | None, shared.several("Columns of people's scores for the same.")
    ] = None,
    group: Annotated[str | None, column("Rows that are related.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the result as JSON.")] = None,
) -> None: ...


@command(
    "calibrate",
    _labelled,
    shared.reading,
    example="calibrate claims.csv --checker openai/gpt-4o --out checker.json",
)
def calibrate(file: File, json: bool, **options: Any) -> None:
    """Measure a claim checker against human labels."""
    from evalharness.cli.progress import progress_bar
    from evalharness.cli.study_summary import print_calibration

    options.pop("log_dir", None)
    with progress_bar() as observer:
        result = evalharness.calibrate(file, observer=observer, **options)
    if json:
        print_json(result)
    else:
        print_calibration(result)


@command("sample-size", example="sample-size 2 --sd 15 --arms 3")
def sample_size(
    difference: Annotated[float, Argument(metavar="POINTS", help="The least that would matter.")],
    json: bool,
    sd: Annotated[
        float | None, Option(metavar="POINTS", help="The spread of attitudes within an arm.")
    ] = None,
    pilot: Annotated[
        str | None, Option(metavar="RUN", help="A study to take the spread and drop-out from.")
    ] = None,
    arms: Annotated[int, Option(metavar="N", help="Treated arms.")] = 1,
    dropout: Annotated[float | None, Option(metavar="SHARE", help="Who will not finish.")] = None,
    power: Annotated[float, Option(metavar="SHARE", help="The chance of showing it.")] = 0.8,
    alpha: Annotated[float, Option(metavar="SHARE", help="Shared among the arms.")] = 0.05,
    **options: Path,
) -> None:
    """Count the participants that a study needs."""
    plan = evalharness.sample_size(
        difference,
        sd=sd,
        pilot=pilot,
        arms=arms,
        dropout=dropout,
        power=power,
        alpha=alpha,
        **options,
    )
    if json:
        print_json(plan)
        return
    say(f"Recruit {plan.total:,}: {plan.per_arm:,} in each arm, the control included.", bold=True)
    say(
        f"That gives {plan.power:.0%} power to show a difference of {plan.difference:g} "
        f"points between two arms at alpha {plan.alpha / plan.arms:.3g}, if attitudes spread by "
        f"{plan.sd:.3g} points and {plan.dropout:.1%} drop out. It speaks for the issues tested."
    )


def _conditions(flag: str, given: list[str]) -> dict[str, list[str]]:
    found = pairs(flag, given)
    if len(found) < len(given):
        raise evalharness.InputError(f"{flag} names a column twice. List its values as COLUMN=A,B.")
    return {name: commas(values) or [""] for name, values in found.items()}


def _factor(text: str) -> tuple[str, dict[str, list[str]]]:
    name, colon, condition = text.partition(":")
    if not (name and colon and "=" in condition):
        raise evalharness.InputError(f"--factor reads like rm:training=rm,both, not {text!r}.")
    return name, _conditions("--factor", [condition])
