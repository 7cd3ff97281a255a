"""How far apart two rows are, and which pairs are worth measuring, in near-linear time."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress, product

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalharness.data.keys import mix
from evalharness.data.labels import in_natural_order

Pairs = np.ndarray
"""Two rows of positions: a pair in each column."""

_TEXT_COLUMNS = 3
"""A text says more than a number does, so it counts as this many columns."""
_APART, _MISSING = 10.0, -1e6
_SAMPLE, _WIDEST, _ECHO = 2000, 200, 0.99
_IN_CACHE = 2**14
"""Rows that are worked on at a time, so that they stay in the processor's cache."""
_TEXT_NOISE = [
    (r"[\s\pZ\p{Cf}]+", " "),
    (r"^ ?(?:(?:rt\b:?(?: @\w+:?)?|(?:re|fwd?):) ?)+", ""),
    (r" ?(\pP) ?", r"\1"),
    (r"^ |[ .!?。]+$", ""),
]


class Cells:
    """Rows that are compared cell by cell, in standard deviations. Unequal labels are far apart."""

    radii: Sequence[float] = (1e-6, 1e-4, 2e-3, 1e-2, 5e-2)
    clearance = 5
    """How many radii away the nearest other row must be, for a set to stand apart."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.rows = len(frame)
        scaled = {name: _scaled(frame[name]) for name in in_natural_order(frame.columns)}
        self.values = {name: values for name, values in scaled.items() if np.ptp(values)}
        self.names = [n for n in self.values for _ in range(_weight(frame[n]))]
        self.spare = min(3, (len(self.names) + 1) // 3)
        """In how many columns near copies may differ outright."""

    def candidates(self) -> Iterator[Pairs]:
        random = np.random.RandomState(0)
        for width, margin, turn in product((0.4, 0.04, 0.002), (1.5, 8), range(3)):
            order = random.permutation(len(self.names))[min(turn + (margin < 2), self.spare) :]
            yield _sharing_a_cell(
                [self.values[self.names[n]] for n in order], width, margin, random
            )

    def more_like(self, pairs: Pairs) -> Iterator[Pairs]:
        """Candidates by the columns on which these pairs agree, and as closely as they do."""
        usual = {n: np.quantile(_gap(v, pairs[:, :_SAMPLE]), 0.95) for n, v in self.values.items()}
        if steady := [name for name in usual if usual[name] <= self.radii[-1]]:
            width = max(1e-4, 20 * max(usual[name] for name in steady))
            random = np.random.RandomState(1)
            for _ in range(2 if width < 0.001 else 8):
                columns = [self.values[name] for name in random.permutation(steady)]
                yield _sharing_a_cell(columns, width, 12, random)

    def measure(self, pairs: Pairs) -> tuple[Pairs, np.ndarray]:
        """The pairs that may matter, and their widest gaps: the widest of all in the first row."""
        widest = np.zeros((self.spare + 2, pairs.shape[1]), np.float32)
        for number, name in enumerate(self.names):
            gap = _gap(self.values[name], pairs).astype(np.float32)
            for row in widest:
                row[:], gap = np.maximum(row, gap), np.minimum(row, gap)
            if number % 4 == 3 or number == len(self.names) - 1:
                reach = self.radii[-1]
                near = (widest[-1] <= reach) | (widest[-2] <= self.clearance * reach)
                pairs, widest = pairs[:, near], widest[:, near]
        return pairs, widest

    def chance(self, pairs: Pairs, radius: float) -> np.ndarray:
        """How often a row would agree as each pair does, if the columns were unrelated."""
        chance = np.ones(pairs.shape[1])
        for name in (name for name in self.names if name not in self._echoes):
            values, ordered = self.values[name], np.sort(self.values[name])
            own = values[pairs[0]]
            within = ordered.searchsorted(own + radius, "right") - ordered.searchsorted(
                own - radius
            )
            chance *= np.where(_gap(values, pairs) <= radius, (within - 1) / self.rows, 1)
        return chance

    @cached_property
    def _echoes(self) -> set[str]:
        """Columns that order the rows as an earlier one does, and so are no further evidence."""
        names = [name for name, weight in Counter(self.names).items() if weight == 1][:_WIDEST]
        ranks = pd.DataFrame({name: self.values[name][:_SAMPLE] for name in names}).rank()
        is_echo = np.tril(ranks.corr().abs().to_numpy() > _ECHO, -1).any(axis=1)
        return set(compress(names, is_echo))

    def unlike(self, pairs: Pairs) -> dict[str, np.ndarray]:
        """For each column in which some pairs differ outright, which those are."""
        masks = ((name, _gap(v, pairs) > self.radii[-1]) for name, v in self.values.items())
        return {name: mask for name, mask in masks if mask.any()}


class Images:
    """Rows that are compared whole, as a share of the distance between two typical images."""

    radii: Sequence[float] = (0.02, 0.04, 0.08, 0.14, 0.2)
    clearance, spare = 3, 0

    def __init__(self, frame: pd.DataFrame) -> None:
        names = in_natural_order(frame.select_dtypes("number").columns)
        self.rows, self.names = len(frame), names
        self.pixels = np.nan_to_num(frame[names].to_numpy(np.float32))
        self.typical = math.sqrt(2 * self.pixels[:_SAMPLE].var(axis=0).sum()) or 1.0

    def candidates(self) -> Iterator[Pairs]:
        from sklearn.utils.extmath import randomized_svd

        sample = self.pixels[:_SAMPLE] - self.pixels[:_SAMPLE].mean(axis=0)
        axes = randomized_svd(sample, min(32, *sample.shape), n_iter=2, random_state=0)[2]
        columns = [axis / (axis.std() or 1) for axis in axes @ self.pixels.T]
        random = np.random.RandomState(0)
        for _ in range(32):
            chosen = [columns[n] for n in random.permutation(len(columns))]
            yield _sharing_a_cell(chosen, 2.0, 0, random)

    def more_like(self, pairs: Pairs) -> Iterator[Pairs]:
        return iter(())

    def measure(self, pairs: Pairs) -> tuple[Pairs, np.ndarray]:
        blocks = np.array_split(pairs, 1 + pairs.shape[1] // _SAMPLE, axis=1)
        gaps = np.concatenate([np.linalg.norm(_gap(self.pixels, one), axis=1) for one in blocks])
        near = gaps <= self.clearance * self.radii[-1] * self.typical
        return pairs[:, near], np.tile(gaps[near] / self.typical, (2, 1))

    def chance(self, pairs: Pairs, radius: float) -> np.ndarray:
        return np.zeros(pairs.shape[1])

    def unlike(self, pairs: Pairs) -> dict[str, np.ndarray]:
        return {}


def _sharing_a_cell(
    columns: list[np.ndarray], width: float, margin: float, random: np.random.RandomState
) -> Pairs:
    """Rows that share a cell of a random grid, each paired with the next.

    The grid takes columns until it has about `exp(margin)` cells for each row.
    """
    rows = len(columns[0])
    keys, wanted = np.zeros(rows, np.uint64), math.log(rows) + margin
    # The high bits of a sum of random odd multiples are a sound hash, and a cheap one.
    factors = mix(np.arange(len(columns), dtype=np.uint64)) | np.uint64(1)
    for values, factor in zip(columns, factors, strict=True):
        offset = random.rand()
        for start in range(0, rows, _IN_CACHE):
            block = slice(start, start + _IN_CACHE)
            keys[block] += _cells(values[block], width, offset) * factor
        counts = np.unique(_cells(values[:_SAMPLE], width, offset), return_counts=True)[1]
        wanted += math.log(counts @ counts / counts.sum() ** 2)
        if wanted <= 0:
            break
    # With each row's position in the low bits, a plain sort does the work of a slower argsort.
    low = np.uint64(2 ** rows.bit_length() - 1)
    keys &= ~low
    keys |= np.arange(rows, dtype=np.uint64)
    keys.sort()
    shared = np.flatnonzero(keys[1:] ^ keys[:-1] <= low)
    return (keys[np.stack([shared, shared + 1])] & low).astype(np.int64)


def _cells(values: np.ndarray, width: float, offset: float) -> np.ndarray:
    return np.floor(values / width + offset).astype(np.int64).view(np.uint64)


def _gap(values: np.ndarray, pairs: Pairs) -> np.ndarray:
    return np.abs(values[pairs[0]] - values[pairs[1]])


def _weight(column: pd.Series) -> int:
    is_text = column.dtype == "str" or (
        column.dtype == "category" and column[:100].astype("str").str.count(" ").mean() >= 3
    )
    return _TEXT_COLUMNS if is_text else 1


def _scaled(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "M":
        column = (column - column.min()).dt.total_seconds()
    if column.dtype.kind != "f":
        codes, levels = pd.factorize(column)
        return _APART * np.append(pd.factorize(_bare(levels))[0], -1)[codes]
    values = column.to_numpy(np.float64)
    known = values[np.isfinite(values)]
    if not len(known):
        return np.zeros(len(values))
    # Clipped, or one wild value would make all the others look alike.
    sample = known[: 10 * _SAMPLE]
    low, middle, high = np.quantile(sample, [0.005, 0.5, 0.995], method="nearest")
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = (values - middle) / (sample.clip(low, high).std() or known.std() or 1)
    scaled[np.isnan(scaled)] = _MISSING
    return scaled.clip(-1e12, 1e12, out=scaled)


def _bare(texts: pd.Index) -> pd.Series:
    """Without case, spacing, closing stops, or the mark of a forwarded message."""
    bare = pc.utf8_lower(pc.utf8_normalize(pa.array(texts.astype("str")), "NFKC"))
    for pattern, replacement in _TEXT_NOISE:
        bare = pc.replace_substring_regex(bare, pattern, replacement)
    return bare.to_pandas()
