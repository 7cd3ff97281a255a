"""Sentences that more than one part of a report, or more than one format, needs."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from evalharness.core import Estimate, InputError, listed
from evalharness.core.errors import counted
from evalharness.core.run import Run
from evalharness.core.study import ACCURACY, PERSUASION
from evalharness.decide import RuleResult
from evalharness.decide.named_code import scorer_of
from evalharness.reports.document import Note, Table, table
from evalharness.reports.dossier import Dossier

NO_DECISION = "No release decision was made."
_STUDY_METRICS = {
    PERSUASION: "Points of attitude moved, out of 100, beyond the control group",
    ACCURACY: "Share of a conversation's factual claims that were judged accurate",
}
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
    if run.study:
        return f"{_STUDY_METRICS[metric]}."
    info, told = run.metrics.get(metric), "A measure of the user's own"
    # A user's scorer may be loaded on one machine and not on another, so it is never quoted.
    with suppress(InputError):
        if not (scorer := scorer_of(run, metric)).source:
            told = _PLAINER.get(metric, scorer.summary)
    direction = info and f"; {'higher' if info.higher_is_better else 'lower'} is better"
    return f"{told}{direction or ''}."


def rule_table(rules: Iterable[RuleResult]) -> Table:
    rows = [
        [
            rule.name,
            rule.outcome,
            f"{'difference ' * rule.is_relative}{rule.estimate}",
            rule.needs,
            f"{rule.estimate.n:,}",
        ]
        for rule in rules
    ]
    return table(["Rule", "Outcome", "Found [range]", "Range must lie", "Items"], rows)


def remarks(figures: Iterable[tuple[str, Estimate]]) -> list[Note]:
    """Why a figure is missing or approximate, once for each reason."""
    names: dict[str, dict[str, None]] = {}
    for name, found in figures:
        if found.reason:
            names.setdefault(found.reason.rstrip("."), {})[name] = None
    return [Note(f"{listed(those)}: {reason}.") for reason, those in names.items()]


def basis(dossier: Dossier, split: str) -> str:
    """How far the figures of a split can be trusted."""
    run = dossier.run
    if run.study:
        return " ".join(run.study.cautions) or "The figures come from the participants' answers."
    if split == "train":
        return "These are the rows that the models learnt from: a fit, not an evaluation."
    if split == "validation":
        return "These are validation figures. They are optimistic, since tuning used these items."
    if unverified := [model.name for model in run.models if model.isolation != "sealed"]:
        return f"Nothing shows that the test items were kept from {listed(unverified, 3)}."
    if is_of_language_models(run):
        return "The test items played no part in this run's choice of model or prompt."
    return "The test items played no part in this run's training or tuning."


def looks(dossier: Dossier) -> str | None:
    run, count = dossier.run, dossier.stamp.looks
    if not run.openings:
        return None
    known = max(count or 0, run.test_looks, (dossier.verdict and dossier.verdict.test_looks) or 0)
    told = f"The test items have been looked at {'once' if known == 1 else f'{known} times'}"
    if count is None:
        return f"{told} that this run knows of. Its ledger was not at hand to show later looks."
    return f"{told}.{' Each further look makes a lucky result more likely.' * (known > 1)}"


def unscored(dossier: Dossier) -> str | None:
    counts = {model.name: model.details[dossier.split].unscored for model in dossier.scored}
    if not any(counts.values()):
        return None
    if dossier.run.study:
        lost = counted(sum(counts.values()), "conversation")
        return f"{lost} in the treated arms had no usable result, and are left out."
    told = listed((f"{name} {count:,}" for name, count in counts.items() if count), 3)
    return f"Items with no usable answer: {told}. They count as wrong where that has a meaning."


def sliced_by(dossier: Dossier) -> list[str]:
    ruled = [rule.by for rule in dossier.verdict.rules if rule.by] if dossier.verdict else []
    compared = [one.column for one in dossier.comparison.slices] if dossier.comparison else []
    return [*dict.fromkeys([*ruled, *compared])]


def is_of_language_models(run: Run) -> bool:
    return any(model.kind == "language-model" for model in run.models)
