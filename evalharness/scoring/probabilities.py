"""Metrics of predicted probabilities, and of scores that only rank."""

from dataclasses import dataclass, replace

import numpy as np

from evalharness.core import Problem
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.labels import CLASSIFICATION, absent_classes
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.shapes import Rate, Smooth
from evalharness.stats import BEYOND, Jackknife, Ranking, among_largest, rank_shift
from evalharness.stats.weights import pseudo_items, relative

EPSILON = float(np.finfo(float).eps)
BINS = 10
DOUBT = "doubt"


def _probabilities(outcomes: Outcomes) -> np.ndarray:
    if outcomes.probabilities is None:
        raise Undefined("the model gives no probabilities")
    return np.asarray(outcomes.probabilities, float)


def _ranking(outcomes: Outcomes) -> np.ndarray:
    if outcomes.ranking is None:
        raise Undefined("the model gives no probabilities or ranking scores")
    return outcomes.ranking


def _unranked(outcomes: Outcomes) -> np.ndarray:
    return outcomes.unranked


def ranked_classes(outcomes: Outcomes) -> list[int]:
    """The classes that an AUC averages over: the positive one of two, or else all present."""
    present = np.flatnonzero(outcomes.support).tolist()
    if len(present) < 2:
        raise Undefined(f"every target is {outcomes.problem.classes[present[0]]}")
    if len(outcomes.problem.classes) == 2 and outcomes.problem.positive is not None:
        return [outcomes.positive]
    return present


def _areas(outcomes: Outcomes) -> list[Jackknife]:
    """ROC AUC and average precision, which share the sorting, averaged over classes."""
    scores, codes = _ranking(outcomes), ranked_classes(outcomes)
    share = 1 / len(codes)
    means = [Jackknife(0, np.zeros(len(outcomes)), 0, 0, 0)] * 2
    for code in codes:
        ranking = Ranking(outcomes.target == code, scores[:, code], outcomes.weights)
        means = [
            Jackknife(
                mean.value + share * area.value,
                mean.influence + share * area.influence,
                max(mean.fall, share * area.fall),
                max(mean.rise, share * area.rise),
                max(mean.flip or 0, share * (area.flip or 0)),
                mean.ruin + share * area.ruin,
            )
            for mean, area in zip(
                means, (ranking.roc_auc(), ranking.average_precision()), strict=True
            )
        ]
    return [replace(mean, value=min(mean.value, 1.0)) for mean in means]


@dataclass(frozen=True, eq=False)
class Area(Smooth):
    bounds: tuple[float, float] = (0, 1)
    fewest_in_class: int = 5

    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        """As scores that need not add up to 1, since each class is ranked on its own."""
        ranks = replace(outcomes, probabilities=None, decisions=outcomes.ranking)
        filled = super().resolved(ranks, best)
        rows = np.flatnonzero(outcomes.incomplete)
        if best or not len(rows) or filled is None or filled.decisions is None:
            return filled
        # A tie gives each of its items the precision of its last, so these go one by one.
        rows = rows if outcomes.weights is None else rows[outcomes.weights[rows].argsort()]
        filled.decisions[rows, outcomes.target[rows]] *= np.linspace(1, 2, len(rows))
        return filled

    def _pair(self, candidate: Outcomes, baseline: Outcomes) -> list[Jackknife]:
        """A rare class has few items to show how the models differ, but ranks need no labels.
        So an unseen item of that class is taken to move as far as the rows of any class do."""
        pair, codes = super()._pair(candidate, baseline), ranked_classes(candidate)
        ours, theirs = _ranking(candidate).T, _ranking(baseline).T
        shifts = [rank_shift(candidate.target == code, ours[code], theirs[code]) for code in codes]
        rarer = np.minimum(candidate.support, len(candidate) - candidate.support)[codes]
        shift = float((shifts * (rarer.min() / rarer)).max())
        sizes = candidate.support[candidate.target]
        return [replace(one.stratified(sizes), flip=shift * (one.flip or 0)) for one in pair]

    def _doubt(self, outcomes: Outcomes) -> str | None:
        if outcomes.support[outcomes.support > 0].min() < self.fewest_in_class:
            return f"approximate with under {self.fewest_in_class} items in a class"
        return super()._doubt(outcomes)


def _of_target(outcomes: Outcomes) -> np.ndarray:
    return _probabilities(outcomes)[np.arange(len(outcomes)), outcomes.target]


