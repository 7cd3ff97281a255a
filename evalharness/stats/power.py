"""How many items a question needs."""

import math
from statistics import NormalDist

from evalharness.core import ALPHA, Estimate
from evalharness.stats.groups import critical_value


def items_needed(
    difference: Estimate, margin: float = 0, alpha: float = ALPHA, power: float = 0.8
) -> int | None:
    """Roughly what `size` in all would put the interval on one side of `margin`.

    `margin` is signed, on the scale of the value: "no more than 2 points lower" is -0.02.
    `alpha` is that of the interval given. The answer supposes that the true value is the one
    observed, and is None when that sits on the margin or has no interval.
    """
    value, low, high = difference.value, difference.low, difference.high
    if value is None or low is None or high is None or math.isclose(value, margin, abs_tol=1e-12):
        return None
    if not low <= margin <= high:
        return difference.size[0]
    reach = value - low if value > margin else high - value
    assurance = 1 + NormalDist().inv_cdf(power) / critical_value(alpha)
    needed = math.ceil(difference.size[0] * (assurance * reach / (value - margin)) ** 2)
    step = 10 ** max(len(str(needed)) - 2, 0)
    return math.ceil(needed / step) * step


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
