"""Tells whether a table holds rows that the ledger has met, however it was saved since."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import pandas as pd

from evalharness.core import Record
from evalharness.data import Dataset, Keying
from evalharness.data.identifiers import ALIAS
from evalharness.data.keys import Keys, among, cell_hashes, mix, numbered

Share = Literal["most", "some"]
_MANY_VALUES = 20
BY_ALIAS = Keying({ALIAS: ALIAS}, coarse=False)


class Signature(Record):
    """A digest of a column's values in any order, and how unlikely a chance match would be."""

    digest: str
    weight: Literal[0, 1, 3]


class Scheme(Record):
    """How a known table's rows were keyed."""

    kind: Literal["cells", "coarse", "id"]
    columns: dict[str, str]
    signatures: dict[str, Signature]


class Matcher:
    """Compares one table with known ones, hashing it once for each way that they were keyed."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.ways = [("coarse" if dataset.own_keying.coarse else "cells", dataset.own_keying)]
        self.ways += [("id", dataset.keying)] * bool(dataset.id)
        self.ways += [("cells", BY_ALIAS)] * (ALIAS in dataset.unkeyed)
        wanted = {name for _, way in self.ways for name in way.columns.values()}
        self.signatures = {
            plain: _signature(dataset.frame[name], dataset.target_hashes if is_target else None)
            for plain, name in dataset.plain.items()
            if (is_target := name == dataset.target) or plain in wanted
        }
        self._probes: dict[tuple, Keys] = {}

    def schemes(self) -> Iterator[tuple[Scheme, Keys]]:
        """The ways to key this table, each with the keys by which to know it again."""
        for kind, way in self.ways:
            scheme = Scheme(kind=kind, columns=way.columns, signatures=self.signatures)
            yield scheme, self._probe(kind, way.columns)

    def keying_for(self, scheme: Scheme) -> Keying | None:
        """The known table's key columns in this one: found by their values, else by name."""
        unclaimed: dict[str, list[str]] = {}
        for name, signature in self.signatures.items():
            unclaimed.setdefault(signature.digest, []).append(name)
        columns = {}
        for hashed, name in scheme.columns.items():
            alike = unclaimed.get(scheme.signatures[name].digest, [])
            columns[hashed] = alike.pop(0) if alike and name not in alike else name
            if columns[hashed] not in self.dataset.plain:
                return None
        return Keying(columns, coarse=scheme.kind == "coarse")

    def shared_rows(self, scheme: Scheme, keying: Keying, known: Keys) -> Share | None:
        """How many rows of the smaller table are in the other."""
        ours = self._probe(scheme.kind, keying.columns)
        smaller = min(len(ours), len(known))
        overlap = int(among(ours, known).sum())
        if scheme.kind == "coarse":
            # Any two samples of few kinds of row overlap a lot, so only near containment counts.
            return "most" if overlap >= 0.95 * smaller else None
        if overlap == 0:
            return None
        chance = among(self._probe(scheme.kind, keying.columns, shuffle=True), known).sum()
        if scheme.kind == "id":
            return "most" if overlap - chance >= 0.5 * (smaller - chance) else None
        if 2 * overlap >= smaller:
            return "most"
        return "some" if overlap >= 3 and 2 * chance < overlap else None

    def shares_columns(self, scheme: Scheme) -> bool:
        """Whole columns in common: one with many irregular values, or most of the plain ones."""
        ours, theirs = (
            {found.digest: found.weight for found in signatures.values() if found.weight}
            for signatures in (self.signatures, scheme.signatures)
        )
        shared = [weight for digest, weight in ours.items() if digest in theirs]
        return 3 in shared or len(shared) >= max(3, min(len(ours), len(theirs)) / 2)

    def _probe(self, kind: str, columns: dict[str, str], shuffle: bool = False) -> Keys:
        key = (kind, tuple(columns.items()), shuffle)
        if key not in self._probes:
            self._probes[key] = _probe(self.dataset, kind, columns, shuffle)
        return self._probes[key]


def _probe(dataset: Dataset, kind: str, columns: dict[str, str], shuffle: bool = False) -> Keys:
    """Ids and coarse rows recur in unrelated tables, so for them the target must agree too."""
    keys = (
        dataset.hash_rows(columns, shuffle)
        if shuffle
        else dataset.keys_under(Keying(columns, False))
    )
    if kind == "cells":
        return pd.unique(keys)
    labelled = mix(keys) + dataset.target_hashes
    return numbered(labelled) if kind == "coarse" else pd.unique(labelled)


def _signature(column: pd.Series, hashes: Keys | None) -> Signature:
    hashes = cell_hashes(column) if hashes is None else hashes
    if column.dtype.kind == "f":
        cells = column.to_numpy(float)
        values, counts = np.unique(cells[~np.isnan(cells)], return_counts=True)
        regular = len(counts) < 3 or np.allclose(np.diff(values, 2), 0)
    else:
        counts, regular = column.value_counts(sort=False).to_numpy(), False
        counts = counts[counts > 0]
    even = not len(counts) or counts.max() - counts.min() <= 1
    weight: Literal[0, 1, 3] = 1
    # Calendars, grids and balanced designs recur in tables that have nothing to do with each other.
    if column.dtype.kind == "M" or (even and (regular or column.dtype == "category")):
        weight = 0
    elif len(counts) >= _MANY_VALUES and not regular:
        weight = 3
    return Signature(digest=f"{int(mix(hashes).sum()):016x}", weight=weight)
