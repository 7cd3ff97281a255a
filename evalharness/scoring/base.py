"""A scorer turns outcomes into a figure with an interval, and two models into a difference."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate, InputError, Problem
from evalharness.core.policy import Scale
from evalharness.scoring.outcomes import Outcomes, resolved
from evalharness.stats import UNBOUNDED, paired_resampling, resampling
from evalharness.stats.weights import are_alike

E = TypeVar("E", bound=Estimate)
FEWEST_GROUPS = 10


class Undefined(Exception):
    """Raised, with the reason, by a metric that has no value on these items."""


@dataclass(frozen=True, eq=False)
class Scorer:
    """A metric. Given only a `function` from outcomes to a number, it resamples for intervals.

    A subclass that knows better overrides `_value`, `_estimate` and `_difference`.
    """

    name: str
    summary: str
    kinds: tuple[str, ...]
    function: Callable[[Outcomes], Any]
    higher_is_better: bool | None = True
    bounds: tuple[float, float] = UNBOUNDED
    source: str | None = None
    """The file that defines a user's scorer."""
    fewest: int = 100
    """With fewer items than this the interval is marked approximate."""
    skips: Callable[[Outcomes], np.ndarray] | None = None
    """Which items must be left out, because "wrong" has no meaning for this metric."""
    remark: Callable[[Outcomes], str | None] | None = None
    """What a reader of the figure should know."""
    objection: Callable[[Problem], str | None] | None = None
    """Why a problem of the right kind still does not suit."""
    is_default: bool = True
    """Whether a run of its kind reports it without being asked."""
    is_share: bool = False
    """Whether it is a fraction, which a policy may mistake for a percentage."""

    def direction(self, problem: Problem) -> bool | None:
        """Whether higher is better; None if nothing says."""
        return self.higher_is_better

    def range(self, problem: Problem) -> tuple[float, float]:
        """The least and greatest possible values, infinite where there is none."""
        return self.bounds

    def scale(self, problem: Problem) -> Scale:
        return Scale(self.direction(problem), *self.range(problem), self.is_share)

    @property
    def columns(self) -> list[str]:
        """Those of the data that must be kept beside the predictions."""
        return []

    def misfit(self, problem: Problem) -> str | None:
        """Why this scorer does not apply to the problem, or None if it does."""
        if problem.kind not in self.kinds:
            return f"it is for {' or '.join(self.kinds)} problems, and this one is {problem.kind}"
        return self.objection(problem) if self.objection else None

    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        """The outcomes with each unscored item at this metric's best or worst."""
        return resolved(outcomes, best)

    def value(self, outcomes: Outcomes) -> float | None:
        """The figure alone, or None where it is undefined."""
        try:
            return self._value(*self._usable(outcomes))
        except Undefined:
            return None

    def estimate(self, outcomes: Outcomes, alpha: float = ALPHA) -> Estimate:
        try:
            (usable,) = self._usable(outcomes)
            return self._qualified(self._estimate(usable, alpha), usable, len(outcomes))
        except Undefined as reason:
            return Estimate.undefined(str(reason), len(outcomes))

    def difference(
        self, candidate: Outcomes, baseline: Outcomes, alpha: float = ALPHA
    ) -> Difference:
        """Candidate minus baseline, on the same items in the same order."""
        numbers = candidate.target.dtype.kind == "f"
        if not np.array_equal(candidate.target, baseline.target, equal_nan=numbers):
            raise InputError("Models can be compared only on the same items, in the same order.")
        if not are_alike(candidate.weights, baseline.weights):
            raise InputError("Models can be compared only with the same weights on their items.")
        try:
            ours, theirs = self._usable(candidate, baseline)
            return self._qualified(self._difference(ours, theirs, alpha), ours, len(candidate))
        except Undefined as reason:
            return Difference.undefined(str(reason), len(candidate))

    def _value(self, outcomes: Outcomes, /) -> float:
        value = self.function(outcomes)
        if value is None or not math.isfinite(value):
            raise Undefined(f"{self.name} has no finite value on these items")
        return float(value)

    def _resampled(self, outcomes: Outcomes, items: np.ndarray) -> float | None:
        # A function that worked on the items may still refuse a resample, say of one class.
        with suppress(InputError):
            return self.value(outcomes.take(items))
        return None

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        self._value(outcomes)
        return resampling(
            lambda items: self._resampled(outcomes, items),
            len(outcomes),
            outcomes.grouping,
            alpha,
            self.range(outcomes.problem),
        )

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        def change(items: np.ndarray) -> float | None:
            ours, theirs = self._resampled(candidate, items), self._resampled(baseline, items)
            return None if ours is None or theirs is None else ours - theirs

        self._value(candidate)
        self._value(baseline)
        low, high = self.range(candidate.problem)
        span = (low - high, high - low)
        return paired_resampling(change, len(candidate), candidate.grouping, alpha, span)

    def _doubt(self, outcomes: Outcomes) -> str | None:
        """Why the interval may cover less than it should."""
        grouping = outcomes.grouping
        if len(outcomes) < self.fewest:
            return f"approximate with under {self.fewest:,} items"
        if grouping.codes is None and grouping.effective_units < self.fewest:
            return f"approximate, since these weights leave under {self.fewest:,} items' worth"
        fewest_groups = max(FEWEST_GROUPS, min(self.fewest, 30))
        if self.fewest and grouping.codes is not None and grouping.effective_units < fewest_groups:
            return f"approximate with under {fewest_groups} groups of like size"
        return None

    def _usable(self, *models: Outcomes) -> tuple[Outcomes, ...]:
        if not len(models[0]):
            raise Undefined("there are no items")
        if self.skips is None:
            return models
        skipped = np.logical_or.reduce([self.skips(model) for model in models])
        if skipped.all():
            raise Undefined("no item was scored" + " for both models" * (len(models) > 1))
        return tuple(model.take(~skipped) for model in models) if skipped.any() else models

    def _qualified(self, found: E, usable: Outcomes, items: int) -> E:
        """The figure with all that a reader must know about it."""
        doubt = self._doubt(usable)
        notes = [
            f"on the {len(usable):,} scored items of {items:,}" if len(usable) < items else None,
            self.remark(usable) if self.remark else None,
            found.reason,
        ]
        if usable.grouping.units == 1 < len(usable):
            found.low = found.high = None
            if isinstance(found, Difference):
                found.p = None
            doubt = "all the items are in one group, so there is no interval"
        found.reason = "; ".join(filter(None, [*notes, doubt])) or None
        found.approximate |= doubt is not None
        return found
