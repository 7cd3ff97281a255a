"""Divides items by the values of one column."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from itertools import pairwise, product

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.core.policy import AND
from evalharness.data.labels import in_natural_order, label_of
from evalharness.data.readers.names import folded

MISSING = "(missing)"
MOST_SLICES = 200
MOST_UNBINNED = 10
_BINNABLE = "fiuM"


def slices_of(values: pd.Series, column: str, among: np.ndarray) -> dict[str, np.ndarray]:
    """For each slice of `values`, its positions within `values[among]`; there may be none.

    Numbers and dates with many values are cut at their quartiles among those items.
    """
    codes, labels = _coded(values, column, among)
    codes = codes[among].astype(np.int16)
    order = np.argsort(codes, kind="stable")
    parts = np.split(order, np.searchsorted(codes[order], np.arange(1, len(labels))))
    return dict(zip(labels, parts, strict=True))


def can_slice(values: pd.Series) -> bool:
    return values.dtype.kind in _BINNABLE or values.nunique() <= MOST_SLICES


def slice_labels(values: pd.Series, column: str, among: np.ndarray) -> pd.Categorical:
    """The slice of each of `values`, by the same cuts."""
    codes, labels = _coded(values, column, among)
    return pd.Categorical(np.array(labels, object)[codes])


def crossed(columns: dict[str, dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Each intersection of the columns' slices, even one that holds nothing."""
    if (count := math.prod(map(len, columns.values()))) > MOST_SLICES and len(columns) > 1:
        raise InputError(
            f"{listed(columns)} have {count:,} intersections, and slices are limited to "
            f"{MOST_SLICES}. Cross fewer columns, or coarser ones."
        )
    found = {}
    for parts in product(*(slices.items() for slices in columns.values())):
        labels, rows = zip(*parts, strict=True)
        # Quoted where "a & b" and "c" could be mistaken for "a" and "b & c".
        names = (repr(one) if "&" in one and len(labels) > 1 else one for one in labels)
        found[AND.join(names)] = reduce(np.intersect1d, rows)
    return found


def empty_slices(table: pd.DataFrame, among: np.ndarray) -> dict[str, list[str]]:
    """By column, the slices that hold none of these rows. A column too fine to slice has none."""
    found = {}
    for column in table:
        with suppress(InputError):
            parts = slices_of(table[column], column, among)
            found[column] = [label for label, rows in parts.items() if not len(rows)]
    return found


def intersections_met(table: pd.DataFrame, among: np.ndarray) -> dict[str, list[str]]:
    """Those that hold any of these rows, by `key_of` the columns. Ranges move, so have none."""
    if table.shape[1] < 2 or any(_is_binned(table[name]) for name in table):
        return {}
    parts = crossed({name: slices_of(table[name], name, among) for name in table})
    return {key_of(table): [label for label, rows in parts.items() if len(rows)]}


def key_of(columns: Iterable[str]) -> str:
    return AND.join(map(folded, columns))


def _is_binned(values: pd.Series) -> bool:
    return values.dtype.kind in _BINNABLE and values.nunique() > MOST_UNBINNED


def _coded(values: pd.Series, column: str, among: np.ndarray) -> tuple[np.ndarray, list[str]]:
    if _is_binned(values):
        codes, labels = _binned(values, among)
    else:
        codes, labels = _labelled(values, column)
    if (codes < 0).any():
        codes = np.where(codes < 0, len(labels), codes)
        labels.append(MISSING if MISSING not in labels else f"({MISSING})")
    return codes, labels


def _labelled(values: pd.Series, column: str) -> tuple[np.ndarray, list[str]]:
    is_number = values.dtype.kind in "fiu"
    codes, found = pd.factorize(values, sort=is_number)
    if len(found) > MOST_SLICES:
        raise InputError(
            f"{column} has {len(found):,} different values, and slices are limited to "
            f"{MOST_SLICES}. Slice by a coarser column."
        )
    names = [label_of(value).removesuffix(" 00:00:00") for value in found]
    labels = names if is_number else in_natural_order(set(names))
    return np.array([*map(labels.index, names), -1])[codes], labels


def _binned(values: pd.Series, among: np.ndarray) -> tuple[np.ndarray, list[str]]:
    known = values.iloc[among].dropna()
    known = known if len(known) else values.dropna()
    cuts = known.quantile([0.25, 0.5, 0.75], interpolation="lower").drop_duplicates()
    cuts = cuts[cuts < known.max()]
    if cuts.empty:
        # Three quarters of the items share the greatest value, so cut just below it.
        cuts = known[known < known.max()].nlargest(1)
    if cuts.empty:
        return np.where(values.isna(), -1, 0), ["any value"]
    names = [label_of(cut).removesuffix(" 00:00:00") for cut in cuts]
    between = [f"over {low}, up to {high}" for low, high in pairwise(names)]
    codes = sum((values > cut).to_numpy(int, na_value=0) for cut in cuts)
    return np.where(values.isna(), -1, codes), [f"up to {names[0]}", *between, f"over {names[-1]}"]
