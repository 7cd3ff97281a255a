"""Neural networks, from a single unit up."""

from typing import TYPE_CHECKING, Any

from evalharness.core import Analysis, Curve, Estimate
from evalharness.learners import Learner, Params, Shape, learner

if TYPE_CHECKING:
    from evalharness.learners.workload import Training

_LARGE = 20_000


def _unit_seconds(shape: Shape, params: Params) -> float:
    return 0.005 + params["max_iter"] * shape.outputs * shape.rows * (5e-8 + 2e-9 * shape.width)


@learner("perceptron", kinds="classification")
def perceptron(shape: Shape) -> Learner:
    """Rosenblatt's perceptron, with its weights averaged or as they end."""
    from sklearn.linear_model import SGDClassifier

    # This is scikit-learn's Perceptron, which does not offer `average`.
    estimator = SGDClassifier(
        "perceptron", penalty=None, learning_rate="constant", eta0=1.0, max_iter=20, tol=None
    )
    grid = {"average": [True, False], "max_iter": [5, 30]}
    return Learner("perceptron", estimator, grid, "scaled", cost=_unit_seconds)


@learner("delta-rule")
def delta_rule(shape: Shape) -> Learner:
    """Linear units trained by least mean squares."""
    from evalharness.estimators import DeltaRuleClassifier, DeltaRuleRegressor

    estimator = DeltaRuleRegressor() if shape.regression else DeltaRuleClassifier()
    grid = {"learning_rate": [0.5, 0.03]}
    return Learner("delta-rule", estimator, grid, "scaled", cost=_unit_seconds)


@learner("mlp", default=True)
def mlp(shape: Shape) -> Learner:
    """A multilayer perceptron, stopped early on held-out rows."""
    from evalharness.estimators import EarlyStoppingMLPClassifier, EarlyStoppingMLPRegressor

    def cost(shape: Shape, params: Params) -> float:
        size = shape.rows / 3000  # Fewer rows take more epochs.
        return 0.1 + (size**0.5 + size / 4) * (
            0.2 + 4e-4 * shape.dense_width + 0.03 * min(shape.classes, 30)
        )

    estimator = EarlyStoppingMLPRegressor() if shape.regression else EarlyStoppingMLPClassifier()
    grid = {"alpha": [1e-3] if shape.rows > _LARGE else [0.1, 1e-3]}
    return Learner("mlp", estimator, grid, "scaled-dense", cost=cost, explain=_epochs)


def _epochs(model: Any, training: "Training") -> list[Analysis]:
    held, rows = int(model.held_out_.sum()), len(model.held_out_)
    lines = {"training": model.loss_curve_}
    if held:
        lines["held out"] = model.validation_loss_curve_
    judge = f"{held:,} of {rows:,} training rows, held out" if held else "the rows trained on"
    curve = Curve(
        title="Loss by epoch",
        x_label="epoch",
        y_label="log loss" if hasattr(model, "classes_") else "squared error / target variance",
        x=list(range(1, model.n_iter_ + 1)),
        lines=lines,
        mark=model.best_epoch_,
    )
    analysis = Analysis(
        name="early_stopping",
        title="Early stopping",
        summary=f"Epoch {model.best_epoch_} of {model.n_iter_} was kept, by the loss on {judge}.",
        figures={"best_epoch": Estimate.count(model.best_epoch_, n=held or rows)},
        curves=[curve],
    )
    return [analysis]
