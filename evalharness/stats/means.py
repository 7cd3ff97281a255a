"""The mean of a value for each item: a proportion if all are hits or misses, else a jackknife."""

import numpy as np

from evalharness.core import Difference, Estimate
from evalharness.stats.groups import Grouping
from evalharness.stats.jackknife import Jackknife, jackknifed, paired_jackknifed
from evalharness.stats.proportions import paired_proportions, proportion

Bounds = tuple[float, float]


def are_hits(bounds: Bounds, *values: np.ndarray) -> bool:
    """Partial credit, and means over epochs, vary less than a proportion's interval supposes."""
    whole = (one.dtype == bool or ((one == 0) | (one == 1)).all() for one in values)
    return tuple(bounds) == (0, 1) and all(whole)


def mean(values: np.ndarray, grouping: Grouping, alpha: float, bounds: Bounds) -> Estimate:
    if are_hits(bounds, values):
        return proportion(values, grouping, alpha)
    return jackknifed(Jackknife.of_mean(values, bounds, grouping.weights), grouping, alpha, bounds)


def paired_means(
    ours: np.ndarray, theirs: np.ndarray, grouping: Grouping, alpha: float, bounds: Bounds
) -> Difference:
    if are_hits(bounds, ours, theirs):
        return paired_proportions(ours, theirs, grouping, alpha)
    one, other = (Jackknife.of_mean(each, bounds, grouping.weights) for each in (ours, theirs))
    return paired_jackknifed(one, other, grouping, alpha, bounds)
