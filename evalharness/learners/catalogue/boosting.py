"""AdaBoost."""

from evalharness.learners.definition import Learner, Params
from evalharness.learners.registry import learner
from evalharness.learners.shape import Shape


@learner("adaboost", default=True)
def adaboost(shape: Shape) -> Learner:
    """AdaBoost on decision stumps."""
    from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor

    def cost(shape: Shape, params: Params) -> float:
        return params["n_estimators"] * (0.002 + 1e-7 * shape.rows * shape.dense_width)

    estimator = AdaBoostRegressor() if shape.regression else AdaBoostClassifier()
    grid = {"n_estimators": [25, 50, 100, 200]}
    return Learner("adaboost", estimator, grid, "unscaled-dense", cost=cost)
