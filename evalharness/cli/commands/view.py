"""`view`."""

import sys
from typing import Annotated

from typer import Option

import evalharness
from evalharness.cli.app import Given, command
from evalharness.cli.printing import print_json, say, verbatim


@command("core.places:Logs", "view --port 8000")
def view(
    options: Given,
    json: bool,
    port: Annotated[
        int | None, Option(metavar="N", help="0 takes any free port. [default: 7576 if free]")
    ] = None,
) -> None:
    """Browse and compare runs in a web browser."""
    viewer = evalharness.view(port=port, **options)
    if json:
        print_json({"url": viewer.url, "log_dir": str(viewer.logs)})
    else:
        verbatim(viewer.url, bold=True)
        say(f"Showing the runs in {viewer.logs}. Ctrl-C stops it.")
    sys.stdout.flush()
    viewer.wait()
