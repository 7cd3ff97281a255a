"""The baseline, linear models and naive Bayes."""

from evalharness.learners import Learner, Params, Shape, learner


def _one_pass(shape: Shape, params: Params) -> float:
    return 0.005 + 2e-8 * shape.rows * (shape.width + shape.classes)


@learner("dummy", kinds=("classification", "regression", "clustering"), default=True)
def dummy(shape: Shape) -> Learner:
    """The baseline: the commonest class, the mean, or random clusters."""
    from sklearn.dummy import DummyClassifier, DummyRegressor

    from evalharness.learners.models import RandomClusters

    kinds = {"regression": DummyRegressor, "clustering": RandomClusters}
    estimator = kinds.get(shape.kind, DummyClassifier)()
    return Learner("dummy", estimator, prepare="raw", cost=lambda shape, params: 0.002)


@learner("logistic", kinds="classification", default=True)
def logistic(shape: Shape) -> Learner:
    """Logistic regression with an L2 penalty."""
    from sklearn.linear_model import LogisticRegression

    def cost(shape: Shape, params: Params) -> float:
        return 0.01 + 1e-7 * shape.rows * (shape.width + 20) * shape.outputs**0.6

    # TF-IDF rows have unit length, so they need a much weaker penalty.
    grid = {"C": [1.0, 10.0, 100.0, 1000.0] if shape.text else [0.01, 0.1, 1.0, 10.0]}
    estimator, ranges = LogisticRegression(max_iter=500), {"C": "loguniform(0.001,1000)"}
    return Learner("logistic", estimator, grid, "scaled", cost=cost, ranges=ranges)


@learner("linear", kinds="regression", default=True)
def linear(shape: Shape) -> Learner:
    """Least squares with a ridge penalty."""
    from sklearn.linear_model import Ridge

    from evalharness.learners.searches.ridge import RIDGE_PATH

    def cost(shape: Shape, params: Params) -> float:
        return _one_pass(shape, params) + 1e-10 * shape.rows * shape.width * min(
            shape.width, shape.rows
        )

    grid = {"alpha": [1.0, 0.01, 0.1, 10.0, 100.0, 1000.0]}
    ranges = {"alpha": "loguniform(0.001,10000)"}
    return Learner("linear", Ridge(), grid, "scaled", RIDGE_PATH, cost, ranges=ranges)


@learner("poisson", kinds="regression")
def poisson(shape: Shape) -> Learner:
    """Poisson regression with an L2 penalty, for counts and rates."""
    from sklearn.linear_model import PoissonRegressor

    grid, ranges = {"alpha": [0.01, 0.0001, 0.001, 0.1, 1.0]}, {"alpha": "loguniform(0.00001,10)"}
    return Learner("poisson", PoissonRegressor(max_iter=500), grid, "scaled", ranges=ranges)


@learner("naive-bayes", kinds="classification", default=True)
def naive_bayes(shape: Shape) -> Learner:
    """Gaussian on numbers alone; on counts of levels, bins and words otherwise."""
    from sklearn.naive_bayes import GaussianNB, MultinomialNB

    if shape.text or shape.categorical:
        grid = {"alpha": [1.0, 0.1, 0.01]}
        return Learner("naive-bayes", MultinomialNB(), grid, "counts", cost=_one_pass)
    grid = {"var_smoothing": [1e-9, 1e-3, 1e-1]}
    return Learner("naive-bayes", GaussianNB(), grid, "scaled", cost=_one_pass)
