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
            for score, review in other.reviews.items() if _are_twins(run, other) else ():
                ours = run.reviews[score].labels_of(model) if score in run.reviews else 0
                if (theirs := review.labels_of(model)) > ours:
                    facts = {"other": other.id, "labelled": theirs, "run": run.id, "has": ours}
                    return Reason.of(LABELS_ELSEWHERE, model=model, **facts)
    return None


def _are_twins(one: Run, other: Run) -> bool:
    """New answers are a look, which the ledger counts. A study's data is its answers."""
    openings = [*one.openings, *other.openings]
    is_repeat = not openings or any(opening.replay for opening in openings)
    return is_repeat and one.data.fingerprint == other.data.fingerprint
