"""Learners that build their answer from what is near."""

from evalharness.learners import Learner, Params, Shape, learner


@learner("lwr")
def lwr(shape: Shape) -> Learner:
    """Locally weighted regression, on a number or on each class's indicator."""
    from evalharness.estimators import LocallyWeightedClassifier, LocallyWeightedRegressor

    def cost(shape: Shape, params: Params) -> float:
        near, width = params["n_neighbors"], shape.dense_width
        local_fit = near * (1e-7 + width * (1e-8 + 1e-10 * min(near, width)))
        return 0.01 + shape.rows / 4 * (local_fit + shape.rows * (2e-9 + 5e-11 * width))

    estimator = LocallyWeightedRegressor() if shape.regression else LocallyWeightedClassifier()
    sizes = [200, 60, 20] if shape.rows > 60 else [60, 20]
    grid = {"n_neighbors": sizes, "alpha": [10.0, 0.5]}
    return Learner("lwr", estimator, grid, "scaled-dense", cost=cost)


@learner("rbf-network")
def rbf_network(shape: Shape) -> Learner:
    """Gaussian units at k-means centres, under a supervised output layer."""
    from evalharness.estimators import RBFNetworkClassifier, RBFNetworkRegressor

    def cost(shape: Shape, params: Params) -> float:
        a_unit = 2e-7 + 2e-9 * shape.dense_width + 3e-8 * shape.classes
        return 0.02 + shape.rows * params["n_centres"] * a_unit

    estimator = RBFNetworkRegressor if shape.regression else RBFNetworkClassifier
    centres = min(max(shape.rows // 4, 2), 200)
    grid = {"width": [1.5, 0.6], "alpha": [0.3, 0.003]}
    return Learner("rbf-network", estimator(centres), grid, "scaled-dense", cost=cost)
