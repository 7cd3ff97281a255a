"""AdaBoost on decision stumps, discrete and real."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import PositiveFloat, PositiveInt
from scipy.special import log_expit, softmax
from sklearn.base import ClassifierMixin

from evalharness.estimators._base import (
    Matrix,
    MostProbableClass,
    NumericEstimator,
    Several,
    class_totals,
    encode_classes,
)
from evalharness.estimators._cuts import Cuts, by_column, column
from evalharness.estimators._purity import contenders

TIE = 1e-12
# Votes are whole multiples of this, so that their sum is the same in any order.
VOTE_UNIT = 2.0**-36


class Threshold(NamedTuple):
    """The test `x[feature] <= value`, or `>` if `above`."""

    feature: int
    value: float
    above: bool = False

    @classmethod
    def at(cls, cuts: Cuts, index: int, above: bool = False) -> Self:
        return cls(int(cuts.feature[index]), float(cuts.threshold[index]), above)

    def holds(self, X: Matrix) -> np.ndarray:
        return (column(X, self.feature) <= self.value) != self.above


@dataclass(frozen=True)
class Hypothesis:
    """The AND, or the XOR, of threshold tests. A stump has one."""

    tests: frozenset[Threshold]
    xor: bool = False

    def sides(self, X: Matrix) -> np.ndarray:
        """1 for the rows where it holds and 0 elsewhere."""
        combine = np.logical_xor if self.xor else np.logical_and
        return combine.reduce([test.holds(X) for test in self.tests]).astype(np.intp)


class Round(NamedTuple):
    hypothesis: Hypothesis
    votes: np.ndarray
    """What each class gains where the hypothesis fails (row 0) and holds (row 1)."""
    error: float
    """Its error under the weights of its round."""


def first_best(scores: np.ndarray) -> int:
    """The first of the scores that tie for the highest, up to rounding."""
    return int(np.argmax(scores >= scores.max() - TIE))


def _cast(votes: np.ndarray, sides: np.ndarray, scores: np.ndarray) -> None:
    """Add a round to `scores`, which is classes by rows. A discrete one votes for only two."""
    for label in np.flatnonzero(votes.any(axis=0)):
        scores[label] += votes[:, label].take(sides)


def _standing(scores: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    """How far each row's own class is ahead of its best rival, and the share of rows wrong."""
    if len(scores) == 1:
        return np.zeros(len(y)), 0.0
    cells, places = scores.reshape(-1), y * len(y) + np.arange(len(y))
    own = cells[places]
    cells[places] = -np.inf
    lead = own - scores.max(axis=0)
    cells[places] = own
    tied = np.flatnonzero(lead == 0)
    wrong = np.count_nonzero(lead < 0) + np.count_nonzero(scores[:, tied].argmax(axis=0) != y[tied])
    return lead, wrong / len(y)


