"""Metrics of numbers: regression errors, and the mean of a score given to each item."""

import math
from dataclasses import replace

import numpy as np

from evalharness.core import Estimate, InputError, Problem
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.shapes import Smooth
from evalharness.stats import BEYOND, UNBOUNDED, Jackknife, extrapolated, jackknifed
from evalharness.stats.weights import as_heavy, deviation, heft, pseudo_items, relative, rest

REGRESSION = ("regression",)
SPOILT = 2.8
"""A large error for a prediction meant for another item, in standard deviations of the target."""
SAMPLES = 6
"""An unseen error is no worse than the largest to expect in this many samples."""
TOGETHER = 0.35
"""The wildest target seldom meets the widest gap, so this much of their product is allowed for."""


def _unscored(outcomes: Outcomes) -> np.ndarray:
    return outcomes.unscored


def _largest(values: np.ndarray, outcomes: Outcomes, samples: float) -> float:
    """Of the values above 0, the largest to expect in this many samples."""
    if (codes := outcomes.grouping.codes) is not None:  # copies would make the tail look light
        values = np.unique(codes + 1j * values).imag
    return extrapolated(values, samples)


def _errors(outcomes: Outcomes) -> tuple[np.ndarray, float, float]:
    """The absolute errors, the largest that the next item might plausibly bring, and the error of
    a spoilt prediction, which is taken to be not far beyond that."""
    errors = np.abs(np.subtract(outcomes.prediction, outcomes.target, dtype=float))
    weights = relative(outcomes.weights)
    spread, squares = deviation(outcomes.target, weights), as_heavy(errors**2, weights)
    worst = math.sqrt(max(float(squares.max()), _largest(squares, outcomes, SAMPLES)))
    worst = worst or spread or 1.0
    return errors, worst, min(SPOILT * spread, BEYOND * worst) or worst


def _crowd(outcomes: Outcomes, power: int) -> float:
    """How many of the worst errors, to this power, the worst group to expect adds up to.

    The largest of all errors is no guide to a whole group's, but the groups' own totals are.
    """
    if outcomes.grouping.codes is None:
        return math.inf
    errors, worst, _ = outcomes.derived(_errors)
    sizes = as_heavy((errors / worst) ** power, relative(outcomes.weights))
    if not (totals := outcomes.grouping.totals(sizes)).any():
        return math.inf
    return max(float(totals.max()), extrapolated(totals, SAMPLES), 1)


def _shares(outcomes: Outcomes) -> tuple[np.ndarray | float, float]:
    """The items' weights, of mean 1, and that of a pseudo-item."""
    weights = relative(outcomes.weights)
    return 1.0 if weights is None else weights, heft(weights)


def _mae(outcomes: Outcomes) -> Jackknife:
    errors, worst, spoilt = outcomes.derived(_errors)
    mean = Jackknife.of_mean(errors, (0, worst), outcomes.weights)
    n = pseudo_items(len(errors), outcomes.weights)
    ruin = max(spoilt - mean.value, 0) / n
    return replace(mean, flip=None, ruin=ruin, crowd=_crowd(outcomes, power=1))


def _rmse(outcomes: Outcomes) -> Jackknife:
    (errors, worst, spoilt), (own, pseudo) = outcomes.derived(_errors), _shares(outcomes)
    n, squares = len(errors), own * errors**2
    total = squares.sum()
    value = float(np.sqrt(total / n))
    without = np.sqrt(np.maximum(total - squares, 0) / rest(n, own))
    fall = value - np.sqrt(total / (n + pseudo))
    rise = np.sqrt((total + pseudo * worst**2) / n) - value
    # Large errors add up as squares, so each of the several allowed for adds less than the first.
    several = 3 * outcomes.grouping.typical_size
    ruin = (np.sqrt((total + several * pseudo * spoilt**2) / n) - value) / several
    return Jackknife(value, value - without, fall, rise, ruin=ruin, crowd=_crowd(outcomes, power=2))


