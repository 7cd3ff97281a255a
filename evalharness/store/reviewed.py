"""People's labels are of answers, so a new run of the same answers must not shed them."""

from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.store.folder import read_run

LABELS_ELSEWHERE = "labels_elsewhere"
ON_A_JUDGES_WORD = ("unchecked_judge", "perhaps_judged")
"""The grounds of a verdict that labels in another run can undo."""


def label_files(logs: Path) -> list[Path]:
    return sorted(logs.glob("*/labels.parquet"))


def labels_elsewhere(run: Run, model: str) -> Reason | None:
    """Another run in the log folder, in which more of this model's same answers are labelled."""
    for file in label_files(run.path.parent):
        with suppress(InputError):
            other = read_run(file.parent)
            for score, review in other.reviews.items():
                ours = run.reviews[score].labels_of(model) if score in run.reviews else 0
                if (theirs := review.labels_of(model)) > ours and _are_twins(run, other, model):
                    facts = {"other": other.id, "labelled": theirs, "run": run.id, "has": ours}
                    return Reason.of(LABELS_ELSEWHERE, model=model, **facts)
    return None


def _are_twins(one: Run, other: Run, model: str) -> bool:
    """New answers are a look, which the ledger counts. A study's data is its answers."""
    openings = [*one.openings, *other.openings]
    if not openings:
        return one.data.fingerprint == other.data.fingerprint
    return any(each.replay for each in openings) and _repeats(one, other, model)


def _repeats(one: Run, other: Run, model: str) -> bool:
    """As the ledger tells, since a task and its log, or a table and its export, key items apart."""
    from evalharness.store.predictions import read_predictions
    from evalharness.store.sheets import Sheet

    found = [read_predictions(run, [model], "test") for run in (one, other)]
    if not all(each.blocks for each in found):
        return False
    ours, theirs = map(Sheet.of_predictions, found)
    return ours.has_answers_of(theirs, by_id=one.data.fingerprint == other.data.fingerprint)
