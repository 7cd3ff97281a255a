"""Intervals for any smooth statistic, from how far each item moves it.

An end allows for two things. The items seen give a standard error and a skew. And a sample can
lack a whole kind of item: one in twenty holds none of a kind of which it should hold three. So a
few pseudo-items stand for those. Where the items seen already stray that far, they add nothing.

Each metric says how bad a pseudo-item is, in `fall`, `rise`, `flip`, `ruin` and `lapse`. In an
unbounded difference it is the largest to expect in one or more such samples, more as the models'
errors are less alike, or a random item that is ruined.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate
from evalharness.stats.groups import Grouping, critical_value, upper_tail
from evalharness.stats.tails import extrapolated, long_tail
from evalharness.stats.weights import Weights, as_heavy, deviation, heft, relative, rest

UNBOUNDED = (-math.inf, math.inf)
METHOD = "jackknife"
GUESSED = "every item has the same value and no range is declared, so the spread is a guess"
PSEUDO_WEIGHT = 0.8
"""Pseudo-items for each unit of the squared quantile: 3.07 at 95%, and 7 at 99.7%.
With less, a model that made no error would pass at its margin over 5% of the time."""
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
    ruin: float = 0.0
    """How far spoiling the prediction of a random item would. No comparison allows for less."""
    overshoot: float = 0.0
    """A possible upward bias that the jackknife cannot see."""
    guessed: bool = False
    """Nothing shows the scale of `fall` and `rise`."""
    samples: float = 2.5
    """For models that share no error, how many more samples' largest difference to allow for."""
    lapse: float = 0.0
    """How far, up or down, one item could move this model's value and not its rival's."""
    crowd: float = math.inf
    """How many of its worst items the worst group adds up to, where that is known."""

    @classmethod
    def of_mean(
        cls, values: np.ndarray, bounds: tuple[float, float] = UNBOUNDED, weights: Weights = None
    ) -> Self:
        weights, (low, high) = relative(weights), bounds
        mean, own = float(np.average(values, weights=weights)), 1 if weights is None else weights
        strays, n = values - mean, len(values) / heft(weights)
        reach = BEYOND * float(np.abs(as_heavy(values, weights) - mean).max())
        constant, bounded = reach <= 1e-14 * abs(mean), math.isfinite(high - low)
        if constant:
            reach = max(abs(mean), 1)
        return cls(
            mean,
            own * strays / rest(len(values), own),
            fall=max(mean - low if math.isfinite(low) else reach, 0) / n,
            rise=max(high - mean if math.isfinite(high) else reach, 0) / n,
            flip=(high - low) / n if bounded else None,
            ruin=0 if bounded else (reach if constant else 2 * deviation(values, weights)) / n,
            guessed=constant and not bounded,
        )

    @property
    def bias(self) -> float:
        return -float(self.influence.sum())

    @property
    def reach(self) -> float:
        return max(self.fall, self.rise)

    def worst_group(self, grouping: Grouping) -> float:
        """How far a whole unseen group could move the value."""
        return self.reach * min(self.crowd, grouping.typical_size)

    def stratified(self, sizes: np.ndarray) -> Self:
        """For a statistic in which class sizes do not count, given the size of each item's class.

        The plain jackknife overstates the variance from a class of m items by m / (m - 1).
        """
        influence = self.influence * np.sqrt(np.where(sizes > 1, 1 - 1 / sizes, 1))
        return replace(self, influence=influence - influence.mean() + self.influence.mean())

    def __sub__(self, other: Self) -> "Jackknife":
        influence = self.influence - other.influence
        moves = [self.lapse, -other.lapse]
        if self.flip is not None and other.flip is not None:
            reach = max(self.flip, other.flip)
        else:
            sizes = np.abs(influence)
            # The less the two models share their errors, the further one may stray alone.
            both = float(self.influence @ self.influence + other.influence @ other.influence)
            apart = min(float(sizes @ sizes) / (both or 1), 1)
            reach = extrapolated(sizes, 1 + self.samples * apart)
            moves += [0.75 * float(influence.min()), 0.75 * float(influence.max())]
        reach = max(reach, self.ruin, other.ruin)
        fall, rise = max(reach, -min(moves)), max(reach, *moves)
        guessed = self.guessed and other.guessed
        return Jackknife(self.value - other.value, influence, fall, rise, guessed=guessed)


