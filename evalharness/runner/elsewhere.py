"""Looks at a run's test items that the project's other ledgers have counted.

They are told, and not added to the budget: naming another ledger is the way to begin a new count,
and a policy's `ledger` the way to forbid that.
"""

from collections.abc import Callable
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np

from evalharness.core import Finding, InputError, listed
from evalharness.core.errors import counted
from evalharness.core.run import Run
from evalharness.store.ledger import Ledger, Looks
from evalharness.store.neighbours import LOOKED_ELSEWHERE, neighbours


def looks_elsewhere(ledger: Ledger, looks_in: Callable[[Ledger], Looks]) -> Finding | None:
    """Those that our own ledger lacks, so neither a replay nor a copy of it adds any."""
    every, places = Looks(), []
    for path in neighbours(ledger.path):
        with suppress(InputError, ValueError, BadZipFile):  # it may be damaged, or no ledger at all
            if theirs := ledger.unknown(looks_in(Ledger(path))):
                places.append(f"{path.parent.name}/{path.name}")
                every |= theirs
    if not places:
        return None
    looks = int(np.max(sum(every.values())))
    return Finding(
        kind=LOOKED_ELSEWHERE,
        severity="warning",
        message=f"These test items have also had {counted(looks, 'look')} that this run's ledger "
        f"does not count, in {listed(places, 4)}.",
        evidence={"looks": looks},
        fix="one --log-dir, or one --ledger, for every attempt",
    )


def note_looks_elsewhere(run: Run, ledger: Ledger, looks_in: Callable[[Ledger], Looks]) -> None:
    """The run keeps what was seen when it was tested, so its verdict is the same anywhere."""
    if found := looks_elsewhere(ledger, looks_in):
        run.findings = [found, *(one for one in run.findings if one.kind != LOOKED_ELSEWHERE)]
