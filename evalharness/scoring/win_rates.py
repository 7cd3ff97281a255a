"""A judge's preference for a model's replies over one opponent's, and the part of length in it."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate, Problem
from evalharness.core.problem import NamedScore
from evalharness.scoring.base import E, Scorer, Undefined
from evalharness.scoring.corrected import score_meant
from evalharness.scoring.named import Named
from evalharness.scoring.outcomes import Outcomes
from evalharness.stats import Jackknife, jackknifed, paired_jackknifed

WIN_RATE, AT_EQUAL_LENGTH, LENGTH_SHARE = "win_rate", "win_rate_at_equal_length", "length_share"
NEARLY_EQUAL = 1.25
"""The longer reply over the shorter."""
FEWEST_A_SIDE = 10
_MEANINGS = {
    WIN_RATE: "How often the judge prefers its reply, with a tie as half",
    AT_EQUAL_LENGTH: "Among only the pairs of nearly equal length, the mean of its win rates where "
    "its reply is the longer and where it is the shorter",
    "ties": "The share of pairs that the judge called a tie in both orders",
    "flips": "The share of pairs whose verdict changed when the replies were swapped",
    "first_wins": "How often the reply shown first won; 0.5 if position has no pull",
    LENGTH_SHARE: "Its reply's share of the characters in a pair; 0.5 if they are as long",
}


def length_share(own: np.ndarray | int, other: np.ndarray | int) -> np.ndarray:
    both = np.asarray(own + other, float)
    return np.divide(own, both, out=np.full_like(both, 0.5), where=both != 0)


def declare_win_rate(problem: Problem, opponent: str) -> None:
    """Say what the figures that came with a `win_rate` mean, and add the one that they give."""
    scores = problem.scores
    own = scores[WIN_RATE]
    if LENGTH_SHARE in scores:
        words = [*own.words[:1], AT_EQUAL_LENGTH]
        scores[AT_EQUAL_LENGTH] = NamedScore(words=words, judge=own.judge)
    for name in [name for name in _MEANINGS if name in scores]:
        score = scores[name] = scores.pop(name)  # so that they are shown in this order
        score.summary, score.bounds, score.is_grade = _MEANINGS[name], (0, 1), False
        score.opponent = opponent
        if name in (WIN_RATE, AT_EQUAL_LENGTH):
            score.higher_is_better = True
    if problem.headline == WIN_RATE:
        problem.kind = "score"
        scores.pop("accuracy", None)  # an importer's other name for a figure of 0s and 1s


def against_opponent(plain: Scorer, problem: Problem) -> Scorer:
    """A named score's scorer, with what a win rate needs beyond the mean of its column."""
    kinds = {WIN_RATE: WinRate, AT_EQUAL_LENGTH: AtEqualLength, LENGTH_SHARE: OfPairs}
    kind = kinds.get(score_meant(plain.name, problem))
    return kind(**vars(plain)) if kind and problem.opponent else plain


class OfPairs(Named):
    def estimate(self, outcomes: Outcomes, alpha: float = ALPHA) -> Estimate:
        """Nothing was measured of the opponent, so it has no interval that could pass a rule."""
        if _is_opponent(outcomes):
            reason = "the opponent has 0.5 by definition"
            return Estimate(value=0.5, n=len(outcomes), method="definition", reason=reason)
        return super().estimate(outcomes, alpha)


class Preference(OfPairs):
    def estimate(self, outcomes: Outcomes, alpha: float = ALPHA) -> Estimate:
        return _doubting_flips(super().estimate(outcomes, alpha), outcomes)

    def difference(
        self, candidate: Outcomes, baseline: Outcomes, alpha: float = ALPHA
    ) -> Difference:
        return _doubting_flips(super().difference(candidate, baseline, alpha), candidate, baseline)


def _known(name: str, outcomes: Outcomes) -> np.ndarray:
    values = outcomes.scores.get(f"score:{name}", np.empty(0))
    return values[np.isfinite(values)]


def _is_opponent(outcomes: Outcomes) -> bool:
    """Where pairs are judged in both orders, only it has a win rate without them."""
    is_unjudged = "flips" in outcomes.problem.scores and not len(_known("flips", outcomes))
    return is_unjudged and set(_known(WIN_RATE, outcomes)) == {0.5}


