"""Intervals for a statistic of which nothing is known but how to compute it.

Seeded resamples give a standard error, taken from the side on which they stray further.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from evalharness.core import ALPHA, Difference, Estimate
from evalharness.stats.groups import Grouping, critical_value, upper_tail
from evalharness.stats.jackknife import UNBOUNDED

Statistic = Callable[[np.ndarray], float | None]
"""Takes the indices of items, with repeats, and gives None where it is undefined."""

DRAWS = 200
FEWEST_DISTINCT = 15
MOST_UNITS = 5000
"""A larger set is resampled at this size, and the spread scaled down to suit."""


def _resamples(grouping: Grouping, size: int) -> Iterator[np.ndarray]:
    """The item indices of bootstrap samples of whole groups; the same ones at every call."""
    random = np.random.default_rng(0)
    items = np.arange(grouping.items)
    for _ in range(DRAWS):
        chosen = random.integers(grouping.units, size=size)
        if grouping.codes is not None:
            chosen = items.repeat(np.bincount(chosen, minlength=grouping.units)[grouping.codes])
        yield chosen


def _error_in_time(statistic: Statistic, grouping: Grouping) -> float:
    """The jackknife's standard error, with one stretch of time left out after another."""
    if (stretches := grouping.stretches) is None:
        return 0.0
    rests = (statistic(np.flatnonzero(stretches != one)) for one in np.unique(stretches))
    values = [one for one in rests if one is not None]
    return math.sqrt((len(values) - 1) * np.var(values)) if values else 0.0


def paired_resampling(
    statistic: Statistic,
    n: int,
    groups: np.ndarray | Grouping | None = None,
    alpha: float = ALPHA,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Difference:
    """The interval and p for a `statistic` that is a difference on the same n items.

    Each end lies t standard errors out, the error being measured on whichever side of the value
    the draws stray further. No tail quantile is read, so a small alpha needs no more draws.
    """
    value = statistic(np.arange(n)) if n else None
    if value is None:
        return Difference.undefined("it is undefined on these items", n)
    grouping = Grouping.of(groups, n)
    size = min(grouping.units, MOST_UNITS)
    draws = np.array([statistic(chosen) for chosen in _resamples(grouping, size)], float)
    strays = (draws[np.isfinite(draws)] - value) * math.sqrt(size / grouping.units)
    if len(strays) < DRAWS / 2:
        return Difference(value=value, n=n, reason="it is undefined on most resamples")
    square = max(np.mean(np.maximum(sign * strays, 0) ** 2) for sign in (-1, 1))
    error = max(math.sqrt(2 * square * grouping.bessel), _error_in_time(statistic, grouping))
    coarse = len(np.unique(strays.round(12))) < FEWEST_DISTINCT
    if coarse:
        span = bounds[1] - bounds[0]
        scale = span if math.isfinite(span) else max(abs(value), 1)
        error = math.hypot(error, 2 * scale / (grouping.effective_units + 4))
    reach = critical_value(alpha, grouping.freedom) * error
    return Difference(
        value=value,
        low=max(value - reach, bounds[0]),
        high=min(value + reach, bounds[1]),
        p=2 * upper_tail(abs(value) / error, grouping.freedom),
        n=n,
        method=grouping.label("paired bootstrap"),
        reason="too few items move this figure for resampling to be sure" if coarse else None,
        approximate=coarse or len(strays) < 0.95 * DRAWS,
    )


def resampling(
    statistic: Statistic,
    n: int,
    groups: np.ndarray | Grouping | None = None,
    alpha: float = ALPHA,
    bounds: tuple[float, float] = UNBOUNDED,
) -> Estimate:
    """The bootstrap interval for a `statistic` of n items."""
    found = paired_resampling(statistic, n, groups, alpha, bounds)
    fields = found.model_dump(exclude={"p", "method"})
    return Estimate(**fields, method=found.method.removeprefix("paired "))