def _top(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    """The highest probability of each item, and whether it is on the target."""
    probabilities = _probabilities(outcomes)
    chosen = probabilities.argmax(axis=1)
    return probabilities[np.arange(len(outcomes)), chosen], chosen == outcomes.target


def _log_loss(outcomes: Outcomes) -> Jackknife:
    losses = -np.log(outcomes.derived(_of_target).clip(EPSILON, 1 - EPSILON))
    # The next item may be a mistake made with the model's usual confidence.
    mistake = -np.log(max(1 - np.median(outcomes.derived(_top)[0]), EPSILON))
    worst = max(BEYOND * losses.max(), mistake)
    if (_probabilities(outcomes) == 0).any():  # as a forest's are, and one day for the target
        worst = max(worst, -np.log(EPSILON))
    ruin = BEYOND * mistake / pseudo_items(len(losses), outcomes.weights)
    return replace(Jackknife.of_mean(losses, (0, worst), outcomes.weights), flip=None, ruin=ruin)


class LogLoss(Smooth):
    def _pair(self, candidate: Outcomes, baseline: Outcomes) -> list[Jackknife]:
        """Every row shows what it would have cost with another target, as likely as either model
        thinks that target is."""
        pair = super()._pair(candidate, baseline)
        ours, theirs = (_probabilities(one).clip(EPSILON) for one in (candidate, baseline))
        gap = among_largest(np.abs(np.log(ours / theirs)), 3, np.maximum(ours, theirs))
        n = pseudo_items(len(ours), candidate.weights)
        return [replace(one, ruin=max(one.ruin, gap / n)) for one in pair]


def _clipped(outcomes: Outcomes) -> str | None:
    count = int((outcomes.derived(_of_target) < EPSILON).sum())
    note = f"clipped at {EPSILON:.1e} for {count:,} of {len(outcomes):,} targets given no chance"
    return note if count else None


def _brier_range(problem: Problem) -> tuple[float, float]:
    return 0, 1 if len(problem.classes) == 2 else 2


def _brier(outcomes: Outcomes) -> Jackknife:
    probabilities, bounds = _probabilities(outcomes), _brier_range(outcomes.problem)
    squares = np.einsum("ij,ij->i", probabilities, probabilities)
    errors = np.maximum(squares - 2 * outcomes.derived(_of_target) + 1, 0)
    return Jackknife.of_mean(errors * bounds[1] / 2, bounds, outcomes.weights)


class Brier(Smooth):
    def range(self, problem: Problem) -> tuple[float, float]:
        return _brier_range(problem)


def calibration_bins(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each item's bin, stated probability and what came true. Bins are closed at the top.

    Of two classes it is the positive one's, since in the top class's opposite errors cancel.
    """
    edges, classes = np.linspace(0, 1, BINS + 1)[1:-1], outcomes.problem.classes
    if len(classes) != 2:
        confidence, right = outcomes.derived(_top)
        return np.searchsorted(edges, confidence), confidence, right
    # Always binned by the second class, so that the error is the same whichever is positive.
    chances = _probabilities(outcomes)[:, 1]
    bins = np.searchsorted(edges, chances)
    if outcomes.problem.positive == classes[0]:
        return BINS - 1 - bins, 1 - chances, outcomes.target == 0
    return bins, chances, outcomes.target == 1


class Calibration(Smooth):
    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        """A confident mistake may close a bin's gap. So an unscored item is put in no gap, and
        moves the error by as much as any item can."""
        neutral = super().resolved(outcomes, best=True)
        doubt = outcomes.incomplete * (-1.0 if best else 1.0)
        return neutral and replace(neutral, scores={DOUBT: doubt})


def _ece(outcomes: Outcomes) -> Jackknife:
    bins, confidence, right = calibration_bins(outcomes)
    n, residuals = len(outcomes), right - confidence
    weights = relative(outcomes.weights)
    own = 1 if weights is None else weights
    gaps = np.bincount(bins, own * residuals, BINS)
    doubt = outcomes.scores.get(DOUBT, 0.0)
    mean = Jackknife.of_mean(np.where(gaps < 0, -1, 1)[bins] * residuals + doubt, (-1, 1), weights)
    # Noise alone opens a gap in every bin; one that stands far above the noise owes little to it.
    seen, stated = (own * residuals) ** 2, own**2 * confidence * (1 - confidence)
    effect = outcomes.grouping.design_effect(own * (residuals - np.mean(own * residuals)), 0)
    variance = effect * np.maximum(np.bincount(bins, seen, BINS), np.bincount(bins, stated, BINS))
    noise = np.sqrt(2 / np.pi * variance) * np.exp(-(gaps**2) / (8 * variance + EPSILON))
    overshoot = float(np.minimum(noise, np.abs(gaps)).sum()) / n
    flip = 1 / pseudo_items(n, weights)
    value = max(float(np.abs(gaps).sum() + np.sum(own * doubt)) / n, 0)
    return replace(mean, value=value, flip=flip, overshoot=overshoot)


def top_k_error(k: int) -> Scorer:
    def missed(outcomes: Outcomes) -> tuple[np.ndarray, None]:
        scores, target = _ranking(outcomes), outcomes.target[:, None]
        own = np.take_along_axis(scores, target, axis=1)
        # As in scikit-learn, a tie goes to the later class.
        ahead = (scores > own) | ((scores == own) & (np.arange(scores.shape[1]) > target))
        return (ahead.sum(axis=1) >= k) | outcomes.incomplete, None

    def objection(problem: Problem) -> str | None:
        if len(problem.classes) > k:
            return None
        return f"it needs more than {k} classes, and this problem has {len(problem.classes)}"

    summary = f"Share of items whose target is not in the top {k}; any k works"
    return Rate(f"top{k}_error", summary, CLASSIFICATION, missed, False, objection=objection)


PROBABILITY_SCORERS: list[Scorer] = [
    Area(
        "roc_auc",
        "Area under the ROC curve",
        CLASSIFICATION,
        lambda outcomes: outcomes.derived(_areas)[0],
        skips=_unranked,
        remark=absent_classes,
    ),
    Area(
        "pr_auc",
        "Average precision, the area under the precision-recall curve",
        CLASSIFICATION,
        lambda outcomes: outcomes.derived(_areas)[1],
        skips=_unranked,
        remark=absent_classes,
    ),
    LogLoss(
        "log_loss",
        "Mean negative log of the target's probability",
        CLASSIFICATION,
        _log_loss,
        higher_is_better=False,
        bounds=(0, np.inf),
        skips=_unranked,
        remark=_clipped,
    ),
    Brier(
        "brier",
        "Mean squared error of the probabilities",
        CLASSIFICATION,
        _brier,
        higher_is_better=False,
        bounds=(0, 2),
        skips=_unranked,
    ),
    Calibration(
        "ece",
        "Expected calibration error in 10 bins: of the positive class of two, else the top one",
        CLASSIFICATION,
        _ece,
        higher_is_better=False,
        bounds=(0, 1),
        skips=_unranked,
    ),
    top_k_error(5),
]
