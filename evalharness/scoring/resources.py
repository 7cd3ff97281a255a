"""What a model costs to use: money, time and space. Each is kept as a `spent:` column."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalharness.core import Difference, Estimate, Problem
from evalharness.scoring.base import E, Scorer, Undefined
from evalharness.scoring.named import APART
from evalharness.scoring.outcomes import Outcomes
from evalharness.stats import Jackknife, jackknifed, paired_jackknifed

_POSITIVE = (0, math.inf)


@dataclass(frozen=True, eq=False)
class Resource(Scorer):
    """`function` gives each item's amount: NaN where it is unknown, `APART` if not sampled."""

    higher_is_better: bool | None = False
    bounds: tuple[float, float] = _POSITIVE
    fewest: int = 30
    unknown: str = ""

    def misfit(self, problem: Problem) -> str | None:
        return None

    def _usable(self, *models: Outcomes) -> tuple[Outcomes, ...]:
        every = [self.function(model) for model in models]
        if any(one is None for one in every) or not np.isfinite(every).all(axis=0).any():
            raise Undefined(self.unknown)
        sampled = np.flatnonzero(np.not_equal(every, APART).all(axis=0))
        return tuple(
            replace(model, prediction=own).take(sampled)
            for model, own in zip(models, every, strict=True)
        )

    def _value(self, outcomes: Outcomes, /) -> float:
        known = outcomes.take(~np.isnan(outcomes.prediction))
        return float(np.average(known.prediction, weights=known.weights))

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        known = outcomes.take(~np.isnan(outcomes.prediction))
        mean = Jackknife.of_mean(known.prediction, _POSITIVE, known.weights)
        return self._with_gaps(jackknifed(mean, known.grouping, alpha, _POSITIVE), known, outcomes)

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        both = ~np.isnan(candidate.prediction + baseline.prediction)
        ours, theirs = candidate.take(both), baseline.take(both)
        means = (
            Jackknife.of_mean(one.prediction, _POSITIVE, one.weights) for one in (ours, theirs)
        )
        found = paired_jackknifed(next(means), next(means), ours.grouping, alpha, _POSITIVE)
        return self._with_gaps(found, ours, candidate)

    def _with_gaps(self, found: E, known: Outcomes, every: Outcomes) -> E:
        """A request that failed may have been the dearest, so no rule rests on the others."""
        if gaps := len(every) - len(known):
            found.approximate, found.reason = True, f"unknown for {gaps:,} of {len(every):,} items"
        return found


class Size(Resource):
    """Measured once, and exactly."""

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        size = self._value(outcomes)
        return Estimate(value=size, low=size, high=size, n=len(outcomes), method="size")

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        gap = self._value(candidate) - self._value(baseline)
        return Difference(value=gap, low=gap, high=gap, n=len(candidate), method="size")

    def _value(self, outcomes: Outcomes, /) -> float:
        return float(np.nanmax(outcomes.prediction))

    def _qualified(self, found: E, usable: Outcomes, items: int) -> E:
        return found


RESOURCES: dict[str, Scorer] = {
    one.name: one
    for one in (
        Resource(
            "dollars_per_item",
            "Mean price of a language model's replies to an item",
            (),
            lambda outcomes: outcomes.dollars,
            unknown="the price is unknown; give `run` a --price for each model",
        ),
        Resource(
            "seconds_per_item",
            "Mean time that a model takes to answer an item",
            (),
            lambda outcomes: outcomes.seconds,
            unknown="it was not timed; a table's models are timed in their test, if a rule asks",
        ),
        Size(
            "megabytes",
            "Size of the saved model",
            (),
            lambda outcomes: outcomes.megabytes,
            unknown="only a model that was saved and tested has a size",
        ),
    )
}
