"""Finds rows that are one case in slightly different forms. No target is read.

No one tolerance suits both sparse and dense data, so several are tried, the strictest first. One
is accepted only if the sets that it forms stand apart from the other rows, and chance would not
have formed them.
"""

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from itertools import product

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from evalharness.data.keys import Keys, among, first_rows, row_keys
from evalharness.data.likeness import Cells, Images, Pairs

BY_CHANCE = 0.01
"""The share of the pairs found that chance may account for."""
MOST_VERSIONS, MOST_IN_TIME = 100, 10
"""More rows than this that differ outright in a column are a subject's history, not copies."""


def _no_pairs() -> Pairs:
    return np.empty((2, 0), np.int64)


@dataclass(frozen=True)
class NearCopies:
    pairs: Pairs = field(default_factory=_no_pairs)
    unlike: frozenset[str] = frozenset()
    """The columns in which some of them differ outright."""
    vouched: frozenset[str] = frozenset()
    """Columns that the user says tell cases apart, but for which there would be more pairs."""

    def __or__(self, other: "NearCopies") -> "NearCopies":
        pairs = np.hstack([self.pairs, other.pairs])
        return NearCopies(pairs, self.unlike | other.unlike, self.vouched | other.vouched)


def find_near_copies(
    frame: pd.DataFrame,
    keys: Keys,
    is_images: bool = False,
    allowed: Collection[str] = (),
    most: int = MOST_VERSIONS,
) -> NearCopies:
    """Among the first rows of each key, taken in key order so that the file's order is lost."""
    rows = first_rows(keys)
    if len(rows) < 3 or frame.empty:
        return NearCopies()
    space = (Images if is_images else Cells)(frame.take(rows))
    if not space.names:
        return NearCopies()
    near = _measured(space, space.candidates())
    pairs = _accepted(space, *near, most)
    if pairs.size:
        pairs = _accepted(space, *_measured(space, [near[0], *space.more_like(pairs)]), most)
    unlike = space.unlike(pairs)
    vouched = frozenset(unlike).intersection(allowed)
    for name in vouched:
        pairs = pairs[:, ~space.unlike(pairs).get(name, np.zeros(pairs.shape[1], bool))]
    return NearCopies(rows[pairs], frozenset(space.unlike(pairs)), vouched)


def has_near_copy(
    frame: pd.DataFrame, other: pd.DataFrame, is_images: bool, allowed: Collection[str]
) -> np.ndarray:
    """Which rows have a copy, exact or near, in another table with the same columns."""
    both = pd.concat([frame, other], ignore_index=True)
    keys = row_keys(both, {name: name for name in both})
    pairs = np.hstack([equal_pairs(keys), find_near_copies(both, keys, is_images, allowed).pairs])
    sets = joined(pairs, len(both))
    return among(sets[: len(frame)], sets[len(frame) :])


def equal_pairs(keys: Keys) -> Pairs:
    """Each row, with the first that has its key."""
    rows = np.arange(len(keys))
    return np.stack([rows, pd.Series(rows).groupby(keys, sort=False).transform("first")])


def joined(pairs: Pairs, rows: int) -> np.ndarray:
    """A number for each row, shared by those that a chain of pairs joins."""
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(rows, rows))
    return connected_components(graph, directed=False)[1]


def _measured(space: Cells | Images, candidates: Iterable[Pairs]) -> tuple[Pairs, np.ndarray]:
    codes = np.empty(0, np.int64)
    for first, second in candidates:
        codes = np.sort(np.append(codes, first * space.rows + second))
        codes = codes[np.diff(codes, prepend=-1) > 0]
    return space.measure(np.stack(np.divmod(codes, space.rows)))


def _accepted(space: Cells | Images, pairs: Pairs, gaps: np.ndarray, most: int) -> Pairs:
    # Most rows are in no pair, so those that are get numbers of their own.
    rows, pairs = np.unique(pairs, return_inverse=True)
    found, sets = _no_pairs(), np.arange(len(rows))
    for spare, radius in product(range(space.spare + 1), space.radii):
        is_close = gaps[spare] <= radius
        if not is_close.any():
            continue
        is_around = (gaps[spare + 1] <= radius) | (gaps[spare] <= space.clearance * radius)
        tight, loose = (
            joined(sets[pairs[:, one]], len(rows))[sets] for one in (is_close, is_around)
        )
        close, sizes = pairs[:, is_close], np.bincount(tight)
        formed, first = np.unique(tight[close[0]], return_index=True)
        largest = min(max(10, space.rows // 20), most if spare else space.rows)
        stands_apart = sizes[formed] == np.bincount(loose)[loose[close[0, first]]]
        is_small = sizes[formed] <= largest
        rivals = max(len(formed), len(pd.unique(loose[pairs[0, is_around]])))
        if 2 * (stands_apart & is_small).sum() <= rivals:
            continue
        trials = math.comb(space.rows, 2) * math.comb(len(space.names), spare)
        expected = trials * space.chance(rows[close[:, first]], radius)
        is_real = _beyond_chance(np.where(is_small, expected, np.inf), sizes[formed])
        if is_real.any():
            found = np.hstack([found, close[:, among(tight[close[0]], formed[is_real])]])
            sets = joined(found, len(rows))
            is_new = sets[pairs[0]] != sets[pairs[1]]
            pairs, gaps = pairs[:, is_new], gaps[:, is_new]
    return rows[found]


def _beyond_chance(expected: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's step-up rule, on the pairs that each set holds."""
    order = np.argsort(expected)
    held = np.cumsum(sizes[order] * (sizes[order] - 1) / 2)
    return expected <= expected[order][expected[order] <= BY_CHANCE * held].max(initial=-1)