@dataclass(eq=False, repr=False)
class Booster(MostProbableClass, ClassifierMixin, NumericEstimator):
    """A weighted vote of weak hypotheses. Subclasses say how a hypothesis is found.

    Attributes:
        rounds_: each round's hypothesis, votes and weighted error.
        votes_: the model itself: each distinct hypothesis with its rounds' votes merged.
        training_errors_: the ensemble's training error after each round.
        error_bounds_: the exponential loss after each round, which bounds the training error.
            With two classes it is the product of the rounds' normalisers.
        margins_: each training row's lead over its best rival class, scaled to [-1, 1].
    """

    n_estimators: PositiveInt = 50
    _: KW_ONLY
    learning_rate: PositiveFloat = 1.0
    max_bins: Several | None = None

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y)
        self.classes_, y = encode_classes(y)
        X = by_column(X)
        self.rounds_: list[Round] = []
        self.votes_: dict[Hypothesis, np.ndarray] = {}
        scores = np.zeros((len(self.classes_), len(y)))
        errors, bounds = [], []
        rounds = self._rounds(X, y, Cuts(X, y, self.max_bins))
        for hypothesis, votes, error in islice(rounds, self.n_estimators):
            votes = np.round(votes / VOTE_UNIT) * VOTE_UNIT
            self.rounds_.append(Round(hypothesis, votes, error))
            self.votes_[hypothesis] = self.votes_.get(hypothesis, 0) + votes
            _cast(votes, hypothesis.sides(X), scores)
            lead, wrong = _standing(scores, y)
            errors.append(wrong)
            bounds.append(np.exp(np.minimum(-lead / 2, 500)).mean())
            if error == 0 and errors[-1] == 0:
                break
        self.training_errors_, self.error_bounds_ = np.array(errors), np.array(bounds)
        widest = sum(np.ptp(step.votes, axis=1).max() for step in self.rounds_)
        self.margins_ = lead / (widest or 1)
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        X = by_column(self._queries(X))
        return self._probabilities(sum(v[h.sides(X)] for h, v in self.votes_.items()))

    def staged_predict_proba(self, X: Matrix) -> Iterator[np.ndarray]:
        """The probabilities after each round. Boosting that ended early has fewer rounds."""
        return (self._probabilities(scores.T.copy()) for scores in self._staged_scores(X))

    def probabilities_after(self, X: Matrix, counts: Sequence[int]) -> list[np.ndarray]:
        """Those after only these numbers of rounds, or after the last if there were fewer."""
        counts = [min(count, len(self.rounds_)) for count in counts]
        stages = enumerate(self._staged_scores(X), start=1)
        found = {n: self._probabilities(scores.T.copy()) for n, scores in stages if n in counts}
        return [found[count] for count in counts]

    def _staged_scores(self, X: Matrix) -> Iterator[np.ndarray]:
        X = by_column(self._queries(X))
        scores = np.zeros((len(self.classes_), X.shape[0]))
        for step in self.rounds_:
            _cast(step.votes, step.hypothesis.sides(X), scores)
            yield scores

    def staged_predict(self, X: Matrix) -> Iterator[np.ndarray]:
        for probabilities in self.staged_predict_proba(X):
            yield self.classes_[probabilities.argmax(axis=1)]

    def _probabilities(self, scores: Any) -> np.ndarray:
        return softmax(scores, axis=1)

    def _rounds(self, X: Matrix, y: np.ndarray, cuts: Cuts) -> Iterator[Round]:
        raise NotImplementedError

    def _samme(self, X: Matrix, y: np.ndarray, search: Any) -> Iterator[Round]:
        """Discrete rounds, in which each side of `search(weights)` votes for its heaviest class."""
        n_classes = len(self.classes_)
        log_weights = np.zeros(len(y))
        while True:
            weights = np.maximum(softmax(log_weights), np.finfo(float).eps)
            hypothesis = search(weights)
            sides = hypothesis.sides(X)
            totals = class_totals(y, sides, weights, (n_classes, 2))
            # A side that no training row reaches follows the other.
            totals = np.where(totals.any(axis=0), totals, totals[:, ::-1])
            chosen = np.array([first_best(side) for side in totals.T])
            wrong = chosen[sides] != y
            error = float(weights @ wrong)
            if error >= 1 - 1 / n_classes - TIE:
                yield Round(hypothesis, np.zeros((2, n_classes)), error)
                return
            say = self.learning_rate * np.log((1 - error) / max(error, TIE) * (n_classes - 1))
            yield Round(hypothesis, say * (chosen[:, None] == np.arange(n_classes)), error)
            log_weights = np.log(weights) + say * wrong


class StumpBoostClassifier(Booster):
    """Discrete AdaBoost (SAMME) on stumps chosen by Gini impurity.

    It predicts as scikit-learn's `AdaBoostClassifier` does, except that a tie between stumps goes
    to the first column and the lowest threshold rather than to a random column.

    >>> StumpBoostClassifier(5).fit([[1], [2], [3], [4]], list("abba")).predict([[2.2]]).tolist()
    ['b']
    """

    def _rounds(self, X: Matrix, y: np.ndarray, cuts: Cuts) -> Iterator[Round]:
        constant = np.isinf(cuts.threshold)
        purest = contenders(X, cuts)

        def search(weights: np.ndarray) -> Hypothesis:
            places, scores = purest(weights)
            scores[constant[places]] = 0
            return Hypothesis(frozenset([Threshold.at(cuts, places[first_best(scores)])]))

        return self._samme(X, y, search)


class RealBoostClassifier(Booster):
    """Real AdaBoost: each side of a stump votes with its own confidence, its weighted log odds.

    With several classes this is AdaBoost.MH: one stump a round, which gives every class a vote for
    or against, under weights on (row, class) pairs.
    """

    def _rounds(self, X: Matrix, y: np.ndarray, cuts: Cuts) -> Iterator[Round]:
        n_rows, n_classes = len(y), len(self.classes_)
        own = y[:, None] == np.arange(n_classes)
        smoothing = 1 / own.size  # keeps the vote of a pure side finite
        log_weights = np.zeros(own.shape)
        while True:
            weights = softmax(log_weights)
            pro, con = weights[np.arange(n_rows), y], np.where(own, 0, weights)
            pro_in, con_in = cuts.class_sums(pro), cuts.sums(con)
            pro_out = np.bincount(y, pro)[:, None] - pro_in
            con_out = con.sum(axis=0)[:, None] - con_in
            normaliser = sum(
                np.sqrt(np.abs(a * b) + TIE).sum(axis=0)
                for a, b in [(pro_in, con_in), (pro_out, con_out)]
            )
            best = first_best(-np.asarray(normaliser))
            pros = np.maximum([pro_out[:, best], pro_in[:, best]], 0)
            cons = np.maximum([con_out[:, best], con_in[:, best]], 0)
            votes = self.learning_rate / 2 * np.log((pros + smoothing) / (cons + smoothing))
            hypothesis = Hypothesis(frozenset([Threshold.at(cuts, best)]))
            yield Round(hypothesis, votes, max(float(np.minimum(pros, cons).sum()), TIE))
            cast = votes[hypothesis.sides(X)]
            log_weights -= np.where(own, cast, -cast)

    def _probabilities(self, scores: Any) -> np.ndarray:
        return softmax(log_expit(2 * scores), axis=1)
