"""`study`, and the commands that prepare for one."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import evalharness
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.options import column, commas, pairs, parsed

File = Annotated[Path, Argument(metavar="FILE", help="A table.")]


def _design(
    arm: Annotated[str | None, column("The arm, or A,B to join columns. [default: arm]")] = None,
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

    if "," in options.get("arm", ""):
        options["arm"] = commas(options["arm"])
    where = _conditions("--where", options.pop("where", []))
    factors = dict(map(_factor, options.pop("factor", [])))
    print_run(evalharness.study(file, where=where, factors=factors, **parsed(options)), json)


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
