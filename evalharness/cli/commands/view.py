"""`view`."""

import sys
from typing import Annotated

from typer import Argument, Option

from evalharness.cli.app import Given, command
from evalharness.cli.printing import print_json, say, verbatim


@command("core.places:Logs", "view --port 8000")
def view(
    options: Given,
    json: bool,
    port: Annotated[
        int | None, Option(metavar="N", help="0 takes any free port. [default: 7576 if free]")
    ] = None,
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="A run or release to start at.")
    ] = None,
) -> None:
    """Browse runs and releases in a web browser."""
    from urllib.parse import quote

    from evalharness.releases.record import find_release
    from evalharness.store.logs import find_run
    from evalharness.viewer.server import view_at_once

    page = ""
    if id:
        release = find_release(id, **options)
        folder = (release or find_run(id, **options)).resolve()
        page = f"{'releases' if release else 'runs'}/{quote(folder.name)}"
        options["log_dir"] = folder.parent
    viewer = view_at_once(port=port, **options)
    if json:
        print_json({"url": viewer.url + page, "log_dir": str(viewer.logs)})
    else:
        verbatim(viewer.url + page, bold=True)
        say(f"Showing the runs in {viewer.logs}. Ctrl-C stops it.")
    sys.stdout.flush()
    viewer.wait()
