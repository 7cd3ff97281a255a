"""Areas under the ROC and precision-recall curves, with each item's influence on them."""

from collections.abc import Callable

import numpy as np

from evalharness.stats.jackknife import Jackknife
from evalharness.stats.tails import among_largest
from evalharness.stats.weights import Weights, countable, heft, pseudo_items, rest

BANDS = 10


def rank_shift(positive: np.ndarray, ours: np.ndarray, theirs: np.ndarray) -> float:
    """How far an unseen rare item may move from one model to the other, judged by all the items.

    A place is the share of the commoner class that an item outranks. What counts is how far the
    largest moves stand out from the usual ones, for which the standard error already allows.
    A retrain often shuffles rows that both models all but rule out, so those moves count for no
    more than their sum, each taken at the chance that its row is of the rare class.
    """
    rare, sign = (positive, 1) if positive.mean() <= 0.5 else (~positive, -1)
    places = [_places(sign * scores, ~rare) for scores in (ours, theirs)]
    moves, chances = np.abs(places[0] - places[1]), _chances(rare, np.maximum(*places))
    usual = float(np.sqrt(np.mean(moves**2)))
    largest = among_largest(moves, power=3) - usual
    expected = float(chances @ np.maximum(moves - 2 * usual, 0))
    least = float(np.sqrt(np.average(moves**2, weights=chances)))
    return min(max(1.5 * min(largest, expected), least), 1)


def _chances(rare: np.ndarray, places: np.ndarray) -> np.ndarray:
    """1 for a rare item, and for another the share of rare ones among those of like place."""
    bands = np.minimum((BANDS * places).astype(int), BANDS - 1)
    return np.where(rare, 1, (np.bincount(bands, rare)[bands] + 0.5) / np.bincount(bands)[bands])


def _places(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    level = np.unique(scores, return_inverse=True)[1]
    counts = np.bincount(level, among)
    return (counts.cumsum() - counts / 2)[level] / counts.sum()


class Ranking:
    """Items ordered by score, as steps that each end at the score of a positive item.

    Negative items matter only through the step that they fall in, so all that follows the sort
    costs as much as there are positive items.
    """

    def __init__(self, positive: np.ndarray, scores: np.ndarray, weights: Weights = None) -> None:
        scores = np.ascontiguousarray(scores)
        self.weights = weights = countable(weights)
        self.positive = np.flatnonzero(positive)
        self.order = np.argsort(scores)
        ascending = scores[self.order]
        levels, self.level = np.unique(scores[self.positive], return_inverse=True)
        self.first = np.searchsorted(ascending, levels, "left")
        self.last = np.searchsorted(ascending, levels, "right")
        ours, others = (None, None) if weights is None else (weights[positive], weights[~positive])
        self.hefts = heft(ours), heft(others)
        self.gained = np.bincount(self.level, ours)
        below = np.arange(len(scores) + 1)
        below = below if weights is None else np.append(0, weights[self.order].cumsum())
        self.under, self.upto = below[self.first], below[self.last]
        self.positives = float(self.gained.sum())
        self.negatives = float(below[-1]) - self.positives
        self.hits = self.gained[::-1].cumsum()[::-1]
        """Positive items at or above each level."""
        self.flagged = below[-1] - self.under
        """All items at or above each level."""

    def _influence(self, at_weight: Callable[[float], np.ndarray]) -> np.ndarray:
        """From what each item's would be at a given weight. Like weights are taken together."""
        if self.weights is None:
            return at_weight(1)
        bands, found = np.floor(2 * np.log2(self.weights)), np.empty(len(self.weights))
        for band in np.unique(bands):
            own = self.weights[members := bands == band]
            found[members] = at_weight(own.min())[members] * own / own.min()
        return found

    def _ruin(self, value: float) -> float:
        return 2 * value / pseudo_items(len(self.order), self.weights)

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
        tied = self.upto - self.under - self.gained
        beaten = (self.under - (positives - self.hits) + tied / 2) / negatives
        value = float(self.gained @ beaten) / positives

        def influence(own: float) -> np.ndarray:
            return self._per_item(
                own * (np.append(self.hits, 0) / positives - value) / rest(negatives, own),
                own * ((self.hits - self.gained / 2) / positives - value) / rest(negatives, own),
                own * (beaten - value) / rest(positives, own),
            )

        rarer = min(positives / self.hefts[0], negatives / self.hefts[1]) + 1
        moves = value / rarer, (1 - value) / rarer, 1 / rarer
        return Jackknife(value, self._influence(influence), *moves, self._ruin(value))

    def average_precision(self) -> Jackknife:
        positives, hits, flagged, gained = self.positives, self.hits, self.flagged, self.gained
        precision = hits / flagged
        total = float(gained @ precision)
        value = total / positives

        def at_weight(own: float) -> np.ndarray:
            fewer = rest(flagged, own)
            # Leaving an item out changes the precision at its own level and at every lower one.
            no_negative = np.cumsum(gained * (precision - hits / fewer)) / positives
            after = (hits - own) / fewer
            no_positive = total + np.cumsum(gained * (after - precision)) - own * after
            return self._per_item(
                np.append(0, no_negative),
                no_negative,
                value - no_positive / (positives - own) if positives > own else 0 * after,
            )

        influence, (hit, alarm) = self._influence(at_weight), self.hefts
        top_alarm = value - float(gained @ (hits / (flagged + alarm))) / positives
        fall = max(value * hit / (positives + hit), -float(influence.min()))
        rise = (hit + float(gained @ ((hits + hit) / (flagged + hit)))) / (positives + hit) - value
        flip, ruin = max(fall, rise), max(top_alarm / 2, self._ruin(value))
        return Jackknife(value, influence, max(fall, 0.75 * top_alarm), max(rise, 0), flip, ruin)
