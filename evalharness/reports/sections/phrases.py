"""Sentences that more than one part of a report, or more than one format, needs."""

from contextlib import suppress
from datetime import datetime

from evalharness.core import InputError
from evalharness.core.policy import columns_of
from evalharness.core.run import Run
from evalharness.core.wording import DIRECTIONS
from evalharness.decide.named_code import scorer_of
from evalharness.reports.dossier import Dossier

NO_DECISION = "No release decision was made."
_PLAINER = {
    "macro_f1": "A balance of misses and false alarms from 0 to 1, with every class weighted alike",
    "rmse": "The typical size of an error in the target's units, with large errors weighing more",
    "sensitivity": "Of the items that truly are positive, the share that the model finds",
    "specificity": "Of the items that are not positive, the share that the model clears",
    "ap": "How well objects are found and boxed, from 0 to 1 (COCO's mean average precision)",
}


def when(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def decision(dossier: Dossier) -> str:
    return dossier.verdict.headline if dossier.verdict else NO_DECISION


def meaning(run: Run, metric: str) -> str:
    if stated := run.account.meanings.get(metric):
        return f"{stated}."
    info, told = run.metrics.get(metric), "A measure of the user's own"
    # A user's scorer may be loaded on one machine and not on another, so it is never quoted.
    with suppress(InputError):
        if not (scorer := scorer_of(run, metric)).source:
            told = _PLAINER.get(metric, scorer.summary)
    direction = info and f"; {DIRECTIONS[info.higher_is_better]}"
    return f"{told}{direction or ''}."


def look_count(dossier: Dossier) -> int:
    judged = dossier.verdict and dossier.verdict.test_looks
    return max(dossier.stamp.looks or 0, dossier.run.test_looks, judged or 0)


def looks(dossier: Dossier) -> str | None:
    run, count = dossier.run, dossier.stamp.looks
    if not run.openings:
        return dossier.account.seal_at(count) if count else None
    known = look_count(dossier)
    told = f"The test items have been looked at {'once' if known == 1 else f'{known} times'}"
    if count is None:
        return f"{told} that this run knows of. Its ledger was not at hand to show later looks."
    return f"{told}.{' Each further look makes a lucky result more likely.' * (known > 1)}"


def unscored(dossier: Dossier) -> str | None:
    counts = {model.name: model.details[dossier.split].unscored for model in dossier.scored}
    return dossier.account.unscored(counts) if any(counts.values()) else None


def sliced_by(dossier: Dossier) -> list[str]:
    rules = dossier.verdict.rules if dossier.verdict else []
    ruled = [column for rule in rules for column in columns_of(rule.by)]
    compared = [one.column for one in dossier.comparison.slices] if dossier.comparison else []
    return [*dict.fromkeys([*ruled, *compared])]
