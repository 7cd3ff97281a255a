"""Learners that answer from a state: one that a network settles in, or one tracked through time."""

from evalharness.core import InputError
from evalharness.learners import Learner, Params, Shape, learner

_WIDE = 256


@learner("hopfield", kinds="classification")
def hopfield(shape: Shape) -> Learner:
    """A Hopfield memory, which recalls a stored pattern and answers with its class."""
    from evalharness.estimators import HopfieldClassifier

    def cost(shape: Shape, params: Params) -> float:
        units = shape.dense_width * (params["n_bins"] - 1)
        return 0.02 + units * (
            1e-4 + shape.rows * (1e-7 + 3e-9 * params["n_patterns"] * shape.classes)
        )

    estimator = HopfieldClassifier(n_bins=2 if shape.dense_width > _WIDE else 16)
    grid: list[Params] = [{"n_patterns": [1, 3, 10]}, {"n_patterns": [1], "rule": ["hebb"]}]
    return Learner("hopfield", estimator, grid, "unscaled-dense", cost=cost)


@learner("particle-filter", kinds="regression")
def particle_filter(shape: Shape) -> Learner:
    """Tracks the target as a hidden state, through noisy readings in the order of --time."""
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    from evalharness.estimators.particles import ParticleFilterRegressor, time_and_readings

    def cost(shape: Shape, params: Params) -> float:
        return 0.01 + shape.rows * params["filter__n_particles"] * (4e-8 + 4e-9 * shape.width)

    if shape.time is None:
        raise InputError(
            "particle-filter needs --time COLUMN, with that column among the features. If it only "
            "counts the rows, add --allow COLUMN. A split of your own must put the training rows "
            "first in time."
        )
    readings = FunctionTransformer(time_and_readings, kw_args={"time": shape.time})
    steps = [("readings", readings), ("filter", ParticleFilterRegressor(time=0))]
    return Learner("particle-filter", Pipeline(steps), {"df": [None, 8, 3]}, "raw", cost=cost)
