"""The best test on every column at every node of one level of a tree, found all at once."""

from typing import NamedTuple

import numpy as np

from evalharness.estimators._base import class_totals

SLACK = 1e-6
MOST_CELLS = 4_000_000
"""Columns are scored in blocks of about this many (class, node, value) weights."""


class Reach(NamedTuple):
    """Which rows are at which nodes. A row that lacks a tested value is at several, in parts."""

    row: np.ndarray
    node: np.ndarray
    weight: np.ndarray

    def where(self, kept: np.ndarray) -> "Reach":
        return Reach(self.row[kept], self.node[kept], self.weight[kept])


def at_root(n_rows: int) -> Reach:
    return Reach(np.arange(n_rows), np.zeros(n_rows, np.int64), np.ones(n_rows))


class Splits(NamedTuple):
    """Nodes by columns. `gain` is in bits, and -inf where a column offers no test."""

    gain: np.ndarray
    split_information: np.ndarray
    threshold: np.ndarray


def xlogx(x: np.ndarray) -> np.ndarray:
    result = np.log2(np.maximum(x, 1e-300))
    result *= x
    return result


def information(counts: np.ndarray) -> np.ndarray:
    """Entropy in bits times total weight, for counts with classes on the first axis."""
    return xlogx(counts.sum(axis=0)) - xlogx(counts).sum(axis=0)


class Splitter:
    """Ranks each column's values once, so that a level needs only counting.

    With `cautious`, a numeric test pays for the choice among its thresholds and may not cut off
    a sliver, as in release 8 of C4.5.
    """

    def __init__(
        self, X: np.ndarray, y: np.ndarray, nominal: np.ndarray, min_leaf: float, cautious: bool
    ) -> None:
        self.y, self.n_classes = y, int(y.max()) + 1
        self.nominal, self.min_leaf, self.cautious = nominal, min_leaf, cautious
        ranked = [np.unique(cells, return_inverse=True) for cells in X.T]
        # A bin is one value of one column; a column's missing cells share its last bin.
        self.values = np.concatenate([values for values, _ in ranked])
        self.sizes = np.array([len(values) for values, _ in ranked])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.bins = np.stack([ranks for _, ranks in ranked], axis=1) + self.starts
        self.column = np.repeat(np.arange(X.shape[1]), self.sizes)
        self.root = self.score(at_root(len(y)), 1)

    def score(self, reach: Reach, n_nodes: int) -> Splits:
        splits = Splits(*np.full((3, n_nodes, len(self.sizes)), np.nan))
        for nominal in (True, False):
            columns = np.flatnonzero(self.nominal == nominal)
            if not len(columns):
                continue
            cells = self.n_classes * np.minimum(self.sizes[columns] * n_nodes, len(reach.row))
            block = np.cumsum(cells + len(reach.row)) // MOST_CELLS
            for index in np.unique(block):
                some = columns[block == index]
                parts = self._score_block(reach, n_nodes, some, nominal)
                for whole, part in zip(splits, parts, strict=False):
                    whole[:, some] = part.reshape(n_nodes, -1)
        return splits

    def _count(self, reach: Reach, n_nodes: int, columns: np.ndarray) -> tuple[np.ndarray, ...]:
        """The (node, bin) cells that rows occupy, in order, and their weights by class."""
        n_bins = len(self.values)
        keys = self.bins[reach.row][:, columns] + (reach.node * n_bins)[:, None]
        if n_nodes * n_bins <= 16 * keys.size:
            occupied = np.zeros(n_nodes * n_bins, bool)
            occupied[keys] = True
            cells = np.flatnonzero(occupied)
            position = np.empty(len(occupied), np.intp)
            position[cells] = np.arange(len(cells))
            inverse = position[keys]
        else:
            cells, inverse = np.unique(keys, return_inverse=True)
        y, weight = (np.repeat(a, len(columns)) for a in (self.y[reach.row], reach.weight))
        counts = class_totals(y, inverse.ravel(), weight, (self.n_classes, len(cells)))
        return *np.divmod(cells, n_bins), counts

    def _score_block(
        self, reach: Reach, n_nodes: int, columns: np.ndarray, nominal: bool
    ) -> tuple[np.ndarray, ...]:
        node, bins, counts = self._count(reach, n_nodes, columns)
        # A run is the cells of one column at one node.
        opens = np.diff(node * len(self.sizes) + self.column[bins], prepend=-1) > 0
        starts, run = np.flatnonzero(opens), np.cumsum(opens) - 1
        total = np.add.reduceat(counts.sum(axis=0), starts)
        values = self.values[bins]
        counts[:, np.isnan(values)] = 0
        sizes = counts.sum(axis=0)
        known = np.add.reduceat(counts, starts, axis=1)
        n_known = known.sum(axis=0)
        before, spread = information(known), xlogx(total) - xlogx(total - n_known)
        if nominal:
            gain = before - np.add.reduceat(information(counts), starts)
            usable = np.add.reduceat(sizes >= self.min_leaf - SLACK, starts, dtype=int) >= 2
            spread -= np.add.reduceat(xlogx(sizes), starts)
            return np.where(usable, gain / total, -np.inf), spread / total

        counts[:, starts[1:]] -= known[:, :-1]  # restarts the running sum at each run
        below = np.cumsum(counts, axis=1)
        n_below = below.sum(axis=0)
        fewest = np.full(len(starts), self.min_leaf)
        if self.cautious:
            fewest = np.maximum(fewest, np.minimum(0.1 * n_known / self.n_classes, 25))
        cuts = np.flatnonzero(np.minimum(n_below, n_known[run] - n_below) >= fewest[run] - SLACK)
        left = below.take(cuts, axis=1)
        after = np.full(len(bins), np.inf)
        after[cuts] = information(left) + information(known.take(run[cuts], axis=1) - left)
        least = np.minimum.reduceat(after, starts)
        tied = np.flatnonzero(after <= least[run] + SLACK)
        best = tied[np.searchsorted(tied, starts)]
        gain = before - least
        if self.cautious:
            gain -= np.log2(np.maximum(np.bincount(run[cuts], minlength=len(starts)), 1))
            gain[gain <= SLACK] = -np.inf
        spread -= xlogx(n_below[best]) + xlogx(n_known - n_below[best])
        low, high = values[best], values.take(best + 1, mode="clip")
        midway = low / 2 + high / 2
        return gain / total, spread / total, np.where(midway < high, midway, low)