class _OfSquares(Smooth):
    def _pair(self, candidate: Outcomes, baseline: Outcomes) -> list[Jackknife]:
        """Two squared errors differ by twice the gap between the predictions, times the target's
        distance from their middle. Every row shows a gap, whatever its target. So a model may
        lose by a wild target on a side, met with its rival's widest lead towards that side.
        Squares have long tails, so the largest difference is also sought in more samples.
        """
        pair, models = super()._pair(candidate, baseline), (candidate, baseline)
        gaps = np.subtract(candidate.prediction, baseline.prediction, dtype=float)
        misses = as_heavy(
            candidate.target - baseline.prediction - gaps / 2, candidate.grouping.weights
        )
        wild = np.array([_largest(side * misses, candidate, samples=1) for side in (1, -1)])
        leads = np.maximum([-gaps.min(), gaps.max()], 0)

        def with_lapse(one: Jackknife, model: Outcomes, lead: np.ndarray) -> Jackknife:
            loss, worst = 2 * TOGETHER * float((wild * lead).max()), model.derived(_errors)[1]
            harm = -one.fall if self.higher_is_better else one.rise
            return replace(one, lapse=harm * min(loss / worst / worst, 1), samples=8)

        return [*map(with_lapse, pair, models, (leads, leads[::-1]))]


class RootMeanSquare(_OfSquares):
    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        """The root of the mean square's interval, since several large errors add up as squares."""
        value, (errors, worst, _) = self._value(outcomes), outcomes.derived(_errors)
        squares = Jackknife.of_mean((errors / worst) ** 2, (0, 1), outcomes.weights)
        squares = replace(squares, flip=None, crowd=_crowd(outcomes, power=2))
        found = jackknifed(squares, outcomes.grouping, alpha, self.bounds)
        low, high = (worst * math.sqrt(end or 0) for end in (found.low, found.high))
        found.value, found.low, found.high = value, min(low, value), max(high, value)
        return found


def _r2(outcomes: Outcomes) -> Jackknife:
    if outcomes.target.min() == outcomes.target.max():
        raise Undefined("every target has the same value")
    (errors, worst, spoilt), (own, pseudo) = outcomes.derived(_errors), _shares(outcomes)
    n, squares = len(errors), own * errors**2
    spreads = own * (outcomes.target - np.average(outcomes.target, weights=outcomes.weights)) ** 2
    error, spread = squares.sum(), spreads.sum()
    value = float(1 - error / spread)
    left = spread - spreads * n / rest(n, own)
    influence = np.where(left > 1e-9 * spread, (error - squares) / left - error / spread, 0)
    rise = error / spread - error / (spread + spreads.max())
    fall, ruin = pseudo * np.square([worst, spoilt]) / spread
    return Jackknife(value, influence, fall, rise, ruin=ruin, crowd=_crowd(outcomes, power=2))


class Explained(_OfSquares):
    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        """A target that wanders in time spreads further than one period shows, which raises R².
        So the upper end allows for more: 1.5 times what lies between the stretches."""
        found, stretches = super()._estimate(outcomes, alpha), outcomes.grouping.stretches
        if stretches is not None and found.high is not None:
            means = np.bincount(stretches, outcomes.target) / np.bincount(stretches)
            between = float(means[stretches].var() / outcomes.target.var())
            found.high = 1 - (1 - found.high) / (1 + 1.5 * between)
        return found


def check_bounds(values: np.ndarray, bounds: tuple[float, float], name: str) -> None:
    outside = values[(values < bounds[0] - 1e-9) | (values > bounds[1] + 1e-9)]
    if outside.size:
        raise InputError(
            f"{name} gave {outside[0]:g}, outside its declared range of {bounds[0]:g} to "
            f"{bounds[1]:g}. Correct the values or the range."
        )


def _score(outcomes: Outcomes) -> Jackknife:
    bounds = outcomes.problem.bounds or UNBOUNDED
    check_bounds(outcomes.prediction, bounds, "The score")
    return Jackknife.of_mean(outcomes.prediction, bounds, outcomes.weights)


class Declared(Smooth):
    """A scorer whose direction and range are those that the problem declares."""

    def direction(self, problem: Problem) -> bool:
        if problem.higher_is_better is None:
            raise InputError("Declare whether a higher or a lower score is better.")
        return problem.higher_is_better

    def range(self, problem: Problem) -> tuple[float, float]:
        return problem.bounds or UNBOUNDED


REGRESSION_SCORERS: list[Scorer] = [
    RootMeanSquare(
        "rmse",
        "Root mean squared error",
        REGRESSION,
        _rmse,
        False,
        (0, np.inf),
        fewest=50,
        skips=_unscored,
    ),
    Smooth("mae", "Mean absolute error", REGRESSION, _mae, False, (0, np.inf), skips=_unscored),
    Explained(
        "r2",
        "Share of variance explained",
        REGRESSION,
        _r2,
        True,
        (-np.inf, 1),
        fewest=50,
        skips=_unscored,
    ),
]
SCORE = Declared("score", "Mean of a score given to each item", ("score",), _score, skips=_unscored)
