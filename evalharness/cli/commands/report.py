"""`report`: write a run's report, or check one against its run."""

from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

import evalharness
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.printing import print_error, print_written

_FOR_WRITING = ("format", "about", "model", "by", "details")


def _reporting(
    format: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="html, md, model-card, cyclonedx or eee. [default: by the extension]",
        ),
    ] = None,
    about: Annotated[
        Path | None, Option(metavar="FILE", help="TOML: purpose, owner, sign-off and the like.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="NAME", help="The model to describe. [default: the candidate]")
    ] = None,
    by: shared.By = None,
    details: Annotated[
        bool | None, Option("--details", help="Add fitted rules, quoted cells and the command.")
    ] = None,
    key: shared.PublicKey = None,
) -> None: ...


@command(
    "report",
    _reporting,
    shared.own_scorers,
    shared.moved,
    shared.ledger,
    example="report latest --out r.html",
)
def report(
    run: shared.RunArgument,
    json: bool,
    out: Annotated[Path | None, Option(metavar="PATH", help="Where to write.")] = None,
    check: Annotated[
        Path | None, Option(metavar="FILE", help="Instead, check that a report is this run's.")
    ] = None,
    **options: Any,
) -> None:
    """Write a report for reviewers.

    Exits 4 if the run fails verification.
    """
    from evalharness.cli.commands.decisions import print_verification
    from evalharness.core import InputError

    if (out is None) == (check is None):
        raise InputError("Give either --out PATH to write a report, or --check FILE to check one.")
    if check:
        if extra := [name for name in _FOR_WRITING if name in options]:
            raise InputError(f"--check takes --{extra[0]} from the report itself. Leave it out.")
        print_verification(evalharness.check_report(run, check, **options), json)
    elif out:
        _write(run, out, json, options)


def _write(run: str, out: Path, json: bool, options: dict[str, Any]) -> None:
    from evalharness.reports import FailedVerification

    try:
        path = evalharness.report(run, out, **options)
    except FailedVerification as failure:
        print_error(str(failure), [], json)
        raise Exit(failure.verification.exit_code) from failure
    print_written(path, json)
