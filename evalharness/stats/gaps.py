"""How far apart the highest and the lowest of several figures lie, as a difference or a ratio.

Each pair's interval is recovered from the two figures' own (Newcombe's method, which Donner and
Zou extend to ratios), so it keeps their care over rare outcomes, groups and weights.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalharness.core import Estimate


@dataclass(frozen=True)
class Pairs:
    """Every ordered pair of two or more figures. Each comes twice: as it stands when it is the
    higher of a pair, and as the lower, which differ if unscored items may go either way."""

    higher: Sequence[Estimate]
    lower: Sequence[Estimate]
    overlap: float = 0
    """The most that two figures can correlate, through groups that they share."""

    def gap(self, side: int) -> float:
        """The greatest difference (side 0), or the lower (-1) or upper (1) end for it."""
        return max(self._excess(1, side), 0)

    def ratio(self, side: int) -> float:
        """The least ratio: the one by which the higher figures must shrink to close that gap."""
        short, long = 0.0, 1.0
        for _ in range(52):
            middle = (short + long) / 2
            short, long = (middle, long) if self._excess(middle, side) <= 0 else (short, middle)
        return round(long, 14)

    def _excess(self, scale: float, side: int) -> float:
        tops, top_reach = _reaches(self.higher, side)
        bottoms, reach = _reaches(self.lower, -side)
        top_reach = scale * top_reach[:, None]
        both = np.sqrt(top_reach**2 + reach**2 + 2 * self.overlap * top_reach * reach)
        excess = scale * tops[:, None] - bottoms + side * both
        np.fill_diagonal(excess, -np.inf)
        return float(excess.max())


def _reaches(figures: Sequence[Estimate], side: int) -> tuple[np.ndarray, np.ndarray]:
    values = np.array([one.value for one in figures], float)
    ends = np.array([(one.low, one.value, one.high)[side + 1] for one in figures], float)
    return values, np.abs(ends - values)
