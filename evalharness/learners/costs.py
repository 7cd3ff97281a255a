"""Which learners suit a table, by a model of their cost that no clock or core count enters."""

from collections.abc import Iterable, Sized
from dataclasses import replace
from math import log2

from evalharness.learners.definition import Learner, Params
from evalharness.learners.registry import LEARNERS, resolve_learner
from evalharness.learners.shape import Shape

EACH, TOGETHER = 60.0, 150.0
"""Estimated seconds on one core that tuning one default learner, and all of them, may take."""
_ALWAYS = ("dummy", "logistic", "linear")
_FORETASTE = 10


def batch_seconds(learner: Learner, batches: list[list[int]], shape: Shape) -> list[float]:
    """The estimated seconds of each batch of candidates, on one fold."""
    cost, fixed = learner.cost or _unknown_cost, learner.estimator.get_params()
    alone = []
    for params in learner.candidates():
        try:
            alone.append(float(cost(shape, fixed | params)))
        except (TypeError, ValueError, ArithmeticError):  # a bad value; its fit will say so
            alone.append(0.0)
    alone = [seconds * max(shape.labels, 1) for seconds in alone]
    together = learner.search.cost if learner.search else sum
    return [together([alone[index] for index in batch]) for batch in batches]


def _unknown_cost(shape: Shape, params: Params) -> float:
    return 0.05 + 1e-7 * shape.rows * shape.width * log2(shape.rows + 2)


def estimate_seconds(learners: Iterable[Learner], shape: Shape, folds: int | Sized) -> float:
    """Rough seconds to tune these learners on one core. Expect to be out by a factor of three."""
    count = max(folds if isinstance(folds, int) else len(folds), 1)
    return count * sum(_fold_seconds(each, shape) for each in learners)


def _fold_seconds(learner: Learner, shape: Shape) -> float:
    if not learner.sampling:
        return sum(batch_seconds(learner, learner.batches(), shape))
    from evalharness.learners.sampling import Sampler

    few = replace(learner.sampling, trials=min(learner.sampling.trials, _FORETASTE))
    drawn = Sampler(replace(learner, sampling=few), 0).next([])
    return _fold_seconds(learner.fixed_at(*drawn), shape) * learner.sampling.trials / len(drawn)


def default_learners(shape: Shape, folds: int | Sized) -> tuple[list[str], dict[str, str]]:
    """The names to run when none is given, and why each other default was left out."""
    seconds = {
        name: estimate_seconds([resolve_learner(name, shape)], shape, folds)
        for name, entry in LEARNERS.items()
        if entry.default and shape.kind in entry.kinds
    }
    left_out, spent = {}, 0.0
    for name in sorted(seconds, key=seconds.__getitem__):
        if name in _ALWAYS or (seconds[name] <= EACH and spent + seconds[name] <= TOGETHER):
            spent += seconds[name]
        else:
            left_out[name] = f"would take about {duration(seconds[name])} on {shape.rows:,} rows"
    return [name for name in seconds if name not in left_out], left_out


def duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{seconds:.0f} seconds"
