"""Where models part ways, item by item."""

from itertools import combinations
from typing import TypeGuard

import numpy as np
import pandas as pd

from evalharness.core import Dendrogram, InputError
from evalharness.decide.comparison.results import Flips
from evalharness.decide.evidence import Evidence
from evalharness.decide.named_code import scorer_of
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.scoring.corrected import judged_values, score_meant
from evalharness.scoring.named import APART, Named


def flips(evidence: Evidence, model: str, baseline: str, metric: str) -> Flips | None:
    """None where items are not simply right or wrong, or the metric is not made of those grades."""
    if not _can_flip(evidence) or is_corrected(evidence, metric):
        return None
    own = scorer_of(evidence.run, metric)
    if isinstance(own, Named) and not own.is_of_every_item:
        return None
    ours, theirs = _right(evidence, model, baseline)
    neither, broken, fixed, both = np.bincount(2 * ours + theirs, minlength=4).tolist()
    return Flips(both_right=both, fixed=fixed, broken=broken, both_wrong=neither)


def is_corrected(evidence: PredictionEvidence, metric: str) -> bool:
    """Whether people's labels make this figure, while each item has only the judge's grade."""
    labels = f"human:{score_meant(metric, evidence.run.problem)}"
    return any(labels in evidence.outcomes(model).scores for model in evidence.models)


def flipped_items(evidence: Evidence, model: str, baseline: str) -> pd.DataFrame:
    """The items that just one of two models got right, those that `model` broke first.

    Columns: `item`, `row` and `id` where known, `target`, `before`, `after` and `change`.
    """
    if not _can_flip(evidence):
        raise InputError("Only items that are right or wrong can flip, and these are numbers.")
    ours, theirs = _right(evidence, model, baseline)
    rows = np.concatenate([np.flatnonzero(theirs & ~ours), np.flatnonzero(ours & ~theirs)])
    stored = evidence.predictions.frame
    known = [name for name in ("item", "row", "id", "target") if name in stored]
    answer = evidence.run.problem.type.answer
    frame = pd.DataFrame({name: evidence.column(baseline, name).take(rows) for name in known})
    return frame.assign(
        before=evidence.column(baseline, answer).take(rows),
        after=evidence.column(model, answer).take(rows),
        change=np.where(ours[rows], "fixed", "broken"),
    ).reset_index(drop=True)


def changes(evidence: Evidence, model: str, baseline: str, metric: str) -> pd.DataFrame | None:
    """The items that flipped or, where each has a score, whose score moved: the worst first.

    The index is each item's place, and `change` says which way. None if items cannot change so.
    """
    if not isinstance(evidence, PredictionEvidence):
        return None
    problem, higher_is_better = evidence.run.problem, evidence.scale(metric).higher_is_better
    is_plain = problem.type.is_marked and metric == problem.type.scorers()[0].name
    if flips(evidence, model, baseline, metric):
        gain = np.subtract(*_right(evidence, model, baseline), dtype=float)
        found = pd.DataFrame({"change": np.where(gain > 0, "fixed", "broken")})
    elif higher_is_better is not None and (
        is_plain or score_meant(metric, problem) in problem.scores
    ):
        evidence.check_paired([model, baseline])
        sides = {"score": model, "baseline_score": baseline}
        values = {key: judged_values(metric, evidence.outcomes(one)) for key, one in sides.items()}
        found = pd.DataFrame(values).replace(APART, np.nan)
        # To lose a score is the worst change of all.
        merit = (found * (1 if higher_is_better else -1)).fillna(-np.inf)
        gain = (merit["score"] - merit["baseline_score"]).fillna(0).to_numpy()
        found["change"] = np.where(gain > 0, "better", "worse")
    else:
        return None
    moved = np.flatnonzero(gain)
    return found.take(moved[np.lexsort([evidence.column(model, "row").take(moved), gain[moved]])])


def err_alike(evidence: Evidence) -> Dendrogram | None:
    """UPGMA on how often, or for numbers how far, each two models' answers differ."""
    from scipy.cluster.hierarchy import linkage

    if not isinstance(evidence, PredictionEvidence) or len(evidence.models) < 3:
        return None
    kind = evidence.run.problem.type
    if not (kind.is_right_or_wrong or kind.is_quantity or kind.is_marked):
        return None
    evidence.check_paired(evidence.models)
    answers = [evidence.outcomes(model).prediction for model in evidence.models]
    if kind.is_right_or_wrong:
        distance = "share of items answered differently"
        pairs = combinations(map(np.nan_to_num, answers), 2)
        distances = [
            (one != other).reshape(len(one), -1).any(axis=1).mean() for one, other in pairs
        ]
    else:
        distance, scored = "mean gap between answers", np.isfinite(answers).all(axis=0)
        if not scored.any():
            return None
        distances = [np.abs(one - other)[scored].mean() for one, other in combinations(answers, 2)]
    merges = linkage(np.array(distances, float), "average").tolist()
    return Dendrogram(labels=evidence.models, linkage=merges, distance=distance)


def _can_flip(evidence: Evidence) -> TypeGuard[PredictionEvidence]:
    return isinstance(evidence, PredictionEvidence) and evidence.run.problem.type.is_right_or_wrong


def _right(evidence: PredictionEvidence, model: str, baseline: str) -> list[np.ndarray]:
    evidence.check_paired([model, baseline])
    return [evidence.outcomes(name).correct for name in (model, baseline)]
