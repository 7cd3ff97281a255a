"""Earlier tests of a run's candidate, on other items of the same data.

Fresh items are a first look, but a candidate that is tested until it passes has had more than one
chance. So the verdict names those tests.
"""

import json
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

from evalharness.core import Finding, InputError, listed
from evalharness.core.policy import VERDICT_FILE
from evalharness.core.run import Run
from evalharness.store import read_run
from evalharness.store.ledger import Ledger
from evalharness.store.recognition import Identity
from evalharness.store.stages import read_plan

TESTED_BEFORE = "tested_before"


def earlier_tests(run: Run, ledger: Ledger, identity: Identity) -> list[Finding]:
    """Those that are not known to have passed. Only these options steer a test to unused rows."""
    previous = run.settings.previous
    if not (run.candidate and (run.settings.split.fresh_test or previous)):
        return []
    others = [
        one for one in ledger.testers(identity, run.candidate) if one not in (run.id, previous)
    ]
    outcomes = {one: _outcome(run.path.parent / one) for one in reversed(others)}
    if not (told := [f"{one} ({word})" for one, word in outcomes.items() if word != "pass"]):
        return []
    message = (
        f"{run.candidate} was tested before, in {listed(told, 4)}. The intervals do not allow for "
        "a further chance to pass."
    )
    return [
        Finding(kind=TESTED_BEFORE, severity="info", message=message, evidence={"tests": len(told)})
    ]


def _outcome(folder: Path) -> str:
    """Stages show their result as they are asked, so that test may never have been gated."""
    word = "no verdict at hand"
    with suppress(InputError):
        if (run := read_run(folder)).staging:
            referee = resolve_name(run.problem.type.referee)(run, read_plan(run))
            referee.replay()
            if (word := referee.outcome) != "pass":
                return word
    with suppress(OSError, ValueError, KeyError, TypeError):
        word = str(json.loads((folder / VERDICT_FILE).read_bytes())["verdict"])
    return word
