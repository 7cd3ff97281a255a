# evalharness run tasks/boosting.py
"""Which weak hypothesis can learn a chessboard?"""

import numpy as np
import pandas as pd

from evalharness import Task, task


@task
def chessboard(squares: int = 4) -> Task:
    """No single threshold says anything of a square's colour, but a pair of them does."""
    points = np.random.default_rng(0).uniform(0, squares, (1500, 2))
    table = pd.DataFrame(points, columns=["file", "rank"])
    table["colour"] = np.where(np.floor(points).sum(axis=1) % 2, "light", "dark")
    return Task(
        data=table,
        target="colour",
        learners=["adaboost", "conjunction-boost", "xor-boost"],
        metric="accuracy",
    )