@dataclass(frozen=True)
class _Side:
    """What lies behind one end of an interval. Distances and skew run outwards from the value."""

    slack: float
    deviation: float
    skew: float
    pull: float
    """What one pseudo-item does."""
    bias: float = 0.0
    """What classes that were not drawn may do. Too noisy to move the end, it counts as error:
    in full from 95% up, and below that fading as pseudo-items do."""
    is_eased: bool = False

    def distance(self, quantile: float) -> float:
        """How far out the end lies.

        When eased, it is the plain end, or the cautious one at nearly twice the tail (4.6%
        for a 95% interval) if that is further, as in `wilson`. A strong skew shows errors that
        are truly lopsided, and there the cautious end keeps the whole quantile.
        """
        unseen = PSEUDO_WEIGHT * quantile**2 * self.pull
        error = math.hypot(self.deviation, self.bias * min(quantile**2 / 3.8, 1))
        if not self.is_eased:
            return self.slack + self._cautious(error, quantile, unseen)
        ease = 1 - min(2 * max(self.skew, 0), 1) ** 2
        eased = math.sqrt(max(quantile**2 - ease, 0))
        return self.slack + max(error * quantile, self._cautious(error, eased, unseen))

    def _cautious(self, error: float, quantile: float, unseen: float) -> float:
        """With a share s of the squared quantile spent on pseudo-items, the end lies
        s * unseen + sqrt(1 - s) * seen away. This is the furthest, over all s."""
        if self.skew > 0:  # Cornish and Fisher's term for a studentised mean
            seen = error * (quantile + self.skew * (2 * quantile**2 + 1) / 6)
        else:  # which on the short side would turn back at a small alpha
            seen = error * quantile / (1 - self.skew * quantile / 3)
        return seen if 2 * unseen <= seen else unseen + seen**2 / (4 * unseen)

    def wary_of_groups(self, item: float, whole: float) -> Self:
        """A sample that lacks the worst groups also understates how alike a group's items are.
        So allow for a pull beyond one `item`'s, in so far as it falls short of a `whole` group's.
        """
        doubt = (self.pull - item) * (1 - self.pull / whole) if whole else 0
        return replace(self, slack=self.slack + max(doubt, 0))

    def quantile(self, distance: float) -> float:
        short, long = 0.0, 1000.0
        for _ in range(40):
            middle = (short + long) / 2
            short, long = (middle, long) if self.distance(middle) < distance else (short, middle)
        return short


def _skews(
    scaled: np.ndarray, models: list[Jackknife], grouping: Grouping, effect: float
) -> list[float]:
    """What the skew may be, from influences in standard errors. Each end takes the worse."""
    totals = grouping.totals(scaled)
    skew = float((totals * totals) @ totals)
    if grouping.codes is not None:  # the few large groups may hold no error by luck
        return [skew, float((scaled * scaled) @ scaled) * grouping.skew_effect(effect)]
    if len(models) > 1 and all(one.flip is not None for one in models):
        # Less its own noise: one lopsided item is no skew, and bounded pseudo-items cover it.
        cubes = scaled * scaled * scaled
        return [skew * max(1 - float(cubes @ cubes) / (skew**2 or 1), 0)]
    return [skew]


def _sides(
    statistic: Jackknife,
    models: list[Jackknife],
    grouping: Grouping,
    overshoot: float,
    undershoot: float,
    bias: float = 0,
) -> tuple[_Side, _Side]:
    """The ends move out by the first two biases."""
    centred = statistic.influence + statistic.bias / grouping.items
    # An unbounded pseudo-item is already the worst of several samples, and comes alone.
    company = grouping.company(*(one.influence for one in models if one.flip is not None))
    worst_group = statistic.worst_group(grouping)
    effect = grouping.design_effect(centred, worst_group / grouping.typical_size, company)
    variance = effect * float(centred @ centred) * (1 - 1 / grouping.items)
    error = math.sqrt(variance)
    centred /= error or 1
    skews = _skews(centred, models, grouping, effect)

    def side(sign: int, pull: float, slack: float) -> _Side:
        lean = min(max(-1, *(sign * one for one in skews)), 1)
        pull = min(pull * min(effect, grouping.typical_size), worst_group)
        return _Side(slack, error, lean, pull, max(-sign * bias, 0))

    return side(-1, statistic.fall, overshoot), side(1, statistic.rise, undershoot)


