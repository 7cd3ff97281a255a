"""Deals whole units (groups, sets of copies, or rows) into parts and folds."""

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.data.dataset import Dataset
from evalharness.data.keys import among, mix, salt

Fold = tuple[np.ndarray, np.ndarray]

FOLDS = 5
_QUANTILES, _HEAD = 10, 10_000


def rare_classes(dataset: Dataset) -> np.ndarray:
    """Codes of the classes with too few units to put one in each part that we draw."""
    if not dataset.problem.type.predicts_classes:
        return np.array([], int)
    rows, fewest = (slice(None), 3) if dataset.parts is None else (dataset.parts != "test", 2)
    units, y = dataset.units[rows], dataset.y[rows]
    # The first rows show most classes to be common, and only the rest need counting in full.
    early = pd.Series(units[:_HEAD]).groupby(y[:_HEAD]).nunique()
    unsettled = ~np.isin(y, early.index[early >= fewest])
    counts = pd.Series(units[unsettled]).groupby(y[unsettled]).nunique()
    return counts.index[counts < fewest].to_numpy()


def rank_units(dataset: Dataset, rows: np.ndarray, seed: int) -> pd.Series:
    """Each unit's size, in an order of which every stretch is a stratified sample.

    Units that hold a rare class are left out, and so stay in training.
    """
    units = _strata(dataset, rows, seed)
    if dataset.first_keys is not None:
        first = pd.Series(dataset.first_keys).groupby(dataset.units).min()
        units["hash"] = mix(first.loc[units.index].to_numpy() ^ salt(str(seed)))
        units = units.sort_values(["stratum", "hash"], kind="stable")
    within = units.groupby("stratum")["size"]
    units["place"] = (within.cumsum() - units["size"] / 2) / within.transform("sum")
    return units["size"].take(np.lexsort([units["hash"], units["place"]]))


def cut(sizes: pd.Series, rows: float, spare: int) -> np.ndarray:
    """The leading units that come nearest to `rows` rows: at least one, and `spare` remain."""
    if sizes.empty:
        return sizes.index.to_numpy()
    taken = int(np.abs(sizes.to_numpy().cumsum() - rows).argmin()) + 1
    return sizes.index[: max(1, min(taken, len(sizes) - spare))].to_numpy()


def unit_folds(dataset: Dataset, rows: np.ndarray, asked: int | None, seed: int) -> list[Fold]:
    """Stratified folds of whole units: as many as asked, else five or as many as there can be."""
    units = _strata(dataset, rows, seed)
    count = asked or min(FOLDS, len(units))
    if count > len(units):
        noun = "groups" if dataset.group else "different rows"
        raise InputError(
            f"{count} folds were asked for, but the data has {len(pd.unique(dataset.units))} "
            f"{noun}, of which {len(units)} can be dealt into folds. Use --cv {len(units)}."
        )
    place = units.index.get_indexer(dataset.units[rows])
    fold = np.where(place < 0, -1, place % count)
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]


def time_blocks(dataset: Dataset, rows: np.ndarray, folds: int, exactly: bool) -> np.ndarray:
    """Numbers `folds + 1` stretches of time; each fold trains on those before its own."""
    moment, moments = pd.factorize(dataset.frame[dataset.time].iloc[rows], sort=True)
    if exactly and folds >= len(moments):
        raise InputError(
            f"{folds} folds in time order need {folds + 1} moments before the test set, but "
            f"there are {len(moments)}. Use a smaller --cv."
        )
    blocks = min(folds + 1, len(moments))
    return moment * blocks // len(moments)


def _strata(dataset: Dataset, rows: np.ndarray, seed: int) -> pd.DataFrame:
    """One row per unit, ordered by stratum and then by hash."""
    units, y = dataset.units[rows], dataset.y[rows]
    free = ~among(units, units[np.isin(y, rare_classes(dataset))])
    units, y = units[free], y[free]
    # No two units have one hash, so this finds the units and puts them in order at once.
    salted = mix(units ^ salt(str(seed)))
    hashes, unit, sizes = np.unique(salted, return_inverse=True, return_counts=True)
    names = np.empty_like(hashes)
    names[unit] = units
    stratum = dataset.problem.type.strata(unit, y, sizes)
    found = pd.DataFrame({"size": sizes, "stratum": stratum, "hash": hashes}, names, copy=False)
    return found.take(stratum.argsort(kind="stable"))


def majority_classes(unit: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Each unit's commonest class: the first, on a tie."""
    typical, shared = _alone_and_shared(unit, y, sizes)
    votes = shared.value_counts(sort=False).rename("votes").reset_index()
    majority = votes.sort_values(["votes", "y"], ascending=[False, True]).drop_duplicates("unit")
    typical[majority["unit"]] = majority["y"]
    return typical


def median_quantiles(unit: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The quantile in which each unit's median target lies."""
    typical, shared = _alone_and_shared(unit, y, sizes)
    medians = shared.groupby("unit")["y"].median()
    typical[medians.index] = medians
    bins = np.clip(len(sizes) // 10, 1, _QUANTILES)
    return (pd.Series(typical).rank(method="min").to_numpy() - 1) * bins // len(sizes)


def _alone_and_shared(
    unit: np.ndarray, y: np.ndarray, sizes: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    """A target of each unit, and the rows of the units that have several."""
    typical = np.zeros(len(sizes))
    typical[unit] = y
    return typical, pd.DataFrame({"unit": unit, "y": y})[sizes[unit] > 1]


def dealt(units: np.ndarray | None, labels: np.ndarray, count: int) -> np.ndarray:
    """A part for each row of a fold: whole units, in turn within each class."""
    _, first, unit = np.unique(
        np.arange(len(labels)) if units is None else units, return_index=True, return_inverse=True
    )
    return labels[first].argsort(kind="stable").argsort()[unit] % count
