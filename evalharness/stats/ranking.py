"""Areas under the ROC and precision-recall curves, with each item's influence on them."""

import numpy as np

from evalharness.stats.jackknife import Jackknife
from evalharness.stats.tails import among_largest


def rank_shift(positive: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> float:
    """How far an unseen item may move from one model to the other, judged by all the items.

    A place is the share of the commoner class that an item outranks. What counts is how far the
    largest moves stand out from the usual ones, for which the standard error already allows.
    """
    common = positive if positive.mean() > 0.5 else ~positive
    moves = np.abs(_places(ours, common) - _places(theirs, common))
    usual = float(np.sqrt(np.mean(moves**2)))
    return min(max(1.5 * (among_largest(moves, power=3) - usual), usual), 1)


def _places(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    level = np.unique(scores, return_inverse=True)[1]
    counts = np.bincount(level, among)
    return (counts.cumsum() - counts / 2)[level] / counts.sum()


class Ranking:
    """Items ordered by score, as steps that each end at the score of a positive item.

    Negative items matter only through the step that they fall in, so all that follows the sort
    costs as much as there are positive items.
    """

    def __init__(self, positive: np.ndarray, scores: np.ndarray) -> None:
        scores = np.ascontiguousarray(scores)
        self.positive = np.flatnonzero(positive)
        self.order = np.argsort(scores)
        ascending = scores[self.order]
        levels, self.level, self.gained = np.unique(
            scores[self.positive], return_inverse=True, return_counts=True
        )
        self.first = np.searchsorted(ascending, levels, "left")
        self.last = np.searchsorted(ascending, levels, "right")
        self.positives = len(self.positive)
        self.negatives = len(scores) - self.positives
        self.hits = self.gained[::-1].cumsum()[::-1]
        """Positive items at or above each level."""
        self.flagged = len(scores) - self.first
        """All items at or above each level."""

    def _per_item(self, between: np.ndarray, tied: np.ndarray, positive: np.ndarray) -> np.ndarray:
        """Spread figures over items: negatives between levels, negatives at one, positives."""
        n = len(self.order)
        edges = np.empty(2 * len(tied) + 2, int)
        edges[0], edges[1:-1:2], edges[2:-1:2], edges[-1] = 0, self.first, self.last, n
        figures = np.empty(len(edges) - 1)
        figures[::2], figures[1::2] = between, tied
        result = np.empty(n)
        result[self.order] = np.repeat(figures, edges[1:] - edges[:-1])
        result[self.positive] = positive[self.level]
        return result

    def roc_auc(self) -> Jackknife:
        """The influences are DeLong's placement values, centred and scaled."""
        positives, negatives = self.positives, self.negatives
        tied = self.last - self.first - self.gained
        beaten = (self.first - (positives - self.hits) + tied / 2) / negatives
        value = float(self.gained @ beaten) / positives
        influence = self._per_item(
            (np.append(self.hits, 0) / positives - value) / max(negatives - 1, 1),
            ((self.hits - self.gained / 2) / positives - value) / max(negatives - 1, 1),
            (beaten - value) / max(positives - 1, 1),
        )
        rarer = min(positives, negatives) + 1
        ruin = 2 * value / len(influence)
        return Jackknife(value, influence, value / rarer, (1 - value) / rarer, 1 / rarer, ruin)

    def average_precision(self) -> Jackknife:
        positives, hits, flagged = self.positives, self.hits, self.flagged
        precision = hits / flagged
        total = float(self.gained @ precision)
        value = total / positives
        fewer = np.maximum(flagged - 1, 1)
        # Leaving an item out changes the precision at its own level and at every lower one.
        no_negative = np.cumsum(self.gained * (precision - hits / fewer)) / positives
        after = (hits - 1) / fewer
        no_positive = total + np.cumsum(self.gained * (after - precision)) - after
        influence = self._per_item(
            np.append(0, no_negative),
            no_negative,
            value - no_positive / (positives - 1) if positives > 1 else np.zeros(1),
        )
        top_alarm = value - float(self.gained @ (hits / (flagged + 1))) / positives
        fall = max(value / (positives + 1), -float(influence.min()))
        rise = (1 + float(self.gained @ ((hits + 1) / (flagged + 1)))) / (positives + 1) - value
        flip, ruin = max(fall, rise), max(top_alarm / 2, 2 * value / len(influence))
        return Jackknife(value, influence, max(fall, 0.75 * top_alarm), max(rise, 0), flip, ruin)
