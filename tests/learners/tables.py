"""Small tables, and short ways to tune on them."""

import numpy as np
import pandas as pd
from sklearn.model_selection import KFold

from evalharness.core import Problem
from evalharness.learners import Shape, Workload, resolve_learner, tune

BINARY = Problem(kind="classification", classes=["no", "yes"])
REGRESSION = Problem(kind="regression")


def plain(rows=60, seed=0):
    rng = np.random.default_rng(seed)
    features = pd.DataFrame(rng.normal(size=(rows, 3)), columns=list("abc"))
    target = (features.a + rng.normal(size=rows) > 0).to_numpy().astype(int)
    return Workload(features, target, np.arange(rows), BINARY)


def messy(kind="classification", rows=90, seed=0):
    """Every type of column, with gaps. The first row alone has its class and its colour."""
    rng = np.random.default_rng(seed)
    size = rng.normal(size=rows)
    colour = np.where(size > 0, "red", rng.choice(["blue", "green"], rows)).astype(object)
    colour[0] = "puce"
    features = pd.DataFrame(
        {
            "size": size,
            "colour": pd.Categorical(colour),
            "shop": pd.Categorical(rng.integers(0, 2 * rows, rows).astype(str)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), "D"),
            "note": pd.array(np.where(size > 0, "big one", "a small one"), dtype="str"),
            "empty": np.nan,
        }
    )
    for name in ("size", "colour", "shop", "day", "note"):
        features.loc[rng.choice(np.arange(1, rows), 5), name] = None
    if kind == "regression":
        return Workload(features, 1e4 + 1e3 * size, np.arange(rows), REGRESSION)
    target = np.where(size > 0, 2, 1)
    target[0] = 0
    problem = Problem(kind=kind, classes=["rare", "small", "big"])
    return Workload(features, target, np.arange(rows), problem)


def named(spec, workload):
    return resolve_learner(spec, Shape.of(workload.features, workload.problem))


def tuned(learners, workload, executor, folds=2, **options):
    """Unshuffled folds, so that pooled output lines up with the workload's rows."""

    def judge(output):
        if workload.problem.kind == "regression":
            return -np.mean((output.prediction - workload.target) ** 2)
        return np.mean(output.prediction == workload.target)

    splits = list(KFold(folds).split(workload.features))
    return tune(learners, workload, splits, judge, executor=executor, **options)


def same_output(first, second):
    pairs = zip(vars(first).values(), vars(second).values(), strict=True)
    return all(np.array_equal(a, b) for a, b in pairs)