def _doubting_flips(found: E, *models: Outcomes) -> E:
    """A flip counts as half a win, so a judge that ignores the replies puts any model near 0.5.
    A coin flips on half of the pairs: a judge must do better by two standard errors."""
    for flips in (_known("flips", one) for one in models):
        if found.value is not None and flips.sum() > max(len(flips) / 2 - len(flips) ** 0.5, 0):
            doubt = f"the judge flipped on {flips.mean():.0%} of pairs, and a coin might do as well"
            found.approximate, found.reason = True, "; ".join(filter(None, [found.reason, doubt]))
            break
    return found


class WinRate(Preference):
    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        """With the standard error, by which leaderboards are read."""
        found, wins = super()._estimate(outcomes, alpha), outcomes.prediction
        totals = outcomes.grouping.totals(wins - wins.mean())
        if (count := len(totals)) > 1:
            found.standard_error = math.sqrt(totals @ totals * count / (count - 1)) / len(wins)
        return found


@dataclass(frozen=True, eq=False)
class AtEqualLength(Preference):
    """It fits no curve, so it says nothing where no replies are alike in length. Weighing the two
    sides alike gives 0.5 to a judge that only ever picks the longer reply."""

    def gaps(self, outcomes: Outcomes) -> np.ndarray:
        wins, share = self._pairs(outcomes)
        return np.isnan(wins + share)

    def _pairs(self, outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
        none = np.full(len(outcomes), np.nan)
        wins, share = (outcomes.scores.get(f"score:{n}", none) for n in (WIN_RATE, LENGTH_SHARE))
        is_partial = ~np.isnan(outcomes.scores.get(f"least:{WIN_RATE}", none))
        return np.where(is_partial, np.nan, wins), share

    def _usable(self, *models: Outcomes) -> tuple[Outcomes, ...]:
        return tuple(map(self._with_sides, models))

    def _with_sides(self, outcomes: Outcomes) -> Outcomes:
        (wins, share), gaps = self._pairs(outcomes), self.gaps(outcomes)
        if outcomes.at_best is None:
            share = np.where(gaps, np.nan, share)
        else:  # a pair that was not judged could be on either side
            wins, share = np.where(gaps, float(outcomes.at_best), wins), np.where(gaps, 0.5, share)
        is_near = abs(share - 0.5) <= NEARLY_EQUAL / (1 + NEARLY_EQUAL) - 0.5 + 1e-12
        sides = {"longer": is_near & (share >= 0.5), "shorter": is_near & (share <= 0.5)}
        for side, members in sides.items():
            if members.sum() < 2:
                raise Undefined(f"under 2 replies are just a little {side} than the opponent's")
        return replace(outcomes, prediction=wins, scores=sides)

    def _mean(self, outcomes: Outcomes) -> Jackknife:
        influence, halves = np.zeros(len(outcomes)), []
        for members in outcomes.scores.values():
            halves.append(Jackknife.of_mean(outcomes.prediction[members] / 2, (0, 0.5)))
            influence[members] += halves[-1].influence
        each = np.array([(one.fall, one.rise, one.flip) for one in halves])
        # A pair of exactly equal length is on both sides.
        reaches = each.sum(0) if np.logical_and(*outcomes.scores.values()).any() else each.max(0)
        return Jackknife(sum(one.value for one in halves), influence, *reaches)

    def _value(self, outcomes: Outcomes, /) -> float:
        return self._mean(outcomes).value

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        return jackknifed(self._mean(outcomes), outcomes.grouping, alpha, self.bounds)

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        means = self._mean(candidate), self._mean(baseline)
        found = paired_jackknifed(*means, candidate.grouping, alpha, self.bounds)
        if doubt := self._doubt(baseline):
            found.approximate, found.reason = True, f"the baseline's is {doubt}"
        return found

    def _doubt(self, outcomes: Outcomes) -> str | None:
        if min(members.sum() for members in outcomes.scores.values()) < FEWEST_A_SIDE:
            return f"approximate with under {FEWEST_A_SIDE} pairs on each side of equal length"
        return Scorer._doubt(replace(self, fewest=2 * FEWEST_A_SIDE), outcomes)
