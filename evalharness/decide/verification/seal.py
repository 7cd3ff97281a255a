"""Checks a run's account of its test set against its files, and against the ledger."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from evalharness.core import listed
from evalharness.core.policy import Policy
from evalharness.core.run import Run
from evalharness.data.keys import digest_keys
from evalharness.data.split import PARTS, TEST, VALIDATION
from evalharness.decide.verification.results import Check
from evalharness.decide.verification.stages import stage_faults
from evalharness.scoring.predictions import Predictions
from evalharness.store.ledger import ledger_of
from evalharness.store.predictions import SPLIT_FILE, intact, read_predictions, sealed_items
from evalharness.store.signature import opening_signature


def check_seal(run: Run) -> Check:
    if {model.kind for model in run.models} == {"imported"} and run.ledger:
        faults = list(_answer_faults(run, read_predictions(run)))
        return Check.of("look", faults, "The predictions are those whose look was recorded.")
    if run.ledger is None and not run.openings and SPLIT_FILE not in run.files:
        return Check.skipped("seal", "These results were made elsewhere, so they have no seal.")
    faults = [*_policy_faults(run), *_opening_faults(run)]
    parts = "split, the locked policy" if run.policy else "split"
    return Check.of("seal", faults, f"The {parts} and each opening agree with the predictions.")


def check_ledger(run: Run, named: Path | str | None) -> tuple[Check, int | None]:
    """Also the most looks that any of the run's test rows has had, as the ledger now stands."""
    if run.ledger is None:
        return Check.skipped("ledger", "This run was recorded in no ledger."), None
    ledger = ledger_of(run, named)
    if ledger is None and named:
        return Check.failure("ledger", f"{named} is not this run's ledger, {run.ledger.id}"), None
    if ledger is None:
        reason = f"Ledger {run.ledger.id} is not at hand, so later looks are unknown."
        return Check.skipped("ledger", reason), None
    faults = ["its age is not as the run says"] * (ledger.reference().created != run.ledger.created)
    looks = 0
    for ours in run.openings:
        theirs = ledger.opening(ours.entry)
        if theirs is None:
            faults.append(f"it has no entry {ours.entry}, so it may be an older copy")
        elif theirs.model_copy(update={"looks": ours.looks}) != ours:
            faults.append(f"entry {ours.entry} is not the opening that the run records")
        else:
            looks = max(looks, theirs.looks, ours.looks)
    return Check.of("ledger", faults, _agrees(run, looks)), looks


def looks_today(
    run: Run, named: Path | str | None = None, is_sound: bool = True
) -> tuple[Check, int | None]:
    """As `check_ledger`, but rows that this run left sealed may have been opened by another."""
    check, looks = check_ledger(run, named)
    if looks == 0 and run.split and run.status == "complete":
        ledger = ledger_of(run, named) if is_sound else None
        looks = ledger.looks_at_sealed(run.id, sealed_items(run)) if ledger else None
        check = check if check.failed else Check.of("ledger", [], _agrees(run, looks))
    return check, looks


def _agrees(run: Run, looks: int | None) -> str:
    assert run.ledger
    count = "unknown" if looks is None else looks
    whose = ", by other runs" * bool(looks and not run.openings)
    return f"Ledger {run.ledger.id} agrees. Looks at these test items so far: {count}{whose}."


def _policy_faults(run: Run) -> Iterator[str]:
    if run.policy and Policy.parse(run.policy.text).digest != run.policy.digest:
        yield "the locked policy does not match its digest"
    if run.policy and any(opening.time < run.policy.locked for opening in run.openings):
        yield "the policy was locked after the test set was opened"


def _opening_faults(run: Run) -> Iterator[str]:
    split = pd.read_parquet(intact(run, SPLIT_FILE))
    items, parts = split["item"].to_numpy(), split["part"].to_numpy()
    test, training = items[parts == TEST], items[parts <= VALIDATION]
    counts = dict(zip(PARTS, np.bincount(parts, minlength=len(PARTS)).tolist(), strict=True))
    if any(run.splits.get(part, 0) != count for part, count in counts.items()):
        yield f"the sizes of the splits are not those in {SPLIT_FILE}"
    if run.split is None or digest_keys(test) != run.split.test_digest:
        yield f"the test items are not those in {SPLIT_FILE}"
    if not run.scored_splits:
        return
    predictions = read_predictions(run)
    frame = predictions.frame
    if (frame["item"].isin(test) != (frame["split"] == "test")).any():
        yield "some predictions are on the wrong side of the split"
    if run.staging:
        yield from stage_faults(run, predictions, training)
        return
    yield from _answer_faults(run, predictions)
    for opening in run.openings:
        if opening_signature(run, opening.models, training) != opening.signature:
            yield "the settings, models or policy are not those under which the test was opened"


def _answer_faults(run: Run, predictions: Predictions) -> Iterator[str]:
    opened = {name for opening in run.openings for name in opening.models}
    tested = [name for name, part in predictions.blocks if part == "test"]
    if unrecorded := [name for name in tested if name not in opened]:
        yield f"no opening accounts for the test results of {listed(unrecorded)}"
    for opening in run.openings:
        if predictions.digest(opening.models, "test") != opening.predictions:
            yield f"the test predictions of {listed(opening.models)} are not those first made"
