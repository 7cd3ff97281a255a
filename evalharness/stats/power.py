"""How many items a question needs."""

import math
from bisect import bisect_left
from statistics import NormalDist

from evalharness.core import ALPHA, Difference, Estimate
from evalharness.stats.groups import critical_value
from evalharness.stats.tails import HEAVIEST_TAIL

MOST = 10**12
"""A figure that would take more items is as good as on its margin."""
HALF = 0.5
"""The alpha of a second interval, too short to owe much to rare items."""


def items_needed(
    difference: Estimate,
    margin: float = 0,
    alpha: float = ALPHA,
    power: float = 0.8,
    half: Estimate | None = None,
    truth: float | None = None,
) -> int | None:
    """Roughly what `size` in all would put the interval on one side of `margin`; never less.

    `margin` is signed, on the scale of the value: "no more than 2 points lower" is -0.02.
    `alpha` is that of the interval given. The answer supposes a `truth`, by default the value
    observed, and is None when that sits on the margin or there is no interval.

    An end lies z * noise + z² * rare away. Noise shrinks as √n, and the allowance for rare items
    as n. `half`, the same figure at alpha `HALF`, tells them apart; without it all is noise.
    With a long tail both shrink more slowly, since the largest error grows as n to its index.
    """
    truth = difference.value if truth is None else truth
    if truth is None or math.isclose(truth, margin, abs_tol=1e-12):
        return None
    z, gap = critical_value(alpha), abs(truth - margin)
    if (parts := _parts(difference, half, z, truth > margin)) is None:
        return None
    (noise, rare), size = parts, difference.size[0]
    if isinstance(difference, Difference) and (
        other := _parts(difference, half, z, truth < margin)
    ):
        # The few items that differ may all lean one way, but more of them would not.
        noise = max(noise, (noise + other[0]) / 2)
    tail, luck = min(difference.tail or 0, HEAVIEST_TAIL), NormalDist().inv_cdf(power) / z

    def is_enough(items: int) -> bool:
        """An end must clear the gap with room for bad luck, which moves the allowance less."""
        seen = noise * (1 + luck) * (size / items) ** (1 / 2 - tail / 6)
        unseen = z**2 * rare * (1 + luck / 2) * (size / items) ** (1 - tail)
        return seen + unseen <= gap

    if is_enough(size):
        return size
    if (needed := bisect_left(range(MOST), True, lo=size, key=is_enough)) == MOST:
        return None
    step = 10 ** max(len(str(needed)) - 2, 0)
    return math.ceil(needed / step) * step


def _parts(
    found: Estimate, half: Estimate | None, z: float, downwards: bool
) -> tuple[float, float] | None:
    """Of one end: z * noise, and rare."""
    if (reach := _reach(found, downwards)) is None:
        return None
    z_half, rare = critical_value(HALF), 0.0
    if half and (short := _reach(half, downwards)) is not None:
        rare = min(max((reach / z - short / z_half) / (z - z_half), 0), reach / z**2)
    return reach - z**2 * rare, rare


def _reach(found: Estimate, downwards: bool) -> float | None:
    end = found.low if downwards else found.high
    return None if end is None or found.value is None else abs(found.value - end)


def smallest_detectable(
    n: float, disagreement: float = 0.1, alpha: float = ALPHA, power: float = 0.8
) -> float:
    """The least paired difference in accuracy that n items would show, by Connor's formula.

    `disagreement` is the share of items on which just one of the two models is right. Two
    models cannot differ by more than they disagree, so it is raised where it must be.
    """
    if n <= 0:
        return 1.0
    z, z_power = critical_value(alpha), NormalDist().inv_cdf(power)
    missed, found = 0.0, 1.0
    for _ in range(50):
        gap = (missed + found) / 2
        share = max(disagreement, gap)
        if gap * math.sqrt(n) >= z * math.sqrt(share) + z_power * math.sqrt(share - gap**2):
            found = gap
        else:
            missed = gap
    return found
