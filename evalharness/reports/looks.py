"""How often a run's test rows have been looked at today, by any run."""

from pathlib import Path

from evalharness.core.run import Run
from evalharness.decide import Check
from evalharness.decide.verification.seal import check_ledger
from evalharness.store.ledger import ledger_of
from evalharness.store.predictions import sealed_items


def looks_today(
    run: Run, named: Path | str | None = None, is_sound: bool = True
) -> tuple[Check, int | None]:
    """As `check_ledger`, but rows that this run left sealed may have been opened by another."""
    check, looks = check_ledger(run, named)
    if looks == 0 and run.split and run.status == "complete":
        ledger = ledger_of(run, named) if is_sound else None
        looks = ledger.looks_at_sealed(run.id, sealed_items(run)) if ledger else None
    return check, looks
