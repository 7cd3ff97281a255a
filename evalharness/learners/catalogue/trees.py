"""Decision trees, alone and in ensembles."""

from math import log2, sqrt

from evalharness.learners import Learner, Params, Shape, learner

_LARGE = 20_000


def _tree_seconds(shape: Shape, columns: float) -> float:
    depth = log2(shape.rows + 2) * (1.5 if shape.regression else 1)
    # A category's indicators sort far sooner than numbers. Many classes make trees deep as well.
    a_cell = (1.1e-8 if shape.categorical or shape.text else 2.5e-8) * (
        1 + (shape.classes / 40) ** 1.5
    )
    return 0.0007 + a_cell * shape.rows * depth * (columns + 2)


@learner("tree", default=True)
def tree(shape: Shape) -> Learner:
    """One CART decision tree, pruned or held to a leaf size."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    from evalharness.learners.explanations import rules
    from evalharness.learners.searches.trees import PRUNINGS

    def cost(shape: Shape, params: Params) -> float:
        return _tree_seconds(shape, shape.width + 200 * shape.text)

    estimator = DecisionTreeRegressor() if shape.regression else DecisionTreeClassifier()
    grid: Params = {"ccp_alpha": [0.03, 0.01, 0.003, 0.001, 0.0003, 0.0]}
    if shape.rows > _LARGE:
        grid = {"min_samples_leaf": [100, 20, 5]}
    elif shape.regression:  # a pruning penalty would be in the target's units
        grid = {"min_samples_leaf": [20, 10, 5, 2, 1]}
    ranges = {"min_samples_leaf": "1..30", "max_depth": "2..20"}
    return Learner("tree", estimator, grid, "unscaled", PRUNINGS, cost, rules, ranges)


@learner("forest", default=True)
def forest(shape: Shape) -> Learner:
    """Random forest, with its out-of-bag error."""
    from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

    from evalharness.learners.explanations import out_of_bag
    from evalharness.learners.searches.forest import FOREST

    def cost(shape: Shape, params: Params) -> float:
        share = params["max_features"]
        columns = shape.width * share if isinstance(share, float) else sqrt(shape.width)
        return params["n_estimators"] * _tree_seconds(shape, 0.63 * columns + 5 * shape.text)

    grid: Params = {"n_estimators": [50, 100, 200]}
    if shape.regression:
        estimator = RandomForestRegressor(max_features="sqrt" if shape.text else 0.5)
    else:
        estimator = RandomForestClassifier()
    shares = "sqrt" if shape.text else "loguniform(0.05,1)"
    ranges = {"min_samples_leaf": "1..10", "max_features": shares}
    return Learner("forest", estimator, grid, "unscaled", FOREST, cost, out_of_bag, ranges)


@learner("bagging", default=True)
def bagging(shape: Shape) -> Learner:
    """Bagged decision trees, with their out-of-bag error."""
    from sklearn.ensemble import BaggingClassifier, BaggingRegressor

    from evalharness.learners.explanations import out_of_bag
    from evalharness.learners.searches.trees import SIZES

    def cost(shape: Shape, params: Params) -> float:
        return params["n_estimators"] * _tree_seconds(shape, 0.63 * shape.width + 150 * shape.text)

    estimator = BaggingRegressor() if shape.regression else BaggingClassifier()
    return Learner(
        "bagging", estimator, {"n_estimators": [25, 50]}, "unscaled", SIZES, cost, out_of_bag
    )


@learner("gradient-boosting", default=True)
def gradient_boosting(shape: Shape) -> Learner:
    """Gradient-boosted trees on binned columns."""
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

    from evalharness.learners.searches.staged import MARGINS, staged

    def cost(shape: Shape, params: Params) -> float:
        leaves = min(params["max_leaf_nodes"] or 255, shape.rows / params["min_samples_leaf"] / 2)
        width = shape.dense_width
        a_tree = 3e-4 + leaves * (3e-5 + 8e-7 * width) + 3e-9 * shape.rows * (width + 10)
        return params["max_iter"] * shape.outputs * a_tree

    boosted = HistGradientBoostingRegressor if shape.regression else HistGradientBoostingClassifier
    # Its own early stopping would hold out rows without regard to groups or copies.
    estimator = boosted(early_stopping=False, min_samples_leaf=max(1, min(20, shape.rows // 30)))
    if not shape.regression:
        # A leaf's step is divided by its curvature, which is nearly 0 for a very rare class.
        # With nothing added to that, one step can be huge, and the later rounds diverge.
        estimator.set_params(l2_regularization=0.1)
    grid = {"max_leaf_nodes": [6, 31], "max_iter": [25, 50, 100, 200]}
    if shape.outputs > 5:  # every round grows a tree for each class
        grid = {"max_leaf_nodes": [31], "max_iter": [25, 50, 100]}
    search = staged("max_iter") if shape.regression else MARGINS
    ranges = {
        "learning_rate": "loguniform(0.02,0.3)",
        "max_leaf_nodes": "4..63",
        "max_iter": "25..200",
    }
    return Learner(
        "gradient-boosting", estimator, grid, "unscaled-dense", search, cost, ranges=ranges
    )
