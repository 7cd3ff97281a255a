"""Intervals for any smooth statistic, from how far each item moves it.

Give the items Dirichlet weights, and add a pseudo-item that pulls the statistic down for the
lower end and one that pulls it up for the upper. For a proportion, a whole pseudo-item gives the
Clopper-Pearson interval. The first three moments of the weighted statistic follow from the
jackknife, so nothing is drawn, and a gamma distribution with those moments gives the quantile.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate
from evalharness.stats.groups import Grouping, critical_value, upper_tail

UNBOUNDED = (-math.inf, math.inf)
METHOD = "Dirichlet jackknife"
GUESSED = "every item has the same value and no range is declared, so the spread is a guess"
PSEUDO_WEIGHT = 0.75
"""With less, a model that made no error would pass at its margin over 5% of the time."""
BEYOND = 1.5
"""With no bound to stand at, a pseudo-item is this many times the most extreme item seen."""


@dataclass(frozen=True, eq=False)
class Jackknife:
    """A statistic, and what single items do to it."""

    value: float
    influence: np.ndarray
    """The value, less the value with each item left out."""
    fall: float
    """How far one more item, as bad as is plausible, would lower the value."""
    rise: float
    flip: float | None = None
    """How far changing one prediction could move the value, where that is bounded."""
    overshoot: float = 0.0
    """A possible upward bias that the jackknife cannot see."""
    guessed: bool = False
    """Nothing shows the scale of `fall` and `rise`."""

    @classmethod
    def of_mean(cls, values: np.ndarray, bounds: tuple[float, float] = UNBOUNDED) -> Self:
        n, mean, (low, high) = len(values), float(values.mean()), bounds
        reach = BEYOND * float(np.abs(values - mean).max())
        constant, bounded = reach <= 1e-14 * abs(mean), math.isfinite(high - low)
        if constant:
            reach = max(abs(mean), 1)
        return cls(
            mean,
            (values - mean) / max(n - 1, 1),
            fall=max(mean - low if math.isfinite(low) else reach, 0) / n,
            rise=max(high - mean if math.isfinite(high) else reach, 0) / n,
            flip=(high - low) / n if bounded else None,
            guessed=constant and not bounded,
        )

    def __sub__(self, other: Self) -> "Jackknife":
        influence = self.influence - other.influence
        if self.flip is not None and other.flip is not None:
            reach = max(self.flip, other.flip)
        else:
            reach = PSEUDO_WEIGHT * float(np.abs(influence).max())
            own = max(self.fall, self.rise, other.fall, other.rise)
            if reach <= 1e-9 * min(self.fall + self.rise, other.fall + other.rise):
                reach = own  # the models move as one, so only their own spread gives a scale
        guessed = self.guessed and other.guessed
        return Jackknife(self.value - other.value, influence, reach, reach, guessed=guessed)


@dataclass(frozen=True)
class _Side:
    """The distribution behind one end of an interval, as a distance outwards from the value."""

    mean: float
    deviation: float
    skew: float

    def distance(self, quantile: float) -> float:
        """Wilson and Hilferty's cube, which turns a normal quantile into a gamma quantile."""
        step = (quantile - self.skew / 6) * self.skew / 6
        standard = (quantile - self.skew / 6) * (1 + step + step**2 / 3)
        return max(self.mean + self.deviation * standard, 0.0)

    def quantile(self, distance: float) -> float:
        standard = (distance - self.mean) / self.deviation
        root = math.cbrt(1 + self.skew * standard / 2)
        return 3 * standard / (1 + root + root**2) + self.skew / 6


def _sides(
    statistic: Jackknife, grouping: Grouping, overshoot: float, undershoot: float
) -> tuple[_Side, _Side]:
    bias = -float(statistic.influence.sum())
    centred = statistic.influence + bias / grouping.items
    totals = grouping.totals(centred)
    squares = totals * totals
    effect = grouping.design_effect(centred, max(statistic.fall, statistic.rise))
    variance = effect * float(centred @ centred) * (1 - 1 / grouping.items)
    third = float(squares @ totals)

    def side(sign: int, pull: float, slack: float) -> _Side:
        pull *= min(effect, grouping.typical_size)
        deviation = math.sqrt(variance + PSEUDO_WEIGHT * pull**2) or 1e-100
        skew = 2 * (sign * third + PSEUDO_WEIGHT * pull**3) / deviation**3
        mean = PSEUDO_WEIGHT * pull + max(-sign * bias, 0) + slack
        return _Side(mean, deviation, min(max(skew, -1.0), 3.0))

    return side(-1, statistic.fall, overshoot), side(1, statistic.rise, undershoot)


def _ends(
    value: float, sides: tuple[_Side, _Side], quantile: float, bounds: tuple[float, float]
) -> tuple[float, float]:
    below, above = (side.distance(quantile) for side in sides)
    return min(max(value - below, bounds[0]), value), max(min(value + above, bounds[1]), value)


def dirichlet(
    statistic: Jackknife,
    groups: np.ndarray | Grouping | None = None,
    alpha: float = ALPHA,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Estimate:
    """The interval for a statistic that lies within `bounds`."""
    grouping = Grouping.of(groups, len(statistic.influence))
    sides = _sides(statistic, grouping, statistic.overshoot, 0)
    low, high = _ends(statistic.value, sides, critical_value(alpha, grouping.freedom), bounds)
    return Estimate(
        value=statistic.value,
        low=low,
        high=high,
        n=grouping.items,
        method=grouping.label(METHOD),
        reason=GUESSED if statistic.guessed else None,
        approximate=statistic.guessed,
    )


def paired_dirichlet(
    candidate: Jackknife,
    baseline: Jackknife,
    groups: np.ndarray | Grouping | None = None,
    alpha: float = ALPHA,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Difference:
    """The difference in a statistic. Its p is the alpha at which the interval would touch 0."""
    change = candidate - baseline
    grouping = Grouping.of(groups, len(change.influence))
    sides = _sides(change, grouping, candidate.overshoot, baseline.overshoot)
    span = bounds[1] - bounds[0]
    low, high = _ends(change.value, sides, critical_value(alpha, grouping.freedom), (-span, span))
    towards_zero = sides[0] if change.value > 0 else sides[1]
    p = 2 * upper_tail(towards_zero.quantile(abs(change.value)), grouping.freedom)
    return Difference(
        value=change.value,
        low=low,
        high=high,
        p=min(p, 1.0) if change.value else 1.0,
        n=grouping.items,
        method=grouping.label(f"paired {METHOD}"),
        reason=GUESSED if change.guessed else None,
        approximate=change.guessed,
    )
