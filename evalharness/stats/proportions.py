"""Intervals for a proportion, and for the difference between two on the same items."""

import math

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate
from evalharness.stats.groups import Grouping, critical_value, upper_tail
from evalharness.stats.weights import heft

TEXTBOOK = 10
"""A worked example of ten items keeps the interval that any other tool gives it."""


def wilson(
    hits: float, n: float, alpha: float = ALPHA, freedom: float = math.inf
) -> tuple[float, float]:
    """Wilson's score interval, with neither end passed by luck more often than `alpha`.

    Within about ten counts of 0 or n, the plain interval's outer end is passed up to 16% of the
    time. There the exact bound is the further, and takes its place. With `TEXTBOOK` items it does
    so only within two counts, which leaves up to 8.4% for a lower end between 0.08 and 0.4.

    >>> [round(end, 6) for end in wilson(7, 10)]
    [0.396778, 0.892209]
    """
    z = critical_value(alpha, freedom)

    def lower(count: float) -> float:
        spread = z * math.sqrt(max(count * (n - count), 0) / n + z * z / 4)
        plain = (count + z * z / 2 - spread) / (n + z * z)
        is_plain = n == TEXTBOOK and count > 2
        return max(plain if is_plain else min(plain, _exact_lower(count, n, alpha)), 0.0)

    return lower(hits), 1 - lower(n - hits)


def _exact_lower(count: float, n: float, alpha: float) -> float:
    """Clopper and Pearson's: the rate at which so many hits or more have probability `alpha`."""
    from scipy.special import betaincinv

    return float(betaincinv(count, n - count + 1, alpha)) if count > 0 else 0.0


def proportion(
    hits: np.ndarray, groups: np.ndarray | Grouping | None = None, alpha: float = ALPHA
) -> Estimate:
    """The share of hits. With groups, Wilson's interval on the effective number of items."""
    n = len(hits)
    if not n:
        return Estimate.undefined("there are no items")
    grouping = Grouping.of(groups, n)
    total = _total(hits, grouping)
    effect, freedom = _allowance(hits, grouping, hits)
    low, high = wilson(total / effect, n / effect, alpha, freedom)
    return Estimate(value=total / n, low=low, high=high, n=n, method=grouping.label("Wilson"))


def tango(
    gains: float, losses: float, n: float, alpha: float = ALPHA, freedom: float = math.inf
) -> tuple[float, float]:
    """Tango's (1998) score interval for (gains - losses) / n, from n pairs."""
    z = critical_value(alpha, freedom)

    def lower(gains: float, losses: float) -> float:
        outside, inside = -1.0, (gains - losses) / n
        for _ in range(48):
            delta = (outside + inside) / 2
            linear = (2 * n - gains + losses) * delta - gains - losses
            root = math.sqrt(max(linear**2 + 8 * n * losses * delta * (1 - delta), 0))
            variance = (root - linear) / 2 + n * delta * (1 - delta)
            if gains - losses - n * delta > z * math.sqrt(max(variance, 0)):
                outside = delta
            else:
                inside = delta
        # With no losses this is Wilson's end, and as short.
        return outside if losses else min(outside, _exact_lower(gains, n, alpha))

    return lower(gains, losses), -lower(losses, gains)


def mcnemar(gains: float, losses: float) -> float:
    """The exact two-sided p that a pair is as likely to be a gain as a loss."""
    from scipy.special import betainc

    if gains == losses:
        return 1.0
    return min(2 * float(betainc(max(gains, losses), min(gains, losses) + 1, 0.5)), 1.0)


def paired_proportions(
    candidate: np.ndarray,
    baseline: np.ndarray,
    groups: np.ndarray | Grouping | None = None,
    alpha: float = ALPHA,
) -> Difference:
    """The difference in the share of hits, on the same items in the same order."""
    n = len(candidate)
    if not n:
        return Difference.undefined("there are no items")
    change = np.subtract(candidate, baseline, dtype=float)
    grouping = Grouping.of(groups, n)
    gains, losses = (_total(np.maximum(sign * change, 0), grouping) for sign in (1, -1))
    value = (gains - losses) / n
    effect, freedom = _allowance(change, grouping, candidate, baseline)
    gains, losses = gains / effect, losses / effect
    low, high = tango(gains, losses, n / effect, alpha, freedom)
    p = mcnemar(gains, losses)
    if math.isfinite(freedom) and gains != losses:
        # McNemar's test takes the design effect as known; with few groups it is not.
        p = max(p, 2 * upper_tail(abs(gains - losses) / math.sqrt(gains + losses), freedom))
    method = grouping.label("Tango, exact McNemar")
    return Difference(value=value, low=low, high=high, p=p, n=n, method=method)


def _total(values: np.ndarray, grouping: Grouping) -> float:
    if grouping.weights is None:
        return float(values.sum())
    return len(values) * float(np.average(values, weights=grouping.weights))


def _allowance(values: np.ndarray, grouping: Grouping, *models: np.ndarray) -> tuple[float, float]:
    """The design effect and degrees of freedom that allow for groups, time and weights."""
    company = grouping.company(*models)
    if (weights := grouping.weights) is not None:
        strays, unseen = values - np.average(values, weights=weights), heft(weights)
        # Kish's effect holds where heavy items err like the rest. They may err more, and a sample
        # with few of them may not show it.
        seen = (np.square(weights * strays).sum() + unseen**2) / (weights @ strays**2 + unseen)
        effect = max(float(seen), float(np.mean(weights**2)))
        return effect * grouping.design_effect(weights * strays, unseen, company), grouping.freedom
    if grouping.is_independent:
        return 1.0, math.inf
    return grouping.design_effect(values - values.mean(), 1, company), grouping.freedom
