"""Small made-up tables."""

import numpy as np
import pandas as pd

from evalharness import Task
from evalharness.data import load_dataset, make_split


def table(rows=120, seed=0):
    """Two numbers and a category that predict the target moderately well."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": rng.normal(size=rows), "b": rng.normal(size=rows)}).round(6)
    frame["colour"] = rng.choice(["red", "green", "blue"], rows)
    frame["target"] = np.where(frame.a + rng.normal(size=rows) > 0.3, "yes", "no")
    return frame


def split_of(data, **options):
    task = Task(data=data).with_options(**options)
    return make_split(load_dataset(task), task.split)
