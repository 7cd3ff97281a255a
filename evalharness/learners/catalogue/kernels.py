"""Learners that compare rows with each other."""

from evalharness.learners import Learner, Params, Shape, learner

_MOST_ROWS_FOR_EVERY_C = 7094
"""Above this `svm` has a smaller grid, which stored runs have recorded."""


@learner("knn", default=True)
def knn(shape: Shape) -> Learner:
    """The nearest neighbours' vote or mean, plain or weighted by distance."""
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

    from evalharness.learners.searches.neighbours import NEIGHBOURS

    def cost(shape: Shape, params: Params) -> float:
        return 0.01 + shape.rows**2 * (1e-9 + 2e-11 * shape.width + 1e-8 * shape.text)

    estimator = KNeighborsRegressor if shape.regression else KNeighborsClassifier
    sizes = [k for k in (1, 3, 5, 9, 15, 25) if k == 1 or k < shape.rows]
    grid = {"n_neighbors": sizes, "weights": ["uniform", "distance"]}
    ranges = grid | {"n_neighbors": f"1..{min(max(shape.rows // 4, 2), 50)}"}
    return Learner(
        "knn", estimator(algorithm="brute"), grid, "scaled", NEIGHBOURS, cost, ranges=ranges
    )


@learner("svm", default=True)
def svm(shape: Shape) -> Learner:
    """Support vector machine with a linear, polynomial, RBF or sigmoid kernel."""
    from sklearn.svm import SVC

    from evalharness.learners.models import ScaledSVR
    from evalharness.learners.searches.kernel import KERNEL

    def cost(shape: Shape, params: Params) -> float:
        shared = shape.rows <= 8192
        a_pair = 1.2e-8 + (2e-11 if shared else 5e-10) * shape.width + 1e-8 * (not shared)
        pairs_of_classes = 2.5e-5 * shape.classes**2
        return 0.005 + pairs_of_classes + shape.rows**2 * a_pair * (2.5 if shape.regression else 1)

    grid: list[Params] = [
        {"kernel": ["rbf"], "C": [1.0, 0.3, 3.0, 10.0, 30.0]},
        {"kernel": ["linear"], "C": [1.0, 10.0] if shape.text else [0.01, 0.1, 1.0]},
        {"kernel": ["poly"], "coef0": [1.0], "C": [0.1, 1.0]},
        {"kernel": ["sigmoid"], "C": [0.1, 1.0]},
    ]
    if shape.rows > _MOST_ROWS_FOR_EVERY_C:
        for part in grid:
            part["C"] = [1.0, 10.0] if part["kernel"] == ["rbf"] else [1.0]
    widths = f"loguniform({0.03 / shape.width:.2g},{10 / shape.width:.2g})"
    ranges = {"C": "loguniform(0.1,100)", "gamma": ["scale", widths]}
    estimator = ScaledSVR() if shape.regression else SVC()
    return Learner("svm", estimator, grid, "scaled", KERNEL, cost, ranges=ranges)
