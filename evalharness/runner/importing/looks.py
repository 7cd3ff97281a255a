"""Counts the look that scoring takes at its items."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from evalharness.core import Finding, InputError
from evalharness.core.finding import EVERY_METRIC, vouched
from evalharness.core.run import Run
from evalharness.core.seal import Opening
from evalharness.data.keys import Keys, cell_hashes
from evalharness.runner.elsewhere import note_looks_elsewhere
from evalharness.runner.stand_ins import stand_ins_among
from evalharness.scoring.predictions import FILE, Predictions
from evalharness.store import read_run
from evalharness.store.ledger import Ledger
from evalharness.store.logs import run_folders
from evalharness.store.predictions import read_predictions
from evalharness.store.recognition import Rescoring
from evalharness.store.sheets import Sheet


def record_look(run: Run, predictions: Predictions, ledger: Ledger, name: str | None) -> None:
    """Call it once the figures stand and before they are shown, so that a mistake is free."""
    if not ledger.has_scored():
        _record_earlier(run.path.parent, ledger)
    opening, rescoring = _record(run, predictions, ledger, name)
    run.openings.append(opening)
    note_looks_elsewhere(
        run, ledger, lambda other: other.looks_at_answers(*_answers(run, predictions, name))
    )
    run.ledger = ledger.reference()
    if rescoring:
        run.findings += vouched([_rescored(rescoring)], run.settings.allow)


def _rescored(earlier: Rescoring) -> Finding:
    return Finding(
        kind="rescored",
        severity="warning",
        message=f"Run {earlier.run} scored the same predictions, and here they are with "
        f"{earlier.edit}. An edit that is made once the results are known can pass any model.",
        fix="undo the edit",
        undermines=[EVERY_METRIC],
        vouch="rescored",
    )


def _record_earlier(logs: Path, ledger: Ledger) -> None:
    """Format 1 kept no ledger for `score`, and its looks were taken all the same."""
    for folder in reversed(run_folders(logs)):
        with suppress(InputError):
            run = read_run(folder)
            if run.ledger is None and run.account.has_items and FILE in run.files:
                _record(run, read_predictions(run), ledger, None)


def _record(
    run: Run, predictions: Predictions, ledger: Ledger, name: str | None
) -> tuple[Opening, Rescoring | None]:
    models = [one.name for one in run.models]
    digest = predictions.digest(models, "test")
    sheet, targets = _answers(run, predictions, name)
    if (stand_ins := stand_ins_among(run, predictions)) is not None:
        sheet = sheet.also_without(stand_ins)
    return ledger.score(run.id, sheet, targets, models, digest)


def _answers(run: Run, predictions: Predictions, name: str | None) -> tuple[Sheet, Keys]:
    """Their sheet, and their targets hashed as a table's are."""
    sheet = Sheet.of_predictions(predictions, run.source.overrides.get("files", []), name)
    if "target" not in predictions.frame:
        return sheet, np.zeros(len(sheet.ids), np.uint64)
    rows = predictions.blocks[run.models[0].name, "test"]
    return sheet, cell_hashes(predictions.frame["target"].take(rows))
