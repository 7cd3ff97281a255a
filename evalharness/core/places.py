"""The options that say where runs and ledgers are."""

from os import PathLike
from pathlib import Path
from typing import Annotated

from evalharness.core.options import ARGUMENT, Flag, Location, Options, file, one_of
from evalharness.core.run import Run

Stored = Annotated[Run | str | Path, one_of(Run, str, PathLike)]
_LEDGER = "The ledger. [default: $EVALHARNESS_LEDGER or in the log folder]"


class Logs(Options):
    heading = "General"
    log_dir: Annotated[
        Location | None,
        Flag("Where runs are kept. [default: $EVALHARNESS_LOG_DIR or the project's logs]", "DIR"),
    ] = None


class NewLedger(Logs):
    heading = "General"
    ledger: Annotated[Location | None, Flag(_LEDGER, "FILE")] = None


class KeptLedger(Logs):
    heading = "General"
    ledger: Annotated[Location | None, file(_LEDGER)] = None


class OfRun(Logs):
    run: Annotated[
        Stored, Flag("An id, the start of one, a run's folder, or `latest`.", "RUN", ARGUMENT)
    ] = "latest"
