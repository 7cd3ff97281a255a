"""Finds a known table's rows in one whose cells have been edited, from the known one's sketch.

Each test has a control, so that two samples of one population are not taken for the same rows.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import product
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from scipy.spatial import KDTree
from scipy.special import chdtr

from evalharness.data import Dataset
from evalharness.data.keys import mix
from evalharness.store.sequences import common_stretches
from evalharness.store.sketch import TOP, Sketch, Sketcher

FEWEST = 12
"""Fewer rows in common could be chance."""
_SAMPLE = 2000
_CLEAR = 0.5
"""A row's nearest is its partner if it is this much nearer than the next."""
_EXCESS = 0.1
"""The least share of rows that must have a partner, beyond those that would by chance."""
_CLASSES = 50


class Pairs(NamedTuple):
    """Positions of the same rows. Empty if the tables share rows that cannot be told apart."""

    ours: np.ndarray
    theirs: np.ndarray


_UNPAIRED = Pairs(np.arange(0), np.arange(0))
_unrelated: WeakKeyDictionary[Dataset, set[tuple[bytes, ...]]] = WeakKeyDictionary()
"""A run asks the ledger twice, and most of that time goes on tables that prove unrelated."""


@dataclass(frozen=True)
class _Side:
    rows: np.ndarray
    points: np.ndarray
    target: np.ndarray

    @classmethod
    def of(cls, ranks: np.ndarray, target: np.ndarray, rows: np.ndarray) -> "_Side":
        return cls(rows, ranks[:, rows].T / TOP, target[rows])

    def distinct(self) -> "_Side":
        kept = ~pd.Series(_digests(self.points.T * TOP)).duplicated().to_numpy()
        return _Side(self.rows[kept], self.points[kept], self.target[kept])


def pair_rows(ours: Sketcher, theirs: Sketch, open_rows: Pairs) -> Pairs | None:
    """None if they are unrelated. `open_rows` are those of each that nothing has paired yet."""
    parts = (*vars(theirs).values(), *open_rows)
    question = tuple(sha256(np.asarray(part).tobytes()).digest() for part in parts)
    unrelated = _unrelated.setdefault(ours.dataset, set())
    if question in unrelated or (found := _searched(ours, theirs, open_rows)) is None:
        unrelated.add(question)
        return None
    return found


def _searched(ours: Sketcher, theirs: Sketch, open_rows: Pairs) -> Pairs | None:
    if found := _by_tags(ours, theirs, open_rows):
        return found
    tried = []
    for columns in _pairings(ours, theirs):
        if columns and columns not in tried:
            tried.append(columns)
            ranks = np.array([ours.ranks(name) for name in columns.values()])
            known = theirs.ranks[list(columns)]
            kept = _unlike(known)
            new = _Side.of(ranks[kept], ours.target, open_rows.ours)
            old = _Side.of(known[kept], theirs.target, open_rows.theirs)
            if len(kept) > 1 and _lie_together(new, old):
                return _paired(new, old)
            if _counts_agree(new, old):
                return _UNPAIRED
    return _by_sequence(ours, theirs, open_rows)


def _by_sequence(ours: Sketcher, theirs: Sketch, open_rows: Pairs) -> Pairs | None:
    """By the run of targets down the file, or along a column where there are too few to rank by."""
    orders = [(ours.order, theirs.places)]
    if min(len(ours.names), len(theirs.names)) <= 2:
        orders += product(map(ours.ranks, ours.names[:3]), theirs.ranks[:3])
    for places in orders:
        new, old = (
            rows[np.argsort(place[rows], kind="stable")]
            for rows, place in zip(open_rows, places, strict=True)
        )
        here, there = common_stretches(ours.target[new], theirs.target[old])
        if 2 * len(here) >= min(len(new), len(old)):
            return Pairs(new[here], old[there])
    return None


def _by_tags(ours: Sketcher, theirs: Sketch, open_rows: Pairs) -> Pairs | None:
    """By one column that is as it was, and whose cells are nearly all different."""
    for known in theirs.tags:
        old = pd.Series(open_rows.theirs, known[open_rows.theirs])
        old = old[~old.index.duplicated()]
        for tags in ours.tags:
            places = old.index.get_indexer(tags[open_rows.ours])
            pairs = Pairs(open_rows.ours[places >= 0], old.to_numpy()[places[places >= 0]])
            if len(pairs.ours) >= max(FEWEST, 0.2 * min(map(len, open_rows))):
                new, was = ours.target[pairs.ours], theirs.target[pairs.theirs]
                if _discord(was, new) <= 0.4 * _discord(was, np.roll(new, 1)):
                    return pairs
    return None


def _pairings(ours: Sketcher, theirs: Sketch) -> Iterator[dict[int, str]]:
    """Guesses at which column is which: by name or by shape, then without the least alike."""
    if not (len(theirs.names) and ours.names):
        return
    costs = np.square(theirs.shapes[:, None] - ours.shapes[None]).mean(axis=2)
    place = {name: at for at, name in enumerate(ours.names)}
    named = [(at, place[name]) for at, name in enumerate(theirs.names) if name in place]
    chance = 0.002 + 2 / min(len(theirs.target), len(ours.order))
    shaped = [two for two in zip(*linear_sum_assignment(costs), strict=True) if costs[two] < chance]
    for share in (1, 0.75, 0.5):
        for pairs in (named, shaped):
            best = sorted(pairs, key=costs.__getitem__)[: max(2, round(share * len(pairs)))]
            yield {int(known): ours.names[at] for known, at in sorted(best)}


