"""Upper bounds on a classifier's true error rate."""

import math


def holdout_bound(errors: int, items: int, delta: float) -> float:
    """The greatest rate at which so few errors would still have probability `delta`."""
    from scipy.special import betaincinv

    return float(betaincinv(errors + 1, items - errors, 1 - delta)) if errors < items else 1.0


def vc_bound(training_error: float, dimension: int, items: int, delta: float) -> float:
    """Vapnik's bound, which holds for the whole class at once with probability 1 - `delta`."""
    if dimension >= items:
        return training_error + 1
    capacity = dimension * (math.log(2 * items / dimension) + 1)
    return training_error + math.sqrt((capacity + math.log(4 / delta)) / items)
