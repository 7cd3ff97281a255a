"""Looks at a run's test items that the project's other ledgers have counted.

They are told, and not added to the budget: naming another ledger is the way to begin a new count,
and a policy's `ledger` the way to forbid that.
"""

from collections.abc import Callable, Iterator
from zipfile import BadZipFile

import numpy as np

from evalharness.core import Finding, InputError, listed
from evalharness.core.errors import counted
from evalharness.core.finding import gravest_first
from evalharness.core.run import Run
from evalharness.store.ledger import BusyLedger, Ledger, Looks
from evalharness.store.neighbours import LEDGER_BUSY, LOOKED_ELSEWHERE, PATIENCE, neighbours


def looks_elsewhere(ledger: Ledger, looks_in: Callable[[Ledger], Looks]) -> Iterator[Finding]:
    """Those that our own ledger lacks, so neither a replay nor a copy of it adds any."""
    every, places, busy = Looks(), [], []
    for path in neighbours(ledger.path):
        place = f"{path.parent.name}/{path.name}"
        try:
            theirs = looks_in(Ledger(path, PATIENCE))
        except BusyLedger:
            busy.append(place)
        except (InputError, ValueError, BadZipFile):  # it may be damaged, or no ledger at all
            continue
        else:
            if theirs := ledger.unknown(theirs):
                places.append(place)
                every |= theirs
    if places:
        looks = int(np.max(sum(every.values())))
        yield Finding(
            kind=LOOKED_ELSEWHERE,
            severity="warning",
            message=f"These test items have also had {counted(looks, 'look')} that this run's "
            f"ledger does not count, in {listed(places, 4)}.",
            evidence={"looks": looks},
            fix="one --log-dir, or one --ledger, for every attempt",
        )
    if busy:
        yield Finding(
            kind=LEDGER_BUSY,
            severity="info",
            message=f"Another process had locked {listed(busy, 4)}, so any looks at these test "
            "items that were counted there are not known.",
        )


def note_looks_elsewhere(run: Run, ledger: Ledger, looks_in: Callable[[Ledger], Looks]) -> None:
    """The run keeps what was seen when it was tested, so its verdict is the same anywhere."""
    found = {one.kind: one for one in looks_elsewhere(ledger, looks_in)}
    kept = (one for one in run.findings if one.kind not in found)
    run.findings = gravest_first([*found.values(), *kept])
