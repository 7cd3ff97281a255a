"""AdaBoost whose weak hypotheses join two threshold tests, searched together."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field
from sklearn.utils import check_random_state

from evalharness.estimators._base import Matrix, Several
from evalharness.estimators._cuts import Cuts
from evalharness.estimators.boosting import TIE, Booster, Hypothesis, Round, Threshold, first_best

COARSE_BINS = 6
COARSE_ROWS = 2000
REFINEMENTS = 4


def _hits(inside: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """The weight classified rightly if a region, and the rest, each vote for their best class."""
    return inside.max(axis=0) + (totals - inside).max(axis=0)


class _PairSearch:
    """Tries every pair of coarse tests, then moves each of the best two to its exact best place."""

    def __init__(self, X: Matrix, cuts: Cuts, xor: bool, max_tests: int, seed: Any) -> None:
        self.X, self.cuts, self.xor, self.max_tests = X, cuts, xor, max_tests
        self.random = check_random_state(seed)
        coarse = np.flatnonzero(cuts.at_quantiles(COARSE_BINS) & np.isfinite(cuts.threshold))
        self.coarse = coarse if len(coarse) else np.array([0])

    def __call__(self, weights: np.ndarray) -> Hypothesis:
        alone = self.cuts.class_sums(weights)
        totals = np.bincount(self.cuts.y, weights)[:, None]
        kept = self._coarse_pair(self._shortlist(alone, totals), weights)
        best = -np.inf
        for _ in range(REFINEMENTS):
            hits, partner = self._best_partner(kept, weights, alone, totals)
            if hits <= best + TIE:
                break
            best, pair, kept = hits, (kept, partner), partner
        # The XOR of a test with itself is constant, which a set of one test would not be.
        if self.xor and pair[0] == pair[1]:
            pair = (Threshold(0, np.inf), Threshold(0, np.inf))
        return Hypothesis(frozenset(pair), self.xor)

    def _shortlist(self, alone: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Every coarse test or, of too many, the best singly and those of some random columns."""
        if len(self.coarse) <= self.max_tests:
            return self.coarse
        passing = alone[:, self.coarse]
        signal = np.abs(passing - totals * passing.sum(axis=0)).sum(axis=0)
        rank = self.random.permutation(self.X.shape[1])[self.cuts.feature[self.coarse]]
        rank[np.argsort(-signal, kind="stable")[: self.max_tests // 2]] = -1
        return self.coarse[np.argsort(rank, kind="stable")[: self.max_tests]]

    def _coarse_pair(self, tests: np.ndarray, weights: np.ndarray) -> Threshold:
        """One test of the best pair; the other is found again, exactly, as its partner."""
        cuts, rows = self.cuts, np.arange(len(weights))
        if len(rows) > COARSE_ROWS:
            drawn = self.random.choice(rows, COARSE_ROWS, p=weights / weights.sum())
            rows, weights = np.unique(drawn, return_counts=True)
        values = self.X[:, cuts.feature[tests]][rows]
        values = values if isinstance(values, np.ndarray) else values.toarray()
        passes = ((values <= cuts.threshold[tests]) * np.sqrt(weights)[:, None]).astype(np.float32)
        y = cuts.y[rows]
        both = np.stack([(part := passes[y == k]).T @ part for k in range(cuts.n_classes)])
        totals = np.bincount(y, weights, cuts.n_classes).astype(np.float32)[:, None, None]
        first = np.einsum("kii->ki", both)[:, :, None]
        second = first.transpose(0, 2, 1)
        if self.xor:
            regions = [first + second - 2 * both]
        else:
            regions = [both, first - both, totals - first - second + both]
        hits = np.stack([_hits(region, totals) for region in regions])
        region, index, _ = np.unravel_index(hits.argmax(), hits.shape)
        return Threshold.at(cuts, tests[index], above=bool(region == 2))

    def _best_partner(
        self, kept: Threshold, weights: np.ndarray, alone: np.ndarray, totals: np.ndarray
    ) -> tuple[float, Threshold]:
        within = weights * kept.holds(self.X)
        both, held = self.cuts.class_sums(within), np.bincount(self.cuts.y, within)[:, None]
        regions = [held + alone - 2 * both] if self.xor else [both, held - both]
        hits = np.concatenate([_hits(region, totals) for region in regions])
        above, index = divmod(first_best(hits), both.shape[1])
        return hits.max(), Threshold.at(self.cuts, index, bool(above))


@dataclass(eq=False, repr=False, kw_only=True)
class _PairBooster(Booster):
    _xor: ClassVar[bool]
    max_tests: Annotated[Several, Field(le=4096)] = 160
    random_state: Any = None

    def _rounds(self, X: Matrix, y: np.ndarray, cuts: Cuts) -> Iterator[Round]:
        return self._samme(X, y, _PairSearch(X, cuts, self._xor, self.max_tests, self.random_state))


class ConjunctionBoostClassifier(_PairBooster):
    """Discrete AdaBoost on hypotheses such as `x1 <= a and x2 > b`.

    Each round tries all pairs among at most `max_tests` tests, about five to a column.
    """

    _xor = False


class XorBoostClassifier(_PairBooster):
    """Discrete AdaBoost on hypotheses such as `(x1 <= a) xor (x2 <= b)`.

    Each round tries all pairs among at most `max_tests` tests, about five to a column.
    """

    _xor = True
