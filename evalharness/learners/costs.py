"""Which learners suit a table, by a model of their cost that no clock or core count enters."""

from collections.abc import Iterable, Sized
from math import log2

from evalharness.learners.definition import Learner, Params
from evalharness.learners.registry import LEARNERS, resolve_learner
from evalharness.learners.shape import Shape

BUDGET = 60.0
"""Estimated seconds on one core that tuning one default learner may take."""
_ALWAYS = ("dummy", "logistic", "linear")


def batch_seconds(learner: Learner, batches: list[list[int]], shape: Shape) -> list[float]:
    """The estimated seconds of each batch of candidates, on one fold."""
    cost, fixed = learner.cost or _unknown_cost, learner.estimator.get_params()
    alone = []
    for params in learner.candidates():
        try:
            alone.append(float(cost(shape, fixed | params)))
        except (TypeError, ValueError, ArithmeticError):  # a bad value; its fit will say so
            alone.append(0.0)
    together = learner.search.cost if learner.search else sum
    return [together([alone[index] for index in batch]) for batch in batches]


def _unknown_cost(shape: Shape, params: Params) -> float:
    return 0.05 + 1e-7 * shape.rows * shape.width * log2(shape.rows + 2)


def estimate_seconds(learners: Iterable[Learner], shape: Shape, folds: int | Sized) -> float:
    """Rough seconds to tune these learners on one core. Expect to be out by a factor of three."""
    count = max(folds if isinstance(folds, int) else len(folds), 1)
    return count * sum(sum(batch_seconds(each, each.batches(), shape)) for each in learners)


def default_learners(shape: Shape, folds: int | Sized) -> tuple[list[str], dict[str, str]]:
    """The names to run when none is given, and why each other default was left out."""
    names, left_out = [], {}
    for name, entry in LEARNERS.items():
        if not entry.default or shape.kind not in entry.kinds:
            continue
        seconds = estimate_seconds([resolve_learner(name, shape)], shape, folds)
        if seconds <= BUDGET or name in _ALWAYS:
            names.append(name)
        else:
            left_out[name] = f"would take about {duration(seconds)} on {shape.rows:,} rows"
    return names, left_out


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
