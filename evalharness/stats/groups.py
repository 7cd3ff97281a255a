"""How much less a set of items tells when they come in groups."""

import math
from dataclasses import dataclass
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
        return cls(items, units, float(sizes @ sizes) / items, (np.cumsum(used) - 1)[codes])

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

        A sample with few errors says little on whether errors cluster. So one more deviation,
        of size `unseen`, is taken to cluster fully: a flawless model counts a group as one item.
        """
        if self.codes is None:
            return 1.0
        totals = self.totals(deviations)
        between = float(totals @ totals) * self.effective_units / self.freedom
        within = float(deviations @ deviations)
        if not within + unseen**2:
            return self.typical_size
        return max((between + unseen**2 * self.typical_size) / (within + unseen**2), 1.0)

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
