"""A tree with any number of branches to a node, held as one set of arrays to a level."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from evalharness.estimators._base import class_totals
from evalharness.estimators._splits import SLACK, Reach, Splits, Splitter, at_root

LEAF = -1
BRANCHES = 2**32
PREDICTED_AT_ONCE = 10_000
LIGHTEST = 0.01
"""No row is shared out in parts that average less, or memory would grow as rows times leaves."""


@dataclass
class Level:
    """The nodes at one depth, in order of parent and then branch."""

    parent: np.ndarray
    branch: np.ndarray
    """The category's code, or 0 for `<=` and 1 for `>`."""
    share: np.ndarray
    """The fraction of the parent's known weight that came this way."""
    counts: np.ndarray
    """Nodes by classes."""
    feature: np.ndarray
    threshold: np.ndarray
    """NaN for a nominal test."""

    @classmethod
    def leaves(cls, parent: np.ndarray, branch: np.ndarray, share: np.ndarray) -> "Level":
        size = len(parent)
        return cls(parent, branch, share, np.empty(0), np.full(size, LEAF), np.full(size, np.nan))

    def branches(self, X: np.ndarray, reach: Reach) -> np.ndarray:
        """The branch that each row takes from its node, or -1 where its value is missing."""
        values, threshold = X[reach.row, self.feature[reach.node]], self.threshold[reach.node]
        taken = np.where(np.isnan(threshold), values, values > threshold)
        return np.where(np.isnan(values), -1, taken).astype(np.int64)

    def enter(self, reach: Reach, branches: np.ndarray) -> tuple[Reach, Reach]:
        """The rows that come down from the level above, and those that stay there.

        A row with no branch takes them all, in parts, unless the parts would be too light.
        """
        keys, wanted = self.parent * BRANCHES + self.branch, reach.node * BRANCHES + branches
        child = np.searchsorted(keys, wanted)
        found = keys.take(child, mode="clip") == wanted
        if found.all():
            return Reach(reach.row, child, reach.weight), reach.where(~found)
        lost = reach.where(~found)
        first = np.searchsorted(self.parent, lost.node)
        ways = np.searchsorted(self.parent, lost.node, side="right") - first
        ways[lost.weight < LIGHTEST * ways] = 0
        spread = np.arange(ways.sum()) + np.repeat(first - np.cumsum(ways) + ways, ways)
        entered = Reach(
            np.concatenate([reach.row[found], np.repeat(lost.row, ways)]),
            np.concatenate([child[found], spread]),
            np.concatenate(
                [reach.weight[found], np.repeat(lost.weight, ways) * self.share[spread]]
            ),
        )
        return entered, lost.where(ways == 0)


def grow(
    X: np.ndarray, splitter: Splitter, choose: Callable[[Splits], np.ndarray], max_depth: int | None
) -> list[Level]:
    """Splits every node of a level together. `choose` gives each node's column, or `LEAF`."""
    reach = at_root(len(X))
    levels = [Level.leaves(np.zeros(1, int), np.zeros(1, int), np.ones(1))]
    while True:
        level = levels[-1]
        shape = (splitter.n_classes, len(level.parent))
        level.counts = class_totals(splitter.y[reach.row], reach.node, reach.weight, shape).T
        size = level.counts.sum(axis=1)
        mixed = (size - level.counts.max(axis=1) > SLACK) & (size >= 2 * splitter.min_leaf - SLACK)
        if not mixed.any() or len(levels) - 1 == max_depth:
            return levels
        reach = reach.where(mixed[reach.node])
        renumbered = reach._replace(node=(np.cumsum(mixed) - 1)[reach.node])
        splits = splitter.root if len(levels) == 1 else splitter.score(renumbered, mixed.sum())
        level.feature[mixed] = chosen = choose(splits)
        level.threshold[mixed] = splits.threshold[np.arange(len(chosen)), chosen]
        reach = reach.where(level.feature[reach.node] != LEAF)
        if not len(reach.row):
            return levels
        branches = level.branches(X, reach)
        known = branches >= 0
        keys, child = np.unique((reach.node * BRANCHES + branches)[known], return_inverse=True)
        parent, branch = np.divmod(keys, BRANCHES)
        weight = np.bincount(child, reach.weight[known])
        levels.append(Level.leaves(parent, branch, weight / np.bincount(parent, weight)[parent]))
        reach, _ = levels[-1].enter(reach, branches)


def pessimistic_errors(counts: np.ndarray, confidence: float) -> np.ndarray:
    """Each node's size times the upper binomial confidence limit of its error rate as a leaf."""
    size, right = counts.sum(axis=1), counts.max(axis=1)
    return size * betaincinv(size - right + 1, right, 1 - confidence)


def prune(levels: list[Level], confidence: float) -> None:
    """From the bottom up, makes a leaf of each node whose subtree promises no fewer errors."""
    parent, below = np.empty(0, int), np.empty((3, 0))
    for level in reversed(levels):
        size = level.counts.sum(axis=1)
        errors = size - level.counts.max(axis=1)
        as_leaf = np.array([size, errors, pessimistic_errors(level.counts, confidence)])
        as_tree = np.array([np.bincount(parent, part, len(size)) for part in below], float)
        as_tree += as_leaf * (1 - as_tree[0] / size)  # rows that stayed here err as at a leaf
        _, seen, promised = as_leaf - as_tree
        level.feature[(seen <= 1e-3) | (promised <= 0.1)] = LEAF
        parent, below = level.parent, np.where(level.feature == LEAF, as_leaf, as_tree)


def probabilities(levels: list[Level], X: np.ndarray) -> np.ndarray:
    """The class frequencies of the leaves that each row reaches, in the fractions that it does."""
    result = np.zeros((len(X), levels[0].counts.shape[1]))
    for start in range(0, len(X), PREDICTED_AT_ONCE):
        rows, reach = X[start:], at_root(min(PREDICTED_AT_ONCE, len(X) - start))
        for depth, level in enumerate(levels):
            at_leaf = level.feature[reach.node] == LEAF
            done, reach = reach.where(at_leaf), reach.where(~at_leaf)
            _settle(result[start:], level, done)
            if not len(reach.row):
                break
            reach, stayed = levels[depth + 1].enter(reach, level.branches(rows, reach))
            _settle(result[start:], level, stayed)
    return result


def _settle(result: np.ndarray, level: Level, reach: Reach) -> None:
    counts = level.counts[reach.node]
    np.add.at(result, reach.row, counts * (reach.weight / counts.sum(axis=1))[:, None])


Step = tuple[int, float, int]
"""A column, its threshold (NaN if nominal) and the branch taken."""


def paths(levels: list[Level]) -> Iterator[tuple[list[Step], np.ndarray]]:
    """The steps from the root to each leaf, left to right, and the leaf's class weights."""
    waiting: list[tuple[int, list[Step]]] = [(0, [])]
    while waiting:
        node, steps = waiting.pop()
        level = levels[len(steps)]
        if level.feature[node] == LEAF:
            yield steps, level.counts[node]
            continue
        below = levels[len(steps) + 1]
        test = int(level.feature[node]), float(level.threshold[node])
        for child in reversed(range(*np.searchsorted(below.parent, [node, node + 1]))):
            waiting.append((child, [*steps, (*test, int(below.branch[child]))]))
