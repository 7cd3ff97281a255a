"""The usual intervals and tests, to run on the same samples as ours."""

from functools import cache
from itertools import islice

import numpy as np
from scipy import sparse, special, stats

from benchmarks.coverage.worlds import seeded

DRAWS = 1000


@cache
def _resamples(n):
    """Items by resamples: the weight of each item in each."""
    return np.ascontiguousarray(seeded(n).multinomial(n, np.full(n, 1 / n), DRAWS).T / n)


def _class_f1(weights, outcomes):
    """Each class's F1, and whether it has a target."""
    classes = np.arange(len(outcomes.problem.classes))[:, None]
    actual, predicted = classes == outcomes.target, classes == outcomes.prediction
    hits, targets, chosen = (
        sparse.csr_array(one) @ weights for one in (actual & predicted, actual, predicted)
    )
    return 2 * hits / np.maximum(targets + chosen, 1e-12), targets > 0


def _macro_f1(weights, outcomes):
    f1, present = _class_f1(weights, outcomes)
    return f1.sum(axis=0) / present.sum(axis=0)


def _pr_auc(weights, outcomes):
    scores, positive = outcomes.probabilities[:, 1], outcomes.target == 1
    above = 1.0 * (scores >= scores[positive, None])
    precision = (above[:, positive] @ weights[positive]) / np.maximum(above @ weights, 1e-12)
    return (weights[positive] * precision).sum(axis=0) / weights[positive].sum(axis=0)


def _log_loss(weights, outcomes):
    own = outcomes.probabilities[np.arange(len(outcomes)), outcomes.target]
    return -np.log(own.clip(np.finfo(float).eps)) @ weights


WEIGHTED = {
    "accuracy": lambda weights, one: one.correct @ weights,
    "f1": lambda weights, one: _class_f1(weights, one)[0][1],
    "macro_f1": _macro_f1,
    "pr_auc": _pr_auc,
    "log_loss": _log_loss,
    "rmse": lambda weights, one: np.sqrt((one.prediction - one.target) ** 2 @ weights),
    "mae": lambda weights, one: np.abs(one.prediction - one.target) @ weights,
    "score": lambda weights, one: one.prediction @ weights,
}
"""Each metric for many resamples at once."""


def bca(scorer, candidate, baseline=None, tail=0.05):
    """BCa"""
    weights, weighted = _resamples(len(candidate)), WEIGHTED[scorer.name]
    value, draws = scorer.value(candidate), weighted(weights, candidate)
    pulls = candidate.correct if scorer.name == "accuracy" else scorer.function(candidate).influence
    if baseline is not None:
        value, draws = value - scorer.value(baseline), draws - weighted(weights, baseline)
        pulls = pulls - scorer.function(baseline).influence
    pulls = pulls - pulls.mean()
    acceleration = (pulls**3).sum() / (6 * (pulls @ pulls) ** 1.5 or 1)
    below = np.mean(np.where(np.isclose(draws, value, 1e-9, 1e-12), 0.5, draws < value))
    bias = special.ndtri(np.clip(below, 1 / DRAWS, 1 - 1 / DRAWS))
    z = bias + special.ndtri([tail, 1 - tail])
    return np.quantile(draws, special.ndtr(bias + z / (1 - acceleration * z)))


def delong(scorer, candidate, baseline):
    """DeLong"""
    positive = candidate.target == 1
    ours, theirs = (one.probabilities[:, 1] for one in (candidate, baseline))
    wins = [np.sign(one[positive, None] - one[~positive]) / 2 for one in (ours, theirs)]
    gap = wins[0] - wins[1]
    variance = sum(one.var(ddof=1) / len(one) for one in (gap.mean(axis=0), gap.mean(axis=1)))
    return gap.mean() + np.sqrt(variance) * special.ndtri([0.05, 0.95])


def paired_t(scorer, candidate, baseline):
    """paired t"""
    return stats.ttest_rel(candidate.prediction, baseline.prediction).confidence_interval(0.9)


def rivals(world, scorer, n, samples=300):
    """For our interval of one model and BCa's, on an ungrouped world: coverage and median width."""
    truth, ends = scorer.value(world.candidate), []
    for outcomes, _ in islice(world.samples(n), samples):
        ours = scorer.estimate(outcomes)
        ends.append([(ours.low, ours.high), bca(scorer, outcomes, tail=0.025)])
    low, high = np.transpose(ends, (2, 0, 1))
    return np.array([((low <= truth) & (truth <= high)).mean(0), np.median(high - low, axis=0)])
