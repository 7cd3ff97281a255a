"""Small problems that show what a learner can and cannot represent."""

from collections.abc import Callable
from operator import and_, ne
from typing import Any

from evalharness.core import InputError
from evalharness.core.settings import SplitRule
from evalharness.core.task import Task, task

# Quinlan, "Induction of Decision Trees" (1986), under the names of Mitchell's "Machine Learning".
_SATURDAYS = """
Outlook  Temperature Humidity Wind   PlayTennis
Sunny    Hot         High     Weak   No
Sunny    Hot         High     Strong No
Overcast Hot         High     Weak   Yes
Rain     Mild        High     Weak   Yes
Rain     Cool        Normal   Weak   Yes
Rain     Cool        Normal   Strong No
Overcast Cool        Normal   Strong Yes
Sunny    Mild        High     Weak   No
Sunny    Cool        Normal   Weak   Yes
Rain     Mild        Normal   Weak   Yes
Sunny    Mild        Normal   Strong Yes
Overcast Mild        High     Strong Yes
Overcast Hot         Normal   Weak   Yes
Rain     Mild        High     Strong No
"""
_BOUNDARIES = {"x1": 0.3, "x2": 0.65}
_BOOSTERS = ["adaboost", "real-adaboost", "conjunction-boost", "xor-boost"]
_MOST_CELLS = 10_000_000
_MOST_HOURS = 1_000_000


@task
def play_tennis() -> Task:
    """Quinlan's 14 Saturday mornings: too few to split, so shown as a fit."""
    import pandas as pd

    names, *rows = (line.split() for line in _SATURDAYS.strip().splitlines())
    table = pd.DataFrame(rows, columns=names, dtype="category")
    return Task(data=table, target="PlayTennis", learners=["id3", "c45"])


@task
def xor(rows: int = 1000, noise: int = 6, seed: int = 0) -> Task:
    """Exactly one of x1 > 0.3 and x2 > 0.65, among columns of noise."""
    return _two_thresholds(ne, rows, noise, seed)


@task
def quadrant(rows: int = 1000, noise: int = 6, seed: int = 0) -> Task:
    """Both x1 > 0.3 and x2 > 0.65, among columns of noise."""
    return _two_thresholds(and_, rows, noise, seed)


@task
def tracking(rows: int = 1000, outliers: float = 0.1, seed: int = 0) -> Task:
    """A drifting position, read each hour by two noisy sensors that are sometimes far out."""
    import numpy as np
    import pandas as pd
    from scipy.signal import lfilter

    if not (10 <= rows <= _MOST_HOURS and 0 <= outliers <= 1 and seed >= 0):
        raise InputError(
            f"Give 10 to {_MOST_HOURS:,} rows, a share of outliers from 0 to 1 and a seed of 0 or "
            f"more, not rows={rows}, outliers={outliers}, seed={seed}."
        )
    random = np.random.default_rng(seed)
    position = lfilter([1], [1, -0.98], random.normal(0, 0.4, rows))
    errors = random.normal(size=(2, rows)) * np.where(random.random((2, rows)) < outliers, 10, 1)
    table = pd.DataFrame(
        {
            "hour": pd.date_range("2020-01-01", periods=rows, freq="h"),
            "radar": position + errors[0],
            "sonar": 5 + 2 * (position + errors[1]),
            "position": position,
        }
    )
    learners = ["particle-filter", "linear", "knn", "forest"]
    return Task(data=table, target="position", split=SplitRule(time="hour"), learners=learners)


def _two_thresholds(combine: Callable[[Any, Any], Any], rows: int, noise: int, seed: int) -> Task:
    import numpy as np
    import pandas as pd

    if rows < 10 or min(noise, seed) < 0 or rows * (noise + 2) > _MOST_CELLS:
        raise InputError(
            f"Give at least 10 rows, a noise and seed of 0 or more, and at most {_MOST_CELLS:,} "
            f"cells in all, not rows={rows}, noise={noise}, seed={seed}."
        )
    names = [*_BOUNDARIES, *(f"noise{index + 1}" for index in range(noise))]
    table = pd.DataFrame(np.random.default_rng(seed).random((rows, len(names))), columns=names)
    # Half of the rows fall on each side of a boundary, or under XOR one test would beat chance.
    for name, boundary in _BOUNDARIES.items():
        table[name] = np.interp(table[name], [0, 0.5, 1], [0, boundary, 1])
    inside = combine(*(table[name] > boundary for name, boundary in _BOUNDARIES.items()))
    table["class"] = np.where(inside, "yes", "no")
    return Task(data=table, target="class", positive="yes", learners=_BOOSTERS, metric="accuracy")
