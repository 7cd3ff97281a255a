"""How far apart the highest and the lowest of several slices lie, as a difference or a ratio.

Each pair's interval is recovered from the two figures' own (Newcombe's method, which Donner and
Zou extend to ratios), so it keeps their care over rare outcomes, groups and weights.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evalharness.core import ALPHA, Estimate, figure, listed

Figures = list[dict[str, Estimate]]
"""Each slice's figure. If unscored items may go either way: at its highest, then its lowest."""
METHOD = "pairs of slices, Newcombe"


@dataclass(frozen=True)
class Gap:
    is_ratio: bool
    """The lowest over the highest, in place of the highest less the lowest."""
    span: float = math.inf
    """The greatest possible difference."""
    overlap: float = 0
    """The most that two figures can correlate, through groups that they share."""

    def estimate(self, figures_at: Callable[[float], Figures], alpha: float = ALPHA) -> Estimate:
        """One pair has the true gap, so the far end needs no allowance for the others. Any pair
        may seem far apart by chance, so the near end does."""
        plain = figures_at(alpha)
        higher, lower, pairs = plain[0], plain[-1], math.comb(len(plain[0]), 2)
        strict = figures_at(alpha / pairs) if pairs > 1 else plain
        n = sum(one.n for one in higher.values())
        known = [name for name in higher if None not in (higher[name].value, lower[name].value)]
        sure = [name for name in known if all(_is_sure(side[name]) for side in plain + strict)]
        weak = [f"{name} ({higher[name].reason})" for name in higher if name not in sure]
        doubt = f"too little is known of {listed(weak, 3)}" if weak else None
        if len(known) < 2:
            return Estimate.undefined(doubt or "there is only one slice", n)
        top = max(known, key=lambda name: higher[name].value or 0)
        bottom = min(reversed(known), key=lambda name: lower[name].value or 0)
        most, least = higher[top].value or 0, lower[bottom].value or 0
        if self.is_ratio and not most:
            return Estimate.undefined("the figure is 0 in every slice", n)
        nearest, furthest = (1, 0) if self.is_ratio else (0, self.span)
        value = self._end(plain, known, 0)
        near = self._end(strict, sure, -1) if len(sure) > 1 else nearest
        far = furthest if weak else self._end(plain, sure, 1)
        ends = [value, near, far if math.isfinite(far) else value]
        told = f"from {figure(least)} for {bottom} to {figure(most)} for {top}"
        return Estimate(
            value=value,
            low=min(ends),
            high=max(ends),
            n=n,
            method=METHOD,
            reason="; ".join(filter(None, [told, doubt])),
            approximate=math.isinf(far),
        )

    def _end(self, figures: Figures, names: list[str], side: int) -> float:
        """Over every ordered pair: the value (side 0), or its near (-1) or far (1) end."""
        tops, top_reach = _reaches([figures[0][name] for name in names], side)
        bottoms, reach = _reaches([figures[-1][name] for name in names], -side)

        def excess(scale: float) -> float:
            own = scale * top_reach[:, None]
            both = np.sqrt(own**2 + reach**2 + 2 * self.overlap * own * reach)
            found = scale * tops[:, None] - bottoms + side * both
            np.fill_diagonal(found, -np.inf)
            return float(found.max())

        if not self.is_ratio:
            return max(excess(1), 0)
        short, long = 0.0, 1.0  # The ratio by which the higher figures must shrink to leave none.
        for _ in range(52):
            middle = (short + long) / 2
            short, long = (middle, long) if excess(middle) <= 0 else (short, middle)
        return round(long, 14)


def _is_sure(found: Estimate) -> bool:
    return found.low is not None and found.high is not None and not found.approximate


def _reaches(figures: list[Estimate], side: int) -> tuple[np.ndarray, np.ndarray]:
    values = np.array([one.value for one in figures], float)
    ends = np.array([(one.low, one.value, one.high)[side + 1] for one in figures], float)
    return values, np.abs(ends - values)
