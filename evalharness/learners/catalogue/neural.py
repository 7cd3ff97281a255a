"""Neural networks."""

from evalharness.learners.definition import Learner, Params
from evalharness.learners.registry import learner
from evalharness.learners.shape import Shape


@learner("mlp", default=True)
def mlp(shape: Shape) -> Learner:
    """A multilayer perceptron."""
    from sklearn.compose import TransformedTargetRegressor
    from sklearn.neural_network import MLPClassifier, MLPRegressor
    from sklearn.preprocessing import StandardScaler

    def cost(shape: Shape, params: Params) -> float:
        return 0.05 + 2e-6 * shape.rows * (100 + shape.dense_width)

    estimator = MLPClassifier((64,), max_iter=100)
    if shape.regression:
        network = MLPRegressor(hidden_layer_sizes=(64,), max_iter=100)
        estimator = TransformedTargetRegressor(network, transformer=StandardScaler())
    return Learner("mlp", estimator, {"alpha": [1e-3, 1.0]}, "scaled-dense", cost=cost)
