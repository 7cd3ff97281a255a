"""`report`: write a run's report, or check one against its run."""

from pathlib import Path
from typing import Annotated

from typer import Exit, Option

import evalharness
from evalharness.cli.app import Given, command
from evalharness.cli.printing import print_error, print_written

_FOR_WRITING = ("format", "about", "model", "by", "details")


@command("core.commands:ReportOptions", "report latest --out r.html")
def report(
    options: Given,
    json: bool,
    out: Annotated[Path | None, Option(metavar="PATH", help="Where to write.")] = None,
    check: Annotated[
        Path | None, Option(metavar="FILE", help="Instead, check that a report is this run's.")
    ] = None,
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
        print_verification(evalharness.check_report(file=check, **options), json)
    elif out:
        _write(out, json, options)


def _write(out: Path, json: bool, options: Given) -> None:
    from evalharness.decide import FailedVerification

    try:
        path = evalharness.report(out=out, **options)
    except FailedVerification as failure:
        print_error(str(failure), [], json)
        raise Exit(failure.verification.exit_code) from failure
    print_written(path, json)
