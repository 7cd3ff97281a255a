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
from evalharness.scoring.named import Named


def flips(evidence: Evidence, model: str, baseline: str, metric: str) -> Flips | None:
    """None where items are not simply right or wrong, or the metric is another of their scores."""
    if not _can_flip(evidence):
        return None
    own = scorer_of(evidence.run, metric)
    if isinstance(own, Named) and not own.is_of_every_item:
        return None
    ours, theirs = _right(evidence, model, baseline)
    neither, broken, fixed, both = np.bincount(2 * ours + theirs, minlength=4).tolist()
    return Flips(both_right=both, fixed=fixed, broken=broken, both_wrong=neither)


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
        distances = [np.count_nonzero(one != other) / len(one) for one, other in pairs]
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
