"""The shapes that a metric can take, each with an interval that needs no resampling."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalharness.core import Difference, Estimate
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.outcomes import Outcomes
from evalharness.stats import Grouping, Jackknife, jackknifed, paired_jackknifed
from evalharness.stats.means import mean, paired_means


def among(outcomes: Outcomes, counted: np.ndarray | None) -> Grouping:
    """The grouping of the items that a rate counts."""
    return outcomes.grouping if counted is None else outcomes.grouping.among(counted)


@dataclass(frozen=True, eq=False)
class Rate(Scorer):
    """A share of items. `function` gives the hits among the items that count, and their mask.

    The mask is None for all items, and must not depend on the model.
    """

    function: Callable[[Outcomes], tuple[np.ndarray, np.ndarray | None]]
    bounds: tuple[float, float] = (0, 1)
    fewest: int = 0

    def _value(self, outcomes: Outcomes, /) -> float:
        (hits, counted), weights = self.function(outcomes), outcomes.weights
        weights = weights if weights is None or counted is None else weights[counted]
        return float(np.average(hits, weights=weights))

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        hits, counted = self.function(outcomes)
        return mean(hits, among(outcomes, counted), alpha, self.bounds)

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        (ours, counted), (theirs, _) = self.function(candidate), self.function(baseline)
        return paired_means(ours, theirs, among(candidate, counted), alpha, self.bounds)


@dataclass(frozen=True, eq=False)
class Smooth(Scorer):
    """A metric whose `function` gives its value with each item's influence on it."""

    function: Callable[[Outcomes], Jackknife]
    fewest: int = 30

    def _jackknife(self, outcomes: Outcomes) -> Jackknife:
        with np.errstate(all="ignore"):
            found = self.function(outcomes)
            if not np.isfinite(found.value + np.abs(found.influence).max() ** 3):
                raise Undefined("some values are infinite or too large to score")
        return found

    def _value(self, outcomes: Outcomes, /) -> float:
        return self._jackknife(outcomes).value

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        bounds = self.range(outcomes.problem)
        return jackknifed(self._jackknife(outcomes), outcomes.grouping, alpha, bounds)

    def _pair(self, candidate: Outcomes, baseline: Outcomes) -> list[Jackknife]:
        return [self._jackknife(candidate), self._jackknife(baseline)]

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        ours, theirs = self._pair(candidate, baseline)
        bounds = self.range(candidate.problem)
        return paired_jackknifed(ours, theirs, candidate.grouping, alpha, bounds)
