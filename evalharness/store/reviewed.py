"""People's labels are of answers, so a new run of the same answers must not shed them."""

from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.store.folder import read_run
from evalharness.store.ledger import ledger_of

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
            for score, review in other.reviews.items() if _are_twins(run, other, model) else ():
                ours = run.reviews[score].labels_of(model) if score in run.reviews else 0
                if (theirs := review.labels_of(model)) > ours:
                    facts = {"other": other.id, "labelled": theirs, "run": run.id, "has": ours}
                    return Reason.of(LABELS_ELSEWHERE, model=model, **facts)
    return None


def _are_twins(one: Run, other: Run, model: str) -> bool:
    """New answers are a look, which the ledger counts. A study's data is its answers."""
    openings = [*one.openings, *other.openings]
    if openings and not any(opening.replay for opening in openings):
        return False
    return one.data.fingerprint == other.data.fingerprint or _share_items(one, other, model)


def _share_items(one: Run, other: Run, model: str) -> bool:
    """A task and its log, or a table and its export, are the same items only to the ledger."""
    tests = [
        each.details.get("test") for each in (*one.models, *other.models) if each.name == model
    ]
    is_alike = len(tests) == 2 and len({test and test.n for test in tests}) == 1
    if not (is_alike and one.ledger and other.ledger and one.ledger.id == other.ledger.id):
        return False
    families = ledger.families() if (ledger := ledger_of(one)) else {}
    ours, theirs = ({families.get(each.entry) for each in run.openings} for run in (one, other))
    return bool(ours & theirs - {None})
