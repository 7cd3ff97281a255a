"""LightGBM and XGBoost. They are extras, so they run only when named."""

from typing import Any

from evalharness.core.errors import import_extra
from evalharness.learners import Learner, Params, Shape, learner

_ROUNDS = [25, 50, 100, 200]


def _boosted(name: str, estimator: Any, size: str, sizes: list[int], ranges: Params) -> Learner:
    from evalharness.learners.searches.rounds import ROUNDS

    def cost(shape: Shape, params: Params) -> float:
        a_tree = 3e-4 + 5e-9 * shape.rows * (shape.dense_width + 10)
        return 0.01 + params["n_estimators"] * shape.outputs * a_tree

    grid = {size: sizes, "n_estimators": _ROUNDS}
    ranges = ranges | {"learning_rate": "loguniform(0.02,0.3)", "n_estimators": "25..400"}
    return Learner(name, estimator, grid, "codes", ROUNDS, cost, ranges=ranges)


@learner("lightgbm")
def lightgbm(shape: Shape) -> Learner:
    """LightGBM, with its own handling of categories and missing cells."""
    library = import_extra("lightgbm")
    estimator = (library.LGBMRegressor if shape.regression else library.LGBMClassifier)(
        min_child_samples=max(1, min(20, shape.rows // 30)),
        reg_lambda=0.1,  # as in gradient-boosting
        # Left to itself, it picks a layout by timing both, and they round differently.
        force_col_wise=True,
        deterministic=True,
        n_jobs=1,
        verbose=-1,
    )
    return _boosted("lightgbm", estimator, "num_leaves", [6, 31], {"num_leaves": "4..63"})


@learner("xgboost")
def xgboost(shape: Shape) -> Learner:
    """XGBoost, with its own handling of categories and missing cells."""
    library = import_extra("xgboost")
    estimator = (library.XGBRegressor if shape.regression else library.XGBClassifier)(
        learning_rate=0.1, enable_categorical=True, n_jobs=1
    )
    return _boosted("xgboost", estimator, "max_depth", [3, 6], {"max_depth": "2..8"})
