"""Every threshold test of a table, sorted once and summed under any weights."""

from functools import cached_property

import numpy as np
from scipy import sparse

from evalharness.estimators._base import Matrix


def column(X: Matrix, index: int) -> np.ndarray:
    """One column of a dense or CSC matrix."""
    if not sparse.issparse(X):
        return X[:, index]
    stored = slice(X.indptr[index], X.indptr[index + 1])
    return np.bincount(X.indices[stored], X.data[stored], X.shape[0])


def by_column(X: Matrix) -> Matrix:
    return sparse.csc_array(X) if sparse.issparse(X) else np.asfortranarray(X)


class Bins:
    """Each column's values in ordered bins, each of which is closed by a cut.

    Zeros are never visited: their bin is what the others leave over. `bins` has that of each other
    cell, whose row is in `rows`, and then the zeros' bins. `starts` has each column's first.
    """

    def __init__(
        self, y: np.ndarray, rows: np.ndarray, bins: np.ndarray, starts: np.ndarray
    ) -> None:
        self.y, self.n_classes = y, int(y.max()) + 1
        self.starts, self.size = starts, int(bins.max()) + 1
        self._rows, self._bins, self._zero_bins = rows, bins[: len(rows)], bins[len(rows) :]
        self._zero_columns = np.searchsorted(starts, self._zero_bins, side="right") - 1

    def in_blocks(self, most: int) -> tuple["Bins", np.ndarray]:
        """Merged, at most so many at a time, and the last bin of each block.

        A block ends with its column, and with a bin of zeros.
        """
        is_last = np.zeros(self.size, bool)
        is_last[most - 1 :: most] = is_last[self.starts - 1] = is_last[self._zero_bins] = True
        block = np.cumsum(is_last) - is_last
        bins = block[np.r_[self._bins, self._zero_bins]]
        return Bins(self.y, self._rows, bins, block[self.starts]), np.flatnonzero(is_last)

    def class_bins(self, weights: np.ndarray, bins: np.ndarray) -> np.ndarray:
        """The weight of each class in each of these bins, leaving out the zeros."""
        wanted = np.add.outer(np.arange(self.n_classes) * self.size, bins)
        return (self._class_members_by_bin[wanted.ravel()] @ weights).reshape(wanted.shape)

    def class_sums(self, weights: np.ndarray) -> np.ndarray:
        """The weight of each class that passes each test, as classes by cuts."""
        binned = (self._class_members @ weights).reshape(self.n_classes, -1)
        return self._accumulate(binned, np.bincount(self.y, weights, self.n_classes))

    def sums(self, values: np.ndarray) -> np.ndarray:
        """Each column of `values` summed over the rows that pass each test."""
        return self._accumulate((self._members @ values).T.copy(), values.sum(axis=0))

    def _accumulate(self, binned: np.ndarray, totals: np.ndarray) -> np.ndarray:
        seen = np.add.reduceat(binned, self.starts, axis=1)
        binned[:, self._zero_bins] += totals[:, None] - seen[:, self._zero_columns]
        binned[:, self.starts[1:]] -= totals[:, None]  # restarts the running sum at each column
        return np.cumsum(binned, axis=1, out=binned)

    @cached_property
    def _members(self) -> sparse.csc_array:
        return self._indicator(self._bins, self.size)

    @cached_property
    def _class_members(self) -> sparse.csc_array:
        bins = self.y[self._rows] * self.size + self._bins
        return self._indicator(bins, self.n_classes * self.size)

    @cached_property
    def _class_members_by_bin(self) -> sparse.csr_array:
        return self._class_members.tocsr()

    def _indicator(self, bins: np.ndarray, size: int) -> sparse.csc_array:
        narrow = sparse.get_index_dtype(maxval=max(size, len(self.y)))
        places = bins.astype(narrow), self._rows.astype(narrow)
        return sparse.coo_array((np.ones(len(bins)), places), (size, len(self.y))).tocsc()


class Cuts(Bins):
    """The tests `X[:, feature[i]] <= threshold[i]`, in order of column and then threshold.

    Thresholds lie midway between neighbouring values, and each column ends with an infinite one.
    """

    def __init__(self, X: Matrix, y: np.ndarray, max_bins: int | None) -> None:
        n_rows, n_columns = X.shape
        stored = sparse.csc_array(X, copy=True)
        stored.sum_duplicates()
        stored.eliminate_zeros()
        filled = np.diff(stored.indptr)
        with_zeros = np.flatnonzero(filled < n_rows)
        columns = np.r_[np.repeat(np.arange(n_columns), filled), with_zeros]
        values = np.r_[stored.data, np.zeros(len(with_zeros))]
        order = np.lexsort((values, columns))
        columns, values = columns[order], values[order]
        sizes = np.r_[np.ones(stored.nnz, int), n_rows - filled[with_zeros]][order]

        ends_column = np.r_[columns[1:] != columns[:-1], True]
        ends = np.flatnonzero(ends_column | np.r_[values[1:] != values[:-1], True])
        # Each column adds n_rows to the running count.
        share = (np.cumsum(sizes) - columns * n_rows)[ends] / n_rows
        self.feature, self.share = columns[ends], share
        if max_bins is not None:
            few = np.bincount(self.feature)[self.feature] <= max_bins
            kept = few | self.at_quantiles(max_bins)
            ends, self.feature, self.share = ends[kept], self.feature[kept], share[kept]
        below, above = values[ends], np.r_[values, np.inf][ends + 1]
        midway = below / 2 + above / 2
        self.threshold = np.where(
            ends_column[ends], np.inf, np.where(midway < above, midway, below)
        )

        bins = np.empty(len(order), int)
        bins[order] = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=-1))
        starts = np.searchsorted(self.feature, np.arange(n_columns))
        super().__init__(y, stored.indices, bins, starts)

    def at_quantiles(self, count: int) -> np.ndarray:
        """Marks the cuts that part each column into about `count` bins of equal size."""
        level = self.feature * (count + 1) + np.floor(self.share * count)
        steps = np.diff(level, prepend=-1)
        # A value that fills a whole bin is cut off on both sides.
        fills_next = np.diff(self.share, append=0) >= 1 / count
        return (steps > 0) | fills_next
