"""A typed table with column roles, a key per row and a fingerprint."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from evalharness.core import Finding, Problem
from evalharness.core.run import Column, DataSummary
from evalharness.data.identifiers import ALIAS
from evalharness.data.keys import (
    Keys,
    cell_hashes,
    count_copies,
    digest_keys,
    mix,
    numbered,
    plain_names,
    row_keys,
)
from evalharness.data.labels import in_natural_order
from evalharness.data.near_copies import (
    MOST_IN_TIME,
    MOST_VERSIONS,
    NearCopies,
    equal_pairs,
    find_near_copies,
    joined,
)
from evalharness.data.readers.table import Convention


@dataclass(frozen=True)
class Keying:
    """Which columns key a table's rows, and whether equal rows are separate observations."""

    columns: dict[str, str]
    """The name that is hashed, and the plain name of the column that is read."""
    coarse: bool


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    frame: pd.DataFrame
    """Every column, for the rows that have a target. The index is the row in its file."""
    problem: Problem
    columns: list[Column]
    target: str | None = None
    id: str | None = None
    group: str | None = None
    time: str | None = None
    parts: np.ndarray | None = None
    """`train`, `validation` or `test` for each row, when the user supplied the split."""
    unkeyed: frozenset[str] = frozenset()
    """The target, identifiers and the split column: cells that do not describe the row."""
    set_aside: int = 0
    image_shape: tuple[int, ...] | None = None
    notes: list[Finding] = field(default_factory=list)
    inherited: Keying | None = None
    """How the ledger keyed these rows before, if it has met them."""
    first_keys: Keys | None = None
    """The keys that these rows had before an edit changed them. The split is dealt by these."""
    conventions: dict[str, Convention] = field(default_factory=dict)
    allowed: frozenset[str] = frozenset()
    """Columns that the user vouches for. Rows that differ in one are different cases."""
    stored_units: Keys | None = None
    """A stored run's units, which stand whatever would be found today."""

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def features(self) -> list[str]:
        return in_natural_order(column.name for column in self.columns if column.role == "feature")

    @cached_property
    def y(self) -> np.ndarray:
        """Codes of the classes or sets of labels, or numbers; zeros where there is no target."""
        if self.problem.classes:
            return self.frame[self.target].cat.codes.to_numpy(np.int64)
        if self.problem.type.is_quantity:
            return self.frame[self.target].to_numpy(np.float64)
        return np.zeros(len(self))

    @cached_property
    def weights(self) -> np.ndarray | None:
        return self.frame[self.problem.weight].to_numpy(float) if self.problem.weight else None

    def weights_of(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    @cached_property
    def truths(self) -> np.ndarray:
        """The targets as scorers and learners take them."""
        found = self.problem.type.truths(self.problem, self.frame.get(self.target))
        return self.y if found is None else found

    @cached_property
    def plain(self) -> dict[str, str]:
        return plain_names(self.frame)

    @cached_property
    def target_hashes(self) -> Keys:
        if self.target is None:
            return np.zeros(len(self), np.uint64)
        return cell_hashes(self.frame[self.target])

    @cached_property
    def content(self) -> Keys:
        """The hash of each row's own cells. Copies share one."""
        return self.hash_rows(self._described_by)

    @cached_property
    def own_keying(self) -> Keying:
        copies = count_copies(self.content)
        has_text = any(c.type == "text" and c.name not in self.unkeyed for c in self.columns)
        coarse = bool(copies and not has_text) and (
            2 * count_copies(self.hash_rows(self._described_by, shuffle=True)) >= copies
        )
        return Keying(self._described_by, coarse)

    @property
    def keying(self) -> Keying:
        if self.id:
            plain = {name: short for short, name in self.plain.items()}[self.id]
            return Keying({"id": plain}, coarse=False)
        return self.inherited or self.own_keying

    def keyed_as(self, keying: Keying) -> Self:
        return self if keying == self.keying else replace(self, inherited=keying)

    def dealt_by(self, first_keys: Keys | None) -> Self:
        """Ids need no help, and a coarse table's first keys are not those that dealt it."""
        if first_keys is None or self.id or self.keying.coarse:
            return self
        is_same = np.array_equal(first_keys, self.keys)
        return self if is_same else replace(self, first_keys=first_keys)

    def hash_rows(self, columns: dict[str, str], shuffle: bool = False) -> Keys:
        return row_keys(self.frame, {name: self.plain[c] for name, c in columns.items()}, shuffle)

    def keys_under(self, keying: Keying) -> Keys:
        own = keying.columns == self._described_by
        keys = self.content if own else self.hash_rows(keying.columns)
        return self._number(keys) if keying.coarse else keys

    def ledger_keys(self, keying: Keying) -> Keys:
        """What the ledger knows rows by. A coarse table's are numbered within each target, or
        new rows would take the numbers of old ones, and the last class would seem the unused."""
        keys = self.keys_under(Keying(keying.columns, coarse=False))
        return self._number(mix(keys) + self.target_hashes) if keying.coarse else keys

    @cached_property
    def keys(self) -> Keys:
        return self.keys_under(self.keying)

    @cached_property
    def items(self) -> Keys:
        """Like `keys`, but unique: what predictions are paired on."""
        return self._number(self.keys)

    @cached_property
    def near_copies(self) -> NearCopies:
        """By all that describes a row, and by what the models see of it if that is less."""
        found = NearCopies()
        if self.own_keying.coarse:
            return found
        described = [name for name in self.frame if name not in self.unkeyed]
        seen = [name for name in self.features if name not in self.unkeyed]
        most = MOST_IN_TIME if self.time else MOST_VERSIONS
        for names in (described, seen)[: 1 + (len(seen) < len(described))]:
            cells, is_images = self.frame[names], bool(self.image_shape)
            found |= find_near_copies(cells, self.content, is_images, self.allowed, most)
        return found

    @cached_property
    def exact_units(self) -> Keys:
        """Like `units`, without near copies."""
        links = [self.keys] + [self.content] * (not self.own_keying.coarse)
        if (weight := self.problem.weight) and weight not in self.unkeyed:
            bare = replace(self, unkeyed=self.unkeyed | {weight})  # a copy may weigh differently
            links += [bare.content] * (not bare.own_keying.coarse)
        if self.group:
            groups = self.frame[self.group]
            links.append(np.where(groups.isna(), self.keys, cell_hashes(groups)))
        if all(np.array_equal(link, self.keys) for link in links):
            return self.keys
        return _least(self.keys, [equal_pairs(link) for link in links])

    @cached_property
    def units(self) -> Keys:
        """The rows that must stay together (copies and groups) share a value: their least key."""
        if self.stored_units is not None:
            return self.stored_units
        if not self.near_copies.pairs.size:
            return self.exact_units
        return _least(self.exact_units, [equal_pairs(self.exact_units), self.near_copies.pairs])

    @cached_property
    def fingerprint(self) -> str:
        return self.fingerprint_of(slice(None))

    def fingerprint_of(self, among: np.ndarray | slice) -> str:
        rows = mix(self.content) + self.target_hashes
        if self.problem.weight:
            rows = mix(rows) + cell_hashes(self.frame[self.problem.weight])
        return digest_keys(rows[among])

    @property
    def items_digest(self) -> str:
        """Of which cells go with which item, since the fingerprint does not cover ids."""
        return self.items_digest_of(slice(None))

    def items_digest_of(self, among: np.ndarray | slice) -> str:
        return digest_keys((mix(mix(self.items) + self.content) + self.target_hashes)[among])

    def summary(self) -> DataSummary:
        counts = self.problem.type.class_counts(self) if self.problem.classes else None
        return DataSummary(
            name=self.name,
            rows=len(self) + self.set_aside,
            features=len(self.features),
            missing_cells=sum(column.missing for column in self.columns),
            classes=dict(zip(self.problem.classes, counts, strict=True)) if counts else None,
            fingerprint=self.fingerprint,
            target=self.target,
            columns=[column for column in self.columns if column.name != ALIAS],
            image_shape=self.image_shape,
        )

    @cached_property
    def _described_by(self) -> dict[str, str]:
        return {short: short for short, name in self.plain.items() if name not in self.unkeyed}

    def _number(self, keys: Keys) -> Keys:
        # Supplied test rows come first, so that their keys do not depend on the training file.
        in_training = self.parts != "test" if self.parts is not None else np.ones(len(self), bool)
        return numbered(keys, in_training, self.y, self.target_hashes, self.content)


def _least(keys: Keys, pairs: list[np.ndarray]) -> Keys:
    sets = joined(np.hstack(pairs), len(keys))
    return pd.Series(keys).groupby(sets, sort=False).transform("min").to_numpy()
