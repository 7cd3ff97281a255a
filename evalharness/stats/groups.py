"""How much less a set of items tells when they come in groups."""

import math
from dataclasses import dataclass, field
from statistics import NormalDist
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Grouping:
    """Items sorted into independent units. Without codes, each item is a unit of its own."""

    items: int
    units: int
    typical_size: float = 1.0
    """The size of the group that a randomly chosen item is in."""
    codes: np.ndarray | None = None
    sizes: np.ndarray = field(default_factory=lambda: np.ones(0))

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

    @property
    def effective_units(self) -> float:
        """Kish's count: the number of groups when they are equal, fewer when some dominate."""
        return self.items / self.typical_size

    @property
    def freedom(self) -> float:
        return max(self.effective_units - 1, 1)

    def totals(self, values: np.ndarray) -> np.ndarray:
        return values if self.codes is None else np.bincount(self.codes, values, self.units)

    def design_effect(self, deviations: np.ndarray, unseen: float) -> float:
        """The variance of a sum of centred `deviations`, over what it would be without groups.

        A sample with few errors says little on whether errors cluster. So half a deviation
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
        allowed = between * self.effective_units / self.freedom + extreme
        as_copies = max(possible + within + prior, self.typical_size * (within + prior))
        observed = min(allowed + prior * self.typical_size, as_copies) / (within + prior)
        return max(observed, 1 + others * likeness)

    def label(self, method: str) -> str:
        return method if self.codes is None else f"{method}, {self.units:,} groups"


def critical_value(alpha: float, freedom: float = math.inf) -> float:
    """The two-sided quantile of Student's t, or of the normal distribution."""
    if freedom == math.inf:
        return -NormalDist().inv_cdf(alpha / 2)
    from scipy.special import stdtrit

    return -float(stdtrit(freedom, alpha / 2))


def upper_tail(statistic: float, freedom: float) -> float:
    from scipy.special import stdtr

    return float(stdtr(freedom, -statistic))
