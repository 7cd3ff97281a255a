"""How large the values that a sample lacks may be, judged by the largest that it holds."""

import math

import numpy as np

HEAVIEST_TAIL = 0.6
"""A cap on Hill's index, so that one wild value does not multiply itself."""


def extrapolated(sizes: np.ndarray, samples: float) -> float:
    """The largest value to expect in this many samples like the present one.

    This is Weissman's estimate, from the top √n values, with Hill's index raised for its noise.
    """
    sizes = sizes[sizes > 0]
    if len(sizes) < 2:
        return samples * float(sizes.sum())
    top = math.isqrt(len(sizes))
    tail = np.partition(sizes, -top - 1)[-top - 1 :]
    index = min(float(np.log(tail[1:] / tail[0]).mean()), HEAVIEST_TAIL) + 2.5 / top
    return float(tail[0]) * (samples * top) ** min(index, 1)


def among_largest(sizes: np.ndarray, power: int, chances: np.ndarray | float = 1) -> float:
    """The mean of some sizes, each weighted by that power of itself."""
    weights = chances * sizes**power
    return float((weights * sizes).sum() / weights.sum()) if weights.any() else 0.0
