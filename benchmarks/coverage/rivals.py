"""The two usual intervals on the same samples: value ± 1.96 se and the percentile bootstrap."""

from itertools import islice

import numpy as np

from benchmarks.coverage.worlds import seeded

DRAWS = 500


def _macro_f1(weights, outcomes):
    classes = np.eye(len(outcomes.problem.classes))
    actual, predicted = classes[outcomes.target], classes[outcomes.prediction]
    f1 = 2 * (weights @ (actual * predicted)) / np.maximum(weights @ (actual + predicted), 1e-12)
    return f1.sum(axis=1) / (weights @ actual > 0).sum(axis=1)


def _log_loss(weights, outcomes):
    own = outcomes.probabilities[np.arange(len(outcomes)), outcomes.target]
    return weights @ -np.log(own.clip(np.finfo(float).eps))


WEIGHTED = {
    "accuracy": lambda weights, outcomes: weights @ outcomes.correct,
    "macro_f1": _macro_f1,
    "log_loss": _log_loss,
    "rmse": lambda weights, one: np.sqrt(weights @ (one.prediction - one.target) ** 2),
    "score": lambda weights, outcomes: weights @ outcomes.prediction,
}
"""Each metric for many bootstrap samples at once, given as rows of item weights."""


def rivals(world, scorer, n, samples=500):
    """For ours, ± 1.96 se and the bootstrap, on an ungrouped world: coverage and median width."""
    weights = seeded(n).multinomial(n, np.full(n, 1 / n), DRAWS) / n
    truth, ends = scorer.value(world.candidate), []
    for outcomes, _ in islice(world.samples(n), samples):
        ours, draws = scorer.estimate(outcomes), WEIGHTED[scorer.name](weights, outcomes)
        reach = 1.96 * draws.std()
        wald = ours.value - reach, ours.value + reach
        ends.append([(ours.low, ours.high), wald, np.quantile(draws, (0.025, 0.975))])
    low, high = np.transpose(ends, (2, 0, 1))
    return np.array([((low <= truth) & (truth <= high)).mean(0), np.median(high - low, axis=0)])
