"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from scipy.special import softmax

from evalharness.core import InputError
from evalharness.estimators._base import Matrix, Several, class_totals
from evalharness.estimators._columns import MixedClassifier
from evalharness.estimators._splits import xlogx

MOST_CATEGORIES = 64
MOST_VALUES = 6000


@dataclass(eq=False, repr=False, kw_only=True)
class TANClassifier(MixedClassifier):
    """A Bayesian network in which each column depends on the class and at most one other column.

    Numeric columns are cut into `n_bins` quantile bins, and a nominal column's values beyond its
    63 commonest are pooled. Each table is drawn towards naive Bayes by `alpha` imagined rows.
    Missing cells are summed out exactly.

    Attributes:
        parents_: the position of each column's parent column; -1 for the root.
        dependence_: the mutual information in bits of each two columns, given the class.
    """

    n_bins: Annotated[Several, Field(le=MOST_CATEGORIES)] = 5
    alpha: PositiveFloat = 5.0
    categorical_features: Iterable[Any] | None = None

    def fit(self, X: Matrix, y: Any) -> Self:
        X, y = self._training(X, y)
        self.bins_ = [self._learn_bins(index, cells) for index, cells in enumerate(X.T)]
        codes = self._codes(X)
        sizes = np.maximum(codes.max(axis=0) + 1, 1)
        if sizes.sum() > MOST_VALUES:
            raise InputError(
                f"TAN compares every two columns, and takes at most {MOST_VALUES:,} bins and "
                f"categories in all, not {sizes.sum():,}. Drop columns or lower n_bins."
            )
        self.dependence_ = _conditional_information(codes, sizes, y)
        # All distances are positive, since scipy reads 0 as no edge.
        tree = minimum_spanning_tree(np.triu(self.dependence_.max() + 1 - self.dependence_, 1))
        self.order_, parents = breadth_first_order(tree, 0, directed=False)
        self.parents_ = np.maximum(parents, -1)
        self.class_prior_ = np.bincount(y) / len(y)
        self.tables_ = [self._table_of(child, codes, sizes, y) for child in range(len(sizes))]
        return self

    def _learn_bins(self, index: int, cells: np.ndarray) -> np.ndarray:
        """A nominal column's bin for each code, or a numeric one's upper edges."""
        known = cells[~np.isnan(cells)]
        if index in self.categories_:
            counts = np.bincount(known.astype(int), minlength=len(self.categories_[index]))
            rank = np.argsort(np.argsort(-counts, kind="stable"))
            return np.where(counts > 0, np.minimum(rank, MOST_CATEGORIES - 1), -1)
        edges = np.unique(known)
        if len(edges) > self.n_bins:
            quantiles = np.quantile(known, np.arange(1, self.n_bins) / self.n_bins, method="lower")
            edges = np.union1d(np.minimum(quantiles, edges[-2]), edges[-1:])
        return edges[:-1]

    def _codes(self, X: np.ndarray) -> np.ndarray:
        codes = np.full(X.shape, -1, order="F")
        for index, bins in enumerate(self.bins_):
            known = ~np.isnan(X[:, index])
            cells, nominal = X[known, index], index in self.categories_
            codes[known, index] = bins[cells.astype(int)] if nominal else bins.searchsorted(cells)
        return codes

    def _table_of(
        self, child: int, codes: np.ndarray, sizes: np.ndarray, y: np.ndarray
    ) -> np.ndarray:
        """P(value | class, parent's value), as classes by the parent's values by its own."""
        own, parent, n_classes = codes[:, child], self.parents_[child], len(self.classes_)
        known = own >= 0
        naive = class_totals(y[known], own[known], None, (n_classes, sizes[child])) + 0.5
        naive = (naive / naive.sum(axis=1, keepdims=True))[:, None, :]
        if parent < 0:
            return naive
        known &= codes[:, parent] >= 0
        pairs = (codes[:, parent] * sizes[child] + own)[known]
        counts = class_totals(y[known], pairs, None, (n_classes, sizes[parent] * sizes[child]))
        smoothed = counts.reshape(n_classes, sizes[parent], -1) + self.alpha * naive
        return smoothed / smoothed.sum(axis=2, keepdims=True)

    def predict_proba(self, X: Matrix) -> np.ndarray:
        codes = self._codes(self._queries(X))
        scores = np.tile(np.log(self.class_prior_), (len(codes), 1))
        # For the rows that lack a column: the log likelihood, by class and by each value that it
        # might have, of the cells below it in the tree.
        beliefs: dict[int, np.ndarray] = {}
        for child in self.order_[::-1]:
            table, parent, own = self.tables_[child], self.parents_[child], codes[:, child]
            above = codes[:, parent] if parent >= 0 else np.zeros_like(own)
            whole = (own >= 0) & (above >= 0)
            scores[whole] += np.log(table)[:, above[whole], own[whole]].T
            rows = np.flatnonzero(~whole)
            message = np.log(table).transpose(2, 0, 1)[own[rows]]
            message[own[rows] < 0] = 0
            if child in beliefs:
                belief = beliefs.pop(child)
                top = belief.max(axis=2, keepdims=True)
                summed = np.einsum("rkv,kpv->rkp", np.exp(belief - top), table)
                message[own[rows] < 0] = np.log(summed) + top
            settled = above[rows] >= 0
            scores[rows[settled]] += message[settled, :, above[rows[settled]]]
            beliefs[parent] = beliefs.get(parent, 0) + message[~settled]
        return softmax(scores, axis=1)


def _conditional_information(codes: np.ndarray, sizes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """I(a; b | class) for all columns a and b, from the rows where both are known."""
    starts = np.cumsum(sizes) - sizes
    column = np.repeat(np.arange(len(sizes)), sizes)
    value = np.arange(len(column)) - starts[column]
    total = np.zeros((len(sizes), len(sizes)))
    for label in range(y.max() + 1):
        rows = codes[y == label].astype(np.int8)
        joint = np.zeros((len(column), len(column)))
        for start in range(0, len(rows), 4096):
            has = (rows[start : start + 4096, column] == value).astype(np.float32)
            joint += has.T @ has
        margin = np.add.reduceat(joint, starts, axis=1)
        one_side = np.add.reduceat(xlogx(margin), starts)
        total += np.add.reduceat(np.add.reduceat(xlogx(joint), starts, axis=1), starts)
        total += xlogx(np.add.reduceat(margin, starts)) - one_side - one_side.T
    return total / len(y)