def _unlike(ranks: np.ndarray) -> list[int]:
    """A column that restates another adds nothing, and ranks on a line fit any other line."""
    with np.errstate(all="ignore"):
        alike = np.abs(np.atleast_2d(np.corrcoef(ranks[:, :_SAMPLE]))) > 0.98
    return [at for at in range(len(ranks)) if not alike[at, :at].any()]


def _lie_together(new: _Side, old: _Side) -> bool:
    """Whether more rows have a clear partner in the other table than they would in their own."""
    if 2 * len(new.distinct().rows) < len(new.rows):
        return False
    small, large = sorted((new, old), key=lambda side: len(side.rows))
    tree, step = KDTree(large.points), 1 / len(large.rows)
    sample = min(_SAMPLE, len(small.rows)) if len(large.rows) < 20_000 else 400
    across, nearest = tree.query(small.points[:sample], 2)
    clear = across[:, 0] + step < _CLEAR * across[:, 1]
    if clear.sum() < FEWEST or clear.mean() < _EXCESS:
        return False
    within = tree.query(large.points[:_SAMPLE][: 2 * sample], 3)[0]
    usual = within[:, 1] + step < _CLEAR * within[:, 2]
    pooled = np.concatenate([clear, usual]).mean()
    error = np.sqrt(pooled * (1 - pooled) * (1 / len(clear) + 1 / len(usual)))
    if clear.mean() - usual.mean() < max(_EXCESS, 5 * error):
        return False
    # A grid or a calendar has partners in any other, but their targets agree no more than
    # neighbours' do.
    target = small.target[:sample][clear]
    partner, neighbour = large.target[nearest[clear]].T
    bar = max(0.5 * _discord(target, neighbour), 0.1 * _discord(target, np.roll(partner, 1)))
    return _discord(target, partner) <= bar


def _paired(new: _Side, old: _Side) -> Pairs:
    """Rows added or removed shift every rank, so the clear pairs first correct for that."""
    distinct, points = old.distinct(), new.points
    known, scale = distinct.points, np.ones(points.shape[1])
    for _ in range(4):
        tree = KDTree(known / scale)
        far, nearest = tree.query(points[:_SAMPLE] / scale, 2)
        clear = np.flatnonzero(far[:, 0] < _CLEAR * far[:, 1])
        if len(clear) < FEWEST:
            return _UNPAIRED
        ours, theirs = points[clear], distinct.points[nearest[clear, 0]]
        known = np.column_stack(list(map(_shifted, distinct.points.T, theirs.T, ours.T)))
        errors = np.abs(ours - known[nearest[clear, 0]])
        scale = np.maximum(np.quantile(errors, 0.8, axis=0), 0.25 / np.sqrt(len(old.rows)))
    reach = 3 * np.sqrt(len(scale))
    far, nearest = KDTree(known / scale).query(points / scale, distance_upper_bound=reach)
    found = np.flatnonzero(np.isfinite(far))
    # Of the rows near an old one, only the nearest and its copies are that row.
    least = pd.Series(far[found]).groupby(nearest[found]).transform("min").to_numpy()
    found = found[far[found] <= least]
    partners = nearest[found]
    agrees = _discord(distinct.target[partners], new.target[found]) <= 0.1 * _discord(
        distinct.target[partners], np.roll(new.target[found], 1)
    )
    if not agrees or len(distinct.rows) < 0.7 * len(old.rows):
        return _UNPAIRED
    return Pairs(new.rows[found], distinct.rows[partners])


def _shifted(ranks: np.ndarray, before: np.ndarray, after: np.ndarray) -> np.ndarray:
    levels, level = np.unique(before, return_inverse=True)
    moves = pd.Series(np.sort(after) - np.sort(before)).groupby(np.sort(level)).mean()
    return ranks + np.interp(ranks, levels, moves)


def _counts_agree(new: _Side, old: _Side) -> bool:
    """For few kinds of row: whether their counts are nearer than two samples' could be."""
    cells, kinds = [], []
    for side in (new, old):
        levels = [np.unique(column, return_inverse=True)[1] for column in side.points.T]
        cells.append(_digests(np.array(levels)))
        if 3 * len(pd.unique(cells[-1])) > len(side.rows):
            return False
        kinds.append(_digests(np.array([*levels, np.unique(side.target, return_inverse=True)[1]])))
    if np.ptp(np.unique(cells[0], return_counts=True)[1]) <= 1:
        return False  # a balanced design, which unrelated tables share
    counts = pd.concat([pd.Series(one).value_counts() for one in kinds], axis=1).fillna(0)
    expected = np.outer(counts.sum(axis=1), counts.sum()) / counts.to_numpy().sum()
    distance, freedom = ((counts.to_numpy() - expected) ** 2 / expected).sum(), len(counts) - 1
    return bool(freedom > 4 and distance < freedom / 4 and chdtr(freedom, distance) < 1e-6)


def _discord(one: np.ndarray, other: np.ndarray) -> float:
    """How far two targets' ranks disagree. Classes may have been renamed."""
    if len(pd.unique(one)) > min(_CLASSES, len(one) / 4):
        return float(np.abs(one.astype(float) - other).mean())
    counts = pd.DataFrame({"one": one, "other": other}).value_counts()
    return float(1 - counts.groupby("one").max().sum() / len(one))


def _digests(columns: np.ndarray) -> np.ndarray:
    found = np.zeros(columns.shape[1], np.uint64)
    for column in columns:
        found = mix(found + np.rint(column).astype(np.uint64))
    return found
