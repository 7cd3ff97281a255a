"""What the commands for releases take, in Python and on the command line."""

from typing import Annotated

from evalharness.core.commands import CheckOptions, Observed, Out
from evalharness.core.options import ARGUMENT, REQUIRED, Flag, Location
from evalharness.core.places import NewLedger


class ReleaseOptions(Observed, NewLedger):
    file: Annotated[Location, Flag("A release file, or `example`.", "FILE.toml", ARGUMENT)] = (
        REQUIRED
    )
    plan: Annotated[bool, Flag("Only say what it would cost, and could decide.")] = False
    fail_fast: Annotated[bool, Flag("Stop once a task has failed a rule.")] = False


class PackOptions(CheckOptions):
    out: Out = REQUIRED
