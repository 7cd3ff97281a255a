"""Any function of a set of items, as a number for each item whose mean is the function's value.

Once those numbers are stored, intervals and paired differences need the function no more. Where
it is a mean, they are the items' own values. Otherwise they are the jackknife's pseudo-values,
and `slack` is what those fail to explain of how the function moves over resamples of the items.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from evalharness.core import Difference, Estimate
from evalharness.stats.groups import critical_value, upper_tail

E = TypeVar("E", bound=Estimate)
Figures = Callable[[np.ndarray], dict[str, float]]
"""From the positions of items to named figures, leaving out those that are undefined."""

CHECKS, HALVES = 6, 60
BATCH = 250
"""An item is left out of a batch of this many, so that the work is linear in the items."""


@dataclass(frozen=True)
class Shares:
    values: np.ndarray
    """NaN for an item that the figure is not of."""
    slack: float | None = None
    """None where the figure is a mean; infinite where resampling fails."""


def shares(
    function: Figures, n: int, whole: dict[str, float], by_group: bool = False
) -> dict[str, Shares]:
    """For each figure of `whole`. With `by_group`, one may be the mean of only some items."""
    alone = _table(function, np.arange(n)[:, None], whole)
    checks = list(_halves(n, CHECKS))
    checked, found = _table(function, checks, whole), {}
    for name, value in whole.items():
        own, wanted = alone[name], [value, *checked[name]]
        means = [_mean(own[items]) for items in (np.arange(n), *checks)]
        is_mean = np.allclose(means, wanted, rtol=1e-9, atol=1e-12, equal_nan=True)
        if is_mean and (by_group or not np.isnan(own).any()):
            found[name] = Shares(own)
    others = {name: value for name, value in whole.items() if name not in found}
    return found | (_jackknifed(function, n, others) if others else {})


def _jackknifed(function: Figures, n: int, whole: dict[str, float]) -> dict[str, Shares]:
    pulls = {name: np.zeros(n) for name in whole}
    for batch in np.array_split(np.random.RandomState(0).permutation(n), math.ceil(n / BATCH)):
        left = _table(function, (np.delete(batch, place) for place in range(len(batch))), whole)
        for name, without in left.items():
            pulls[name][batch] = np.nan_to_num((len(batch) - 1) * (_mean(without) - without))
    halves, found = list(_halves(n, HALVES)), {}
    # Half of the items stray from the whole as far as the whole does from its population.
    for name, drawn in _table(function, halves, whole).items():
        values = whole[name] + pulls[name]
        misses = drawn - np.array([_mean(values[half]) for half in halves])
        is_sure = np.isnan(misses).mean() <= 0.05
        found[name] = Shares(values, math.sqrt(_mean(misses**2)) if is_sure else math.inf)
    return found


def widened(found: E, slack: float, alpha: float, bounds: tuple[float, float]) -> E:
    """An interval for the mean of some shares, made one for the figure that they stand for."""
    if found.value is None or found.low is None or found.high is None:
        return found
    found.method = found.method.replace("jackknife", "jackknife with half-samples")
    if math.isinf(slack):
        found.approximate, found.reason = True, "it is undefined on many resamples"
        return found
    quantile = critical_value(alpha)
    reaches = found.value - found.low, found.high - found.value
    below, above = (math.hypot(reach, quantile * slack) for reach in reaches)
    found.low, found.high = max(found.value - below, bounds[0]), min(found.value + above, bounds[1])
    if isinstance(found, Difference) and found.value:
        errors = quantile * abs(found.value) / (below if found.value > 0 else above)
        found.p = 2 * upper_tail(errors, math.inf)
    return found


def _halves(n: int, count: int) -> Iterator[np.ndarray]:
    random = np.random.RandomState(0)
    return (np.sort(random.permutation(n)[: (n + 1) // 2]) for _ in range(count))


def _table(
    function: Figures, sets: Iterable[np.ndarray], names: Iterable[str]
) -> dict[str, np.ndarray]:
    found = [function(items) for items in sets]
    return {name: np.array([one.get(name, math.nan) for one in found]) for name in names}


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan
