"""AdaBoost, on stumps and on pairs of threshold tests."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from evalharness.core import Analysis, Curve, Estimate, figure
from evalharness.learners import Learner, Params, Shape, learner

if TYPE_CHECKING:
    from evalharness.learners.workload import Training

_BINS = 1024
_ROUNDS = [10, 25, 50, 100, 200]
_VOTES_SHOWN = 20


def _booster(
    name: str, estimator: Any, grid: Params, round_seconds: Callable[[Shape], float]
) -> Learner:
    from evalharness.learners.searches.staged import staged

    def cost(shape: Shape, params: Params) -> float:
        return 2e-7 * shape.rows * shape.width + params["n_estimators"] * round_seconds(shape)

    explain = _explain if hasattr(estimator, "max_bins") else None
    return Learner(name, estimator, grid, "unscaled", staged("n_estimators"), cost, explain)


def _stump_seconds(shape: Shape) -> float:
    # Few columns have a value to a row: pixels, counts and indicators have far fewer.
    cuts = min(shape.rows / 4, 150) * shape.width + 6 * shape.rows * shape.text
    return 3e-4 + shape.rows * (1e-9 * shape.width + 5e-8) + 8e-9 * cuts * shape.classes


def _pair_seconds(shape: Shape) -> float:
    return 5 * _stump_seconds(shape) + 2e-4 * shape.classes


@learner("adaboost", default=True)
def adaboost(shape: Shape) -> Learner:
    """Discrete AdaBoost on stumps; for regression, AdaBoost.R2 on small trees."""
    from sklearn.ensemble import AdaBoostRegressor

    from evalharness.estimators import StumpBoostClassifier

    def tree_seconds(shape: Shape) -> float:
        return 0.001 + 1.5e-7 * shape.rows * shape.width

    if shape.regression:
        return _booster(
            "adaboost", AdaBoostRegressor(), {"n_estimators": _ROUNDS[:4]}, tree_seconds
        )
    grid = {"n_estimators": [*_ROUNDS, 400]}
    return _booster("adaboost", StumpBoostClassifier(max_bins=_BINS), grid, _stump_seconds)


@learner("real-adaboost", kinds="classification")
def real_adaboost(shape: Shape) -> Learner:
    """AdaBoost on stumps that vote with a confidence."""
    from evalharness.estimators import RealBoostClassifier

    def round_seconds(shape: Shape) -> float:
        return 2 * _stump_seconds(shape) + 3e-8 * shape.rows * shape.classes

    grid = {"learning_rate": [0.3, 1.0], "n_estimators": [*_ROUNDS, 400]}
    return _booster("real-adaboost", RealBoostClassifier(max_bins=_BINS), grid, round_seconds)


@learner("conjunction-boost", kinds="classification")
def conjunction_boost(shape: Shape) -> Learner:
    """AdaBoost on the AND of two threshold tests, searched jointly."""
    from evalharness.estimators import ConjunctionBoostClassifier

    estimator = ConjunctionBoostClassifier(max_bins=_BINS)
    return _booster("conjunction-boost", estimator, {"n_estimators": _ROUNDS}, _pair_seconds)


@learner("xor-boost", kinds="classification")
def xor_boost(shape: Shape) -> Learner:
    """AdaBoost on the XOR of two threshold tests, searched jointly."""
    from evalharness.estimators import XorBoostClassifier

    estimator = XorBoostClassifier(max_bins=_BINS)
    return _booster("xor-boost", estimator, {"n_estimators": _ROUNDS}, _pair_seconds)


@learner("disjoint-boost", kinds="classification")
def disjoint_boost(shape: Shape) -> Learner:
    """AdaBoost's stumps split into events that do not overlap, of which one votes."""
    from evalharness.estimators import DisjointBoostClassifier

    def cost(shape: Shape, params: Params) -> float:
        rounds = params["n_estimators"]
        return rounds * _stump_seconds(shape) + rounds**2 * (2e-5 + 1e-8 * shape.rows)

    grid = {"n_estimators": [5, 15, 50], "max_events": [8, 32, 128]}
    estimator = DisjointBoostClassifier(max_bins=_BINS)
    return Learner("disjoint-boost", estimator, grid, "unscaled", cost=cost)


def _explain(model: Any, training: "Training") -> list[Analysis]:
    return [_rounds(model, training.names), _margins(model.margins_)]


def _rounds(model: Any, names: list[str]) -> Analysis:
    rows, error, bound = len(model.margins_), model.training_errors_[-1], model.error_bounds_[-1]
    vacuous = bound >= 1
    curve = Curve(
        title="Error by round",
        x_label="round",
        y_label="error",
        x=list(range(1, len(model.rounds_) + 1)),
        lines={
            "training error": model.training_errors_.tolist(),
            "bound on training error": model.error_bounds_.clip(max=1).tolist(),
            "weighted error of the round": [step.error for step in model.rounds_],
        },
    )
    return Analysis(
        name="boosting",
        title="Boosting by round",
        summary=f"Rounds: {len(model.rounds_)}; distinct hypotheses: {len(model.votes_)}. The "
        f"error on {rows:,} training rows is {figure(error)}, and its bound is "
        f"{'vacuous' if vacuous else figure(bound)}. Neither speaks of new rows.",
        figures={
            "training_error": Estimate(value=error, n=rows, method="count"),
            "training_error_bound": Estimate(
                value=min(bound, 1),
                n=rows,
                method="exponential loss",
                reason="vacuous" if vacuous else None,
            ),
        },
        curves=[curve],
        text=_heaviest_votes(model, names),
    )


def _heaviest_votes(model: Any, names: list[str]) -> str:
    """The hypotheses that most change the vote between holding and failing."""
    swings = {hypothesis: votes[1] - votes[0] for hypothesis, votes in model.votes_.items()}
    weights = {hypothesis: (swing.max() - swing.min()) / 2 for hypothesis, swing in swings.items()}
    heaviest = sorted(filter(weights.get, weights), key=weights.__getitem__, reverse=True)
    lines = [
        f"{weights[each]:7.3f}  {_in_words(each, names)} favours "
        f"{model.classes_[swings[each].argmax()]} over {model.classes_[swings[each].argmin()]}"
        for each in heaviest[:_VOTES_SHOWN]
    ]
    rest = len(heaviest) - len(lines)
    return "\n".join(lines + [f"and {rest:,} lighter votes"] * (rest > 0))


def _in_words(hypothesis: Any, names: list[str]) -> str:
    from evalharness.learners.explanations import condition

    tests = [condition(names[feature], *rest) for feature, *rest in sorted(hypothesis.tests)]
    return (" XOR " if hypothesis.xor else " AND ").join(tests)


def _margins(margins: Any) -> Analysis:
    import numpy as np

    steps, rows = np.linspace(-1, 1, 201), len(margins)
    shares = np.searchsorted(np.sort(margins.clip(-1, 1)), steps, side="right") / rows
    curve = Curve(
        title="Margins",
        x_label="margin",
        y_label="share of rows at or below",
        x=steps.round(2).tolist(),
        lines={"training rows": shares.tolist()},
        mark=0,
    )
    return Analysis(
        name="margins",
        title="Voting margins",
        summary="A training row's margin is its class's lead in the vote, from -1 to 1.",
        figures={
            "least_margin": Estimate(value=margins.min(), n=rows),
            "median_margin": Estimate(value=np.median(margins), n=rows),
        },
        curves=[curve],
    )
