"""What the ledger keeps of a table to know its rows after an edit: their order, never a cell."""

import io
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, Literal, Self
from zipfile import ZipFile

import numpy as np
import pandas as pd

from evalharness.data import Dataset
from evalharness.data.keys import cell_hashes

KEPT, TAGGED = 16, 3
"""The most columns that are kept as ranks, and as hashes."""
TOP = np.iinfo(np.uint16).max
_WAVES = np.arange(1, 19)
_BINS, _REACH = 4000, (-20, 20)


@dataclass(frozen=True)
class Sketch:
    names: np.ndarray
    ranks: np.ndarray
    """Columns by rows, from 1 to `TOP`; 0 is an empty cell."""
    shapes: np.ndarray
    """For each column, figures that no change of unit moves."""
    tags: np.ndarray
    """Short hashes of the columns whose cells tell rows apart by themselves."""
    target: np.ndarray
    """Ranks, too."""
    places: np.ndarray
    """Each row's position in its file."""

    def to_bytes(self) -> bytes:
        return packed(vars(self))

    @classmethod
    def from_bytes(cls, blob: bytes) -> Self:
        return cls(**unpacked(blob))


class Sketcher:
    """A table's columns, with the rows in the order of their keys, each worked out on demand."""

    def __init__(self, dataset: Dataset, order: np.ndarray) -> None:
        self.dataset, self.order = dataset, order
        self._ranks: dict[str, np.ndarray] = {}

    @cached_property
    def names(self) -> list[str]:
        """Those with most different values first, since they say most about a row."""
        sample = self.dataset.frame.take(self.order[:2000])
        names = sorted(self.dataset.own_keying.columns.values())
        counts = {name: sample[self.dataset.plain[name]].nunique() for name in names}
        return sorted((name for name in names if counts[name] > 1), key=lambda n: -counts[n])

    @cached_property
    def shapes(self) -> np.ndarray:
        found = [_shape(_numbers(self._cells(name))) for name in self.names]
        return np.reshape(found, (len(found), 2 * len(_WAVES)))

    @cached_property
    def tags(self) -> np.ndarray:
        found = [_tags(self._cells(name)) for name in self.names[:KEPT] if self._tells(name)]
        return np.array(found, np.uint32).reshape(len(found), len(self.order))

    @cached_property
    def target(self) -> np.ndarray:
        if self.dataset.target is None:
            return np.zeros(len(self.order), np.uint16)
        return _ranks(self.dataset.frame[self.dataset.target].take(self.order))

    def ranks(self, name: str) -> np.ndarray:
        if name not in self._ranks:
            self._ranks[name] = _ranks(self._cells(name))
        return self._ranks[name]

    def sketch(self) -> Sketch:
        names = self.names[:KEPT]
        ranks = np.array([self.ranks(name) for name in names], np.uint16)
        shapes = np.array([_shape(_numbers(self._cells(name))) for name in names])
        tags, places = self.tags[:TAGGED], self.order.astype(np.uint32)
        return Sketch(np.array(names, str), ranks, shapes, tags, self.target, places)

    def _cells(self, name: str) -> pd.Series:
        return self.dataset.frame[self.dataset.plain[name]].take(self.order)

    def _tells(self, name: str) -> bool:
        """Calendars and counters recur in unrelated tables; so do numbers that repeat in one."""
        cells = self._cells(name).dropna()
        if cells.dtype.kind != "f":
            return cells.dtype.kind != "M" and cells.nunique() >= 0.8 * len(self.order)
        steps = np.diff(np.unique(cells))
        return len(steps) >= 0.98 * len(self.order) and np.median(steps) > 4 * steps.min()


def packed(arrays: dict[str, np.ndarray]) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def unpacked(blob: bytes) -> dict[str, Any]:
    with ZipFile(io.BytesIO(blob)) as archive:
        arrays = {name[:-4]: _array(archive.read(name)) for name in archive.namelist()}
    return {name: one if one.ndim else one.item() for name, one in arrays.items()}


def _array(saved: bytes) -> np.ndarray:
    """As `np.load` would give it, which spends most of its time on headers that recur."""
    start = saved.index(b"\n", 10) + 1
    shape, is_by_column, dtype = _header(saved[8:start])
    order: Literal["F", "C"] = "F" if is_by_column else "C"
    return np.frombuffer(saved, dtype, offset=start).reshape(shape, order=order)


@lru_cache(maxsize=1024)
def _header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype]:
    return np.lib.format.read_array_header_1_0(io.BytesIO(header))


def rough_hashes(cells: pd.Series) -> np.ndarray:
    """Alike for a number saved as float32 or at 15 digits, or read as a label."""
    if cells.dtype == "category":
        numbers = pd.to_numeric(cells.cat.categories.astype("str"), errors="coerce")
        if numbers.notna().all() and (numbers % 1).to_numpy().any():
            cells = pd.Series(np.append(numbers, np.nan)[cells.cat.codes])
    if cells.dtype.kind == "f":
        with np.errstate(over="ignore"):
            return cell_hashes(cells.astype(np.float32))
    return pd.util.hash_array(cells.to_numpy()) if cells.dtype == object else cell_hashes(cells)


def _tags(cells: pd.Series) -> np.ndarray:
    return rough_hashes(cells).astype(np.uint32)


def _numbers(cells: pd.Series) -> np.ndarray:
    """Labels are numbered alphabetically, as an encoder would."""
    if cells.dtype.kind == "f":
        return cells.to_numpy(float)
    if cells.dtype == "category":
        cells = cells.cat.reorder_categories(sorted(cells.cat.categories, key=str))
    codes = pd.factorize(cells, sort=True)[0]
    return np.where(codes < 0, np.nan, codes)


def _ranks(cells: pd.Series) -> np.ndarray:
    values = _numbers(cells)
    present = ~np.isnan(values)
    _, level, counts = np.unique(values[present], return_inverse=True, return_counts=True)
    ranks = np.zeros(len(values), np.uint16)
    ranks[present] = (1 + (TOP - 1) * (counts.cumsum() - counts / 2) / len(level))[level]
    return ranks


def _shape(values: np.ndarray) -> np.ndarray:
    """The standardised column's characteristic function, which rounding barely moves either."""
    values = values[np.isfinite(values)]
    with np.errstate(all="ignore"):
        standard = np.nan_to_num((values - values.mean()) / values.std())
    waves = _waves_at_bins() @ np.histogram(standard, _BINS, _REACH)[0] / max(1, len(values))
    return np.concatenate([waves.real, waves.imag])


@cache
def _waves_at_bins() -> np.ndarray:
    return np.exp(1j * np.outer(_WAVES, np.linspace(*_REACH, _BINS + 1)[1:]))