def _ends(
    value: float, sides: tuple[_Side, _Side], quantile: float, bounds: tuple[float, float]
) -> tuple[float, float]:
    below, above = (side.distance(quantile) for side in sides)
    return min(max(value - below, bounds[0]), value), max(min(value + above, bounds[1]), value)


def _tail(grouping: Grouping, *statistics: Jackknife) -> float | None:
    """Two models that differ on few items have a lumpy difference, so their own tails count too."""
    if any(one.flip is not None for one in statistics):
        return None
    return long_tail(*(grouping.totals(one.influence) for one in statistics))


def jackknifed(
    statistic: Jackknife,
    groups: np.ndarray | Grouping | None = None,
    alpha: float = ALPHA,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Estimate:
    """The interval for a statistic that lies within `bounds`."""
    grouping = Grouping.of(groups, len(statistic.influence))
    biases = statistic.overshoot + max(statistic.bias, 0), max(-statistic.bias, 0)
    below, above = _sides(statistic, [statistic], grouping, *biases)
    below, above = (
        side.wary_of_groups(
            item, min(item * grouping.typical_size, statistic.worst_group(grouping))
        )
        for side, item in ((below, statistic.fall), (above, statistic.rise))
    )
    quantile = critical_value(alpha, grouping.freedom)
    low, high = _ends(statistic.value, (below, above), quantile, bounds)
    return Estimate(
        value=statistic.value,
        low=low,
        high=high,
        n=grouping.items,
        method=grouping.label(METHOD),
        reason=GUESSED if statistic.guessed else None,
        approximate=statistic.guessed,
        tail=_tail(grouping, statistic),
    )


def _crowd(change: Jackknife, models: list[Jackknife], grouping: Grouping) -> float:
    """A difference gathers in a group as either model's errors do, or as far as its own totals
    suggest. And a whole group may be ruined."""
    if math.isinf(crowd := max(one.crowd for one in models)):
        return crowd
    largest = extrapolated(np.abs(grouping.totals(change.influence)), 1 + models[0].samples)
    ruined = max(one.ruin for one in models) * grouping.typical_size
    return max(crowd, max(largest, ruined) / (change.reach or 1))


def paired_jackknifed(
    candidate: Jackknife,
    baseline: Jackknife,
    groups: np.ndarray | Grouping | None = None,
    alpha: float = ALPHA,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Difference:
    """The difference in a statistic. Its p is the alpha at which the interval would touch 0."""
    change = candidate - baseline
    grouping = Grouping.of(groups, len(change.influence))
    models, biases = [candidate, baseline], (candidate.overshoot, baseline.overshoot, change.bias)
    change = replace(change, crowd=_crowd(change, models, grouping))
    below, above = _sides(change, models, grouping, *biases)
    # Not with groups, of which a sample may lack the few that hold most of the difference.
    is_eased = grouping.codes is None
    sides = replace(below, is_eased=is_eased), replace(above, is_eased=is_eased)
    span = bounds[1] - bounds[0]
    low, high = _ends(change.value, sides, critical_value(alpha, grouping.freedom), (-span, span))
    towards_zero = sides[0] if change.value > 0 else sides[1]
    return Difference(
        value=change.value,
        low=low,
        high=high,
        p=2 * upper_tail(towards_zero.quantile(abs(change.value)), grouping.freedom),
        n=grouping.items,
        method=grouping.label(f"paired {METHOD}"),
        reason=GUESSED if change.guessed else None,
        approximate=change.guessed,
        tail=_tail(grouping, change, max(models, key=lambda one: one.reach)),
    )
