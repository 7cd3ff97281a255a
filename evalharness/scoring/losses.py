"""Losses for counts, quantiles and relative errors. A run reports one when asked for it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.numeric import REGRESSION
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.shapes import Smooth
from evalharness.stats import BEYOND, Jackknife, extrapolated
from evalharness.stats.weights import as_heavy, pseudo_items, relative

Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _mean_loss(name: str, summary: str, loss: Loss, is_share: bool = False) -> Scorer:
    def mean(outcomes: Outcomes) -> Jackknife:
        target, prediction = outcomes.target, np.asarray(outcomes.prediction, float)
        losses, weights = loss(target, prediction), relative(outcomes.weights)
        sizes = as_heavy(losses, weights)
        worst = max(BEYOND * float(sizes.max()), extrapolated(sizes, samples=6))
        # Items are in no order, so a neighbour's prediction is one that was meant for another.
        spoilt = float(as_heavy(loss(target, np.roll(prediction, 1)), weights).max())
        found = Jackknife.of_mean(losses, (0, worst or spoilt or 1.0), weights)
        ruin = min(spoilt, worst or spoilt) or 1.0
        return replace(found, flip=None, ruin=ruin / pseudo_items(len(losses), weights))

    return Smooth(
        name,
        summary,
        REGRESSION,
        mean,
        higher_is_better=False,
        bounds=(0, np.inf),
        fewest=50,
        skips=lambda outcomes: outcomes.unscored,
        is_default=False,
        is_share=is_share,
    )


def _poisson(target: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    if (target < 0).any():
        raise Undefined("some targets are negative, so they are not counts or rates")
    if (prediction <= 0).any():
        raise Undefined("some predictions are 0 or less, which no Poisson rate is")
    surprise = target * np.log(np.where(target > 0, target, prediction) / prediction)
    return np.maximum(2 * (surprise - target + prediction), 0)


def _relative_error(target: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    if not target.all():
        raise Undefined("some targets are 0, and an error is no share of that")
    return np.abs(prediction - target) / np.abs(target)


def pinball(percent: int | None = None) -> Scorer:
    level = (percent or 50) / 100

    def loss(target: np.ndarray, prediction: np.ndarray) -> np.ndarray:
        return np.maximum(level * (target - prediction), (1 - level) * (prediction - target))

    if percent:
        return _mean_loss(f"pinball_{percent}", f"Loss of a predicted {level:g} quantile", loss)
    return _mean_loss("pinball", "Loss of a predicted median; pinball_90 is for 90%", loss)


LOSSES = [
    _mean_loss("poisson_deviance", "Mean Poisson deviance, for counts and rates", _poisson),
    _mean_loss(
        "mape", "Mean absolute error as a share of the target", _relative_error, is_share=True
    ),
    pinball(),
]
