"""A judged score, as people would have given it. Any mean of a value for each item will do.

For each name in `Problem.reviewed`, the outcomes of a model that was reviewed have two columns:
`human:NAME`, an item's mean label, and `filled:NAME`, the share of its replies that have one.
`filled` is 0 for a drawn item that came back empty, and NaN for an item that was not drawn.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate, Problem
from evalharness.core.review import JUDGED
from evalharness.scoring.base import E, Scorer, Undefined
from evalharness.scoring.named import APART, names_for
from evalharness.scoring.outcomes import Outcomes
from evalharness.stats.correction import corrected_difference, corrected_mean


class Labels(NamedTuple):
    judged: np.ndarray
    human: np.ndarray
    filled: np.ndarray

    def at(self, end: float) -> np.ndarray:
        """The labels, with whatever was drawn and left empty put at this end of the scale."""
        if not (short := self.filled < 1).any():
            return self.human
        if np.isinf(end):
            raise Undefined("an empty label could have any value, since no --bounds were declared")
        mixed = np.nan_to_num(self.human) * self.filled + end * (1 - self.filled)
        return np.where(short, mixed, self.human)


def score_meant(name: str, problem: Problem) -> str:
    """The one name, among those of a figure, under which its items' values are kept."""
    meant = list(dict.fromkeys(names_for(name, problem.scores)))
    return (problem.scores[meant[0]].same_as or meant[0]) if len(meant) == 1 else name


def judged_name(name: str, problem: Problem) -> str:
    """What the judge's own figure is called, once `name` is the corrected one."""
    score = score_meant(name, problem)
    return JUDGED + (score if score in problem.scores and score != problem.headline else "score")


def judged_values(name: str, outcomes: Outcomes) -> np.ndarray:
    score = score_meant(name, outcomes.problem)
    if score not in outcomes.problem.scores:
        return outcomes.prediction
    return outcomes.scores.get(f"score:{score}", np.full(len(outcomes), np.nan))


@dataclass(frozen=True, eq=False)
class Corrected(Scorer):
    """Where nothing was drawn, as among validation items, it is the judge's figure."""

    judge: Scorer = field(kw_only=True)
    score: str = field(kw_only=True)

    @classmethod
    def of(cls, judge: Scorer, problem: Problem) -> "Corrected":
        summary = f"{judge.summary}, corrected by human labels"
        scale = judge.direction(problem), judge.range(problem)
        own = judge.name, summary, judge.kinds, judge.function
        return cls(*own, *scale, judge=judge, score=score_meant(judge.name, problem))

    def is_drawn(self, outcomes: Outcomes) -> bool:
        return f"filled:{self.score}" in outcomes.scores

    def drawn(self, outcomes: Outcomes) -> int:
        return int(np.isfinite(outcomes.scores[f"filled:{self.score}"]).sum())

    def empty(self, outcomes: Outcomes) -> int:
        return int((outcomes.scores[f"filled:{self.score}"] < 1).sum())

    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        """The draw is of unscored items too, so only its own gaps are left to resolve."""
        if self.is_drawn(outcomes):
            return replace(outcomes, at_best=best)
        return self.judge.resolved(outcomes, best)

    def value(self, outcomes: Outcomes) -> float | None:
        return self.estimate(outcomes).value

    def estimate(self, outcomes: Outcomes, alpha: float = ALPHA) -> Estimate:
        if not self._is_corrected(outcomes):
            return self.judge.estimate(outcomes, alpha)
        outcomes = outcomes.take(judged_values(self.score, outcomes) != APART)
        labels, alpha = self._labels(outcomes), alpha * outcomes.problem.reviewed[self.score]
        try:
            human = self._resolved(labels, outcomes)
        except Undefined as reason:
            return Estimate.undefined(str(reason), len(outcomes))
        found = corrected_mean(labels.judged, human, outcomes.grouping, alpha, self.bounds)
        return _qualified(found, outcomes)

    def difference(
        self, candidate: Outcomes, baseline: Outcomes, alpha: float = ALPHA
    ) -> Difference:
        models = self._beside(candidate, baseline), self._beside(baseline, candidate)
        if not any(map(self._is_corrected, models)):
            return self.judge.difference(candidate, baseline, alpha)
        if not all(map(self._is_corrected, models)):
            return Difference.undefined("only one of the models has human labels", len(candidate))
        kept = np.all([judged_values(self.score, one) != APART for one in models], axis=0)
        candidate, baseline = (one.take(kept) for one in models)
        ours, theirs = self._labels(candidate), self._labels(baseline)
        # What one model left empty must count, even if the other's draw did not reach it.
        empty = (ours.filled < 1) | (theirs.filled < 1)
        for one in (ours, theirs):
            one.filled[empty & np.isnan(one.filled)] = 0
        try:
            human = self._resolved(ours, candidate), self._resolved(theirs, baseline)
        except Undefined as reason:
            return Difference.undefined(str(reason), len(candidate))
        share, judged = candidate.problem.reviewed[self.score], (ours.judged, theirs.judged)
        found = corrected_difference(judged, human, candidate.grouping, alpha * share, self.bounds)
        found.p = found.p and min(found.p / share, 1.0)
        return _qualified(found, candidate)

    def _beside(self, own: Outcomes, other: Outcomes) -> Outcomes:
        """An opponent draws with itself, whoever judges, so it has every label that is needed."""
        named, judged = own.problem.scores.get(self.score), judged_values(self.score, own)
        was_judged = not np.isnan(own.scores.get("score:flips", np.nan)).all()
        is_opponent = named and named.opponent and not (was_judged or (abs(judged - 0.5) > 0).any())
        if not is_opponent or self.is_drawn(own) or not self._is_corrected(other):
            return own
        filled = np.where(np.isnan(other.scores[f"filled:{self.score}"]), np.nan, 1.0)
        labels = {f"filled:{self.score}": filled, f"human:{self.score}": filled / 2}
        return replace(own, scores=own.scores | labels)

    def _is_corrected(self, outcomes: Outcomes) -> bool:
        """Until some labels are back, the draw bears only on the worst case."""
        has_labels = f"human:{self.score}" in outcomes.scores
        return has_labels or (self.is_drawn(outcomes) and outcomes.at_best is not None)

    def _labels(self, outcomes: Outcomes) -> Labels:
        judged, filled = (
            judged_values(self.score, outcomes),
            outcomes.scores[f"filled:{self.score}"],
        )
        human = outcomes.scores.get(f"human:{self.score}", np.full(len(outcomes), np.nan))
        named = outcomes.problem.scores.get(self.score)
        if named.is_grade if named else outcomes.problem.type.is_right_or_wrong:
            # As in the judge's figure, an item with no answer is wrong.
            is_wrong = np.isnan(judged) & (filled == 0) & (filled > 0).any()
            judged, human = np.nan_to_num(judged), np.where(is_wrong, 0, human)
        return Labels(judged, human, filled.copy())

    def _resolved(self, labels: Labels, outcomes: Outcomes) -> np.ndarray:
        if outcomes.at_best is None:
            return labels.human
        return labels.at(self.bounds[outcomes.at_best == (self.higher_is_better is not False)])


def as_judged(name: str, judge: Scorer) -> Scorer:
    return replace(judge, name=name, summary=f"{judge.summary}, on the judge's word alone")


def _qualified(found: E, outcomes: Outcomes) -> E:
    if outcomes.grouping.units == 1 < len(outcomes):
        found.approximate, found.reason = True, "all the items are in one group"
    return found
