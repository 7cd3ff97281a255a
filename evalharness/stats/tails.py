"""How large the values that a sample lacks may be, judged by the largest that it holds."""

import math

import numpy as np

HEAVIEST_TAIL = 0.6
"""A cap on Hill's index, so that one wild value does not multiply itself."""
LONG_TAIL = 0.35
"""From about this index, intervals narrow more slowly than √n."""


def _hill(sizes: np.ndarray) -> tuple[float, float]:
    """Hill's index from the top √n of some positive sizes, and the size above which they lie."""
    top = math.isqrt(len(sizes))
    tail = np.partition(sizes, -top - 1)[-top - 1 :]
    return float(np.log(tail[1:] / tail[0]).mean()), float(tail[0])


def long_tail(*series: np.ndarray) -> float | None:
    """The least Hill index of these, if all have long tails. Past 1.5 it is a gap, not a tail.

    The index is lowered for its bias, without which 100 normal errors would mostly look long.
    """
    sizes = [np.abs(one[one != 0]) for one in series]
    index = min(_hill(one)[0] - 4 / math.sqrt(len(one)) if len(one) > 1 else 0 for one in sizes)
    return index if LONG_TAIL < index < 1.5 else None


def extrapolated(sizes: np.ndarray, samples: float) -> float:
    """The largest value to expect in this many samples like the present one.

    This is Weissman's estimate, from the top √n values, with Hill's index raised for its noise.
    """
    sizes = sizes[sizes > 0]
    if len(sizes) < 2:
        return samples * float(sizes.sum())
    top, (index, least) = math.isqrt(len(sizes)), _hill(sizes)
    return least * (samples * top) ** min(min(index, HEAVIEST_TAIL) + 2.5 / top, 1)


def among_largest(sizes: np.ndarray, power: int, chances: np.ndarray | float = 1) -> float:
    """The mean of some sizes, each weighted by that power of itself."""
    weights = chances * sizes**power
    return float((weights * sizes).sum() / weights.sum()) if weights.any() else 0.0
