"""Items that count unequally. Throughout, weights of None mean that all count alike."""

import numpy as np

Weights = np.ndarray | None
ORDINARY = 3
"""A value within this many standard deviations of the mean could befall any item."""


def relative(weights: Weights) -> Weights:
    """With a mean of 1, so that their unit does not matter."""
    if weights is None or not len(weights) or weights.min() == weights.max():
        return None
    weights = weights / weights.max()
    return weights / weights.mean()


def are_alike(ours: Weights, theirs: Weights) -> bool:
    ours, theirs = relative(ours), relative(theirs)
    if ours is None or theirs is None:
        return ours is theirs
    return bool(np.allclose(ours, theirs, rtol=1e-6, atol=0))


def countable(weights: Weights) -> Weights:
    """Relative, and rounded up just so far that sums are exact: a total less its parts is 0."""
    weights = relative(weights)
    return None if weights is None else np.ceil(weights * 2.0**32) / 2.0**32


def heft(weights: Weights) -> float:
    """The weight of a pseudo-item: that of the items which bring most of the variance."""
    return 1.0 if weights is None else float((weights**3).sum() / (weights**2).sum())


def pseudo_items(count: int, weights: Weights) -> float:
    """How many pseudo-items weigh as much as these items. It is `count` without weights."""
    return count / heft(relative(weights))


def rest(total: np.ndarray | float, own: np.ndarray | float) -> np.ndarray:
    """The weight of the other items, as a divisor: an item's own where it is alone."""
    return np.where(total > own, total - own, own)


def deviation(values: np.ndarray, weights: Weights) -> float:
    strays = values - np.average(values, weights=weights)
    return float(np.sqrt(np.average(strays**2, weights=weights)))


def as_heavy(values: np.ndarray, weights: Weights) -> np.ndarray:
    """Each value as a pseudo-item would have to hold it to move the mean as far.

    A wild value in a light row, such as one claim in a week of cover, says little of heavy rows.
    """
    if weights is None:
        return values
    mean = np.average(values, weights=weights)
    strays, limit = values - mean, ORDINARY * deviation(values, weights)
    sizes = np.maximum(np.abs(strays) * weights / heft(weights), np.minimum(np.abs(strays), limit))
    return mean + np.sign(strays) * sizes
