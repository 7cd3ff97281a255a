"""How much less a set of items tells when they come in groups, or follow one another in time.

The variance is multiplied by a design effect, measured from the groups' totals and never below 1.
The t quantile has Kish's effective number of groups, less one, as its degrees of freedom. In time,
whatever consecutive stretches vary beyond independent rows is added, and they count as the groups.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from evalharness.stats.weights import Weights, relative

STRETCHES = 8
"""Few and long, since errors can run on for weeks. The t quantile pays for their being few."""


@dataclass(frozen=True, eq=False)
class Grouping:
    """Items sorted into independent units. Without codes, each item is a unit of its own."""

    items: int
    units: int
    typical_size: float = 1.0
    """The size of the group that a randomly chosen item is in."""
    codes: np.ndarray | None = None
    sizes: np.ndarray = field(default_factory=lambda: np.ones(0))
    moments: np.ndarray | None = None
    """Each item's place in time, if its error may be like those of its neighbours."""
    weights: Weights = None

    @classmethod
    def of(cls, groups: "np.ndarray | Self | None", items: int) -> Self:
        if isinstance(groups, cls):
            return groups
        if groups is None or not items:
            return cls(items, items)
        codes = np.asarray(groups)
        if codes.dtype.kind not in "iu" or codes.min() < 0 or codes.max() > 20 * items:
            codes = np.unique(codes, return_inverse=True)[1]
        sizes = np.bincount(codes)
        used = sizes > 0
        units = int(used.sum())
        if units == items:
            return cls(items, items)
        dense = (np.cumsum(used) - 1)[codes]
        return cls(items, units, float(sizes @ sizes) / items, dense, sizes[used].astype(float))

    def in_time(self, moments: np.ndarray | None) -> Self:
        return self if moments is None or self.items < 2 else replace(self, moments=moments)

    def weighted(self, weights: Weights) -> Self:
        return self if weights is None else replace(self, weights=relative(weights))

    def among(self, kept: np.ndarray) -> Self:
        """The grouping of the items at these indices, or under this mask."""
        arrays = self.codes, self.moments, self.weights
        codes, moments, weights = (None if one is None else one[kept] for one in arrays)
        items = int(kept.sum()) if kept.dtype == bool else len(kept)
        return self.of(codes, items).in_time(moments).weighted(weights)

    @property
    def is_independent(self) -> bool:
        return self.codes is None and self.moments is None

    @cached_property
    def stretches(self) -> np.ndarray | None:
        """Each item's stretch of time. They are consecutive, and hold equally many items."""
        if self.moments is None:
            return None
        places = np.argsort(np.argsort(self.moments, kind="stable"))
        return places * min(STRETCHES, self.items) // self.items

    @property
    def effective_units(self) -> float:
        """Kish's count: the number of groups when they are equal, fewer when some dominate."""
        if self.weights is None:
            return self.items / self.typical_size
        return self.items**2 / float(np.square(self.totals(self.weights)).sum())

    @property
    def freedom(self) -> float:
        units = self.effective_units
        return max((units if self.moments is None else min(units, STRETCHES)) - 1, 1)

    @property
    def bessel(self) -> float:
        """The correction to a variance measured about the units' own mean."""
        return self.effective_units / max(self.effective_units - 1, 1)

    def totals(self, values: np.ndarray) -> np.ndarray:
        return values if self.codes is None else np.bincount(self.codes, values, self.units)

    def design_effect(self, deviations: np.ndarray, unseen: float, company: float = 0) -> float:
        """The variance of a sum of centred `deviations`, over that of independent items.

        A sample may lack an item that deviates by `unseen`, and the `company` that errs with it.
        """
        return self._of_groups(deviations, unseen, company) + self._of_time(deviations)

    def skew_effect(self, design_effect: float) -> float:
        """What multiplies the items' own third moment, if errors fall on groups of every size."""
        likeness = min((design_effect - 1) / (self.typical_size - 1), 1)
        return 1 + likeness**2 * (float((self.sizes**3).sum()) / self.items - 1)

    def company(self, *models: np.ndarray) -> float:
        """How many others of its group err with an item, in the model whose errors gather most.

        Two models may differ in only a few groups, but each one's own errors show how groups go.
        """
        if self.codes is None:
            return 0.0
        found = [0.0]
        for values in models:
            strays = values - values.mean()
            totals = self.totals(strays)
            found.append(float(totals @ totals) / (float(strays @ strays) or 1) - 1)
        return max(found)

    def _of_time(self, deviations: np.ndarray) -> float:
        """What pairs of items add that share a stretch of time, and not a group."""
        if self.stretches is None or not deviations.any():
            return 0.0
        totals = np.bincount(self.stretches, deviations)
        cells = deviations
        if self.codes is not None:
            cells = np.bincount(self.codes * STRETCHES + self.stretches, deviations)
        between = float(totals @ totals) * len(totals) / (len(totals) - 1)
        added = max(between - float(cells @ cells), 0) / (float(deviations @ deviations) or 1)
        # A sample that lacks the worst spells looks both better and steadier than it should. And
        # errors that run on for much of a stretch run on into the next, which hides some of it.
        return added * (1.9 + min(2 * added * len(totals) / self.items, 1))

    def _of_groups(self, deviations: np.ndarray, unseen: float, company: float) -> float:
        """A sample with few errors says little on whether errors cluster. So half a deviation
        of size `unseen` is added that clusters fully: a flawless model counts a group as one item.
        """
        if self.codes is None:
            return 1.0
        totals, squares = self.totals(deviations), self.totals(deviations * deviations)
        between, within = float(totals @ totals), float(squares.sum())
        if not within or self.units == 1:
            return self.typical_size
        others, prior = self.typical_size - 1, unseen**2 / 2
        # Among singletons, a few sets of copies may hold no error by luck. How alike the members
        # of a group are does not depend on that luck.
        possible = float(squares @ (self.sizes - 1)) + prior * others
        likeness = max((between - within + prior * others) / possible, 0) if possible else 1.0
        # A sample that lacks the worst groups looks both better and steadier than it should, so
        # the most extreme one is added again, up to three times when members are alike.
        extreme = max(float((totals * totals - squares).max()), 0) * min(1 + 8 * likeness, 3)
        allowed = between * self.bessel + extreme
        as_copies = max(possible + within + prior, self.typical_size * (within + prior))
        observed = min(allowed + prior * self.typical_size, as_copies) / (within + prior)
        effect = max(observed, 1 + others * likeness)
        # Where errors gather, a few large groups hold most of them, and the sample may have none.
        # So one is added, of typical size, whose errors are as alike as those seen.
        lacking = company * self.typical_size * unseen**2 / (within + prior)
        return max(effect, min(effect + lacking, self.typical_size))

    def label(self, method: str) -> str:
        method += "" if self.weights is None else ", weighted"
        method += "" if self.codes is None else f", {self.units:,} groups"
        return method + ("" if self.moments is None else ", in stretches of time")


def critical_value(alpha: float, freedom: float = math.inf) -> float:
    """The two-sided quantile of Student's t, or of the normal distribution."""
    if freedom == math.inf:
        return -NormalDist().inv_cdf(alpha / 2)
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, alpha / 2))


def upper_tail(statistic: float, freedom: float) -> float:
    from scipy.special import stdtr

    return float(stdtr(freedom, -statistic))
