"""Relates a table, or a set of scored items, to those that the ledger knows.

Every row has a *first key*: the one that it had in the oldest table that held it. Uses are
recorded under it and the split is dealt by it, so both outlast edits that change the row's own.
"""

import hashlib
import sqlite3
import uuid
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from evalharness.core.digests import digest_of
from evalharness.data import Dataset, Keying
from evalharness.data.keys import Keys, among, mix
from evalharness.store.likeness import FEWEST, Pairs, pair_rows
from evalharness.store.matching import BY_ALIAS, Matcher, Scheme
from evalharness.store.sheets import Sheet, is_telling
from evalharness.store.sketch import Sketch, Sketcher

_SCORED = ""
"""The scheme of items that came with their answers, and with no table."""


@dataclass(frozen=True)
class Identity:
    """A table as the ledger knows it."""

    table: int
    keys: Keys
    """Rows by ways of keying them: their first keys, then as each table that matches does."""
    keying: Keying | None = None
    """How the oldest table with mostly these rows was keyed."""


class Rescoring(NamedTuple):
    """Answers that a run has already shown, on items that have been edited since."""

    run: str
    edit: str


class _KeptSheet(NamedTuple):
    run: str
    table: int
    first: Keys
    sheet: Sheet


@dataclass
class _Likeness:
    """What the known sheets say of another."""

    tables: list[int]
    """Of those that have its items."""
    first: Keys
    is_shown: np.ndarray
    """For each model, whether one sheet has all its answers. Parts that were seen apart and then
    joined are a new result."""
    rescoring: Rescoring | None = None


def recognise(database: sqlite3.Connection, dataset: Dataset, sketch: bool = True) -> Identity:
    """Without `sketch`, the table could not be known again after an edit."""
    matcher = Matcher(dataset)
    ways = [dataset.own_keying, dataset.keying, *(way for _, way in matcher.ways)]
    keys = {name: dataset.ledger_keys(way) for name, way in {str(w): w for w in ways}.items()}
    own_keys, inherited = keys[str(dataset.own_keying)], None
    kin, relatives = dict[int, Keys](), []
    for table, scheme in _schemes(database):
        keying = matcher.keying_for(scheme)
        shared = keying and matcher.shared_rows(scheme, keying, _known(database, table))
        if keying and shared:
            kin[table] = keys[str(keying)] = dataset.ledger_keys(keying)
            read = {dataset.plain[name] for name in keying.columns.values()}
            # A task's question alone would make one item of all the samples that share it.
            may_inherit = scheme.kind != "id" and not dataset.problem.type.is_marked
            if shared == "most" and may_inherit and dataset.target not in read:
                inherited = inherited or keying
        elif matcher.shares_columns(scheme):
            relatives.append(table)
    order = np.lexsort([dataset.target_hashes, own_keys])
    sketcher, first = Sketcher(dataset, order), keys[str(inherited or dataset.own_keying)].copy()
    edited, unpaired = _trace(database, sketcher, kin, first)
    columns, scored = [first, *keys.values()], list[int]()
    if database.execute("SELECT 1 FROM tables WHERE scheme = ?", (_SCORED,)).fetchone():
        ours = Sheet.of_dataset(dataset.keyed_as(inherited) if inherited else dataset)
        like = _sheets_like(_sheets(database, scored=True), ours, first)
        scored = like.tables
        columns.append(like.first)
    own = [_remember(database, *scheme) for scheme in matcher.schemes()]
    is_kept = database.execute("SELECT 1 FROM sketches WHERE table_id = ?", own[:1]).fetchone()
    if sketch and not is_kept:
        blob, tables = sketcher.sketch().to_bytes(), {own[0]: own_keys}
        tables |= {own[-1]: keys[str(BY_ALIAS)]} if BY_ALIAS in ways else {}
        for table, names in tables.items():
            row = (table, to_blob(names[order]), to_blob(first[order]), blob)
            database.execute("INSERT OR IGNORE INTO sketches VALUES (?, ?, ?, ?)", row)
    _join(database, [*own, *kin, *edited, *scored], relatives + unpaired)
    return Identity(own[0], _side_by_side(columns), inherited)


def recognise_answers(
    database: sqlite3.Connection, sheet: Sheet, targets: Keys
) -> tuple[Identity, bool, Rescoring | None]:
    """Also whether some model's result is new. `targets` are hashed as a table's are."""
    own = sheet.contents if len(sheet.contents) else sheet.ids
    like = _sheets_like(_sheets(database), sheet, own)
    kin, columns = like.tables, [like.first]
    for table, scheme in _schemes(database):
        if scheme.kind == "cells" and len(sheet.contents):
            if among(sheet.contents, _known(database, table)).any():
                kin.append(table)
                columns.append(sheet.contents)
        elif scheme.kind == "id":
            known = _known(database, table)
            shared = min(len(known), len(sheet.ids))
            misses = shared - int(among(mix(sheet.ids) + targets, known).sum())
            is_named = sheet.naming == "name" and misses < shared
            if is_named or is_telling(misses, sheet.variety * shared):
                kin.append(table)
                columns.append(sheet.ids)
    table = _insert(database, uuid.uuid4().hex, _SCORED, b"")
    _join(database, [table, *kin], [])
    return Identity(table, _side_by_side(columns)), not like.is_shown.all(), like.rescoring


def keep_sheet(database: sqlite3.Connection, entry: int, sheet: Sheet, first: Keys) -> None:
    row = (entry, to_blob(first), sheet.to_bytes())
    database.execute("INSERT INTO sheets VALUES (?, ?, ?)", row)


def relate_reworded(
    database: sqlite3.Connection, table: int, sheet: Sheet, fellows: Collection[str]
) -> None:
    """A prompt that is part of each question changes every key when it is edited.

    `fellows` are runs that must all pass with this one, so their wordings are no further chances.
    """
    earlier = []
    for known in _sheets(database, scored=False) if sheet.is_worded else ():
        if sheet.has_texts_of(known.sheet):
            return  # this wording was related to the others when it was new
        if known.run not in fellows and sheet.rewords(known.sheet):
            earlier.append(known.table)
    _join(database, [table], earlier)


def known_keys(database: sqlite3.Connection, table: int, own: Keys | None = None) -> Keys:
    """A table's rows, or those with these keys: by their own keys, and by their first keys."""
    first = own = _known(database, table) if own is None else own
    if database.execute("SELECT 1 FROM sketches WHERE table_id = ?", (table,)).fetchone():
        firsts = pd.Series(*(_kept(database, table, part) for part in ("first", "keys")))
        firsts = firsts[~firsts.index.duplicated()]
        places = firsts.index.get_indexer(own)
        first = np.where(places >= 0, firsts.to_numpy()[places], own)
    return _side_by_side([own, first])


def to_blob(keys: Keys) -> bytes:
    return keys.astype("<u8", copy=False).tobytes()


def _trace(
    database: sqlite3.Connection, sketcher: Sketcher, kin: dict[int, Keys], first: Keys
) -> tuple[list[int], list[int]]:
    """Fill in `first`. Gives the edited tables whose rows were paired, and those whose were not."""
    order, is_known = sketcher.order, np.zeros(len(first), bool)
    tables = [table for (table,) in database.execute("SELECT table_id FROM sketches ORDER BY 1")]
    for table in (table for table in tables if table in kin):
        theirs = pd.Series(*(_kept(database, table, part) for part in ("first", "keys")))
        theirs = theirs[~theirs.index.duplicated()]
        places = theirs.index.get_indexer(kin[table])
        found = (places >= 0) & ~is_known
        first[found], is_known[found] = theirs.to_numpy()[places[found]], True
    edited, unpaired = list[int](), list[int]()
    for table in tables:
        if (~is_known).sum() < FEWEST:
            break
        theirs = _kept(database, table, "first")
        left = Pairs(*map(np.flatnonzero, (~is_known[order], ~among(theirs, first[is_known]))))
        if len(left.theirs) < FEWEST:
            continue
        query = "SELECT sketch FROM sketches WHERE table_id = ?"
        (blob,) = database.execute(query, (table,)).fetchone()
        if pairs := pair_rows(sketcher, Sketch.from_bytes(blob), left):
            (edited if len(pairs.ours) else unpaired).append(table)
            first[order[pairs.ours]], is_known[order[pairs.ours]] = theirs[pairs.theirs], True
    return edited, unpaired


def _sheets(database: sqlite3.Connection, scored: bool | None = None) -> Iterator[_KeptSheet]:
    """Newest first: those of `score`, those of `run`, or by default both."""
    for run, table, first, blob in database.execute(
        "SELECT run, table_id, first, sheet FROM sheets JOIN uses USING (entry) "
        "JOIN tables ON tables.id = table_id WHERE coalesce((scheme = ?) = ?, 1) "
        "ORDER BY entry DESC",
        (_SCORED, scored),
    ):
        yield _KeptSheet(run, table, np.frombuffer(first, "<u8"), Sheet.from_bytes(blob))


def _sheets_like(sheets: Iterator[_KeptSheet], ours: Sheet, own: Keys) -> _Likeness:
    like = _Likeness([], own.copy(), np.count_nonzero(ours.answers, axis=1) == 0)
    for run, table, first, known in sheets:
        if pairs := ours.pair(known):
            like.tables.append(table)
            like.first[pairs.ours] = first[pairs.theirs]
            repeats = ours.repeats(known, pairs)
            like.is_shown |= (repeats == (ours.answers > 0)).all(axis=1)
            if repeats.any() and (edit := ours.edit_of(known, pairs)):
                like.rescoring = Rescoring(run, edit)
    return like


def _schemes(database: sqlite3.Connection) -> Iterator[tuple[int, Scheme]]:
    query = "SELECT id, scheme FROM tables WHERE scheme != ? ORDER BY id"
    for table, text in database.execute(query, (_SCORED,)).fetchall():
        yield table, Scheme.model_validate_json(text)


def _known(database: sqlite3.Connection, table: int) -> Keys:
    (blob,) = database.execute("SELECT keys FROM tables WHERE id = ?", (table,)).fetchone()
    return np.frombuffer(blob, "<u8")


def _kept(database: sqlite3.Connection, table: int, part: str) -> Keys:
    query = f"SELECT {part} FROM sketches WHERE table_id = ?"
    return np.frombuffer(database.execute(query, (table,)).fetchone()[0], "<u8")


def _side_by_side(columns: list[Keys]) -> Keys:
    kept: list[Keys] = []
    for column in columns:
        if not any(np.array_equal(column, other) for other in kept):
            kept.append(column)
    return np.column_stack(kept)


def _remember(database: sqlite3.Connection, scheme: Scheme, keys: Keys) -> int:
    blob = to_blob(np.sort(keys))
    digest = digest_of([scheme.model_dump(), hashlib.sha256(blob).hexdigest()])
    return _insert(database, digest, scheme.model_dump_json(), blob)


def _insert(database: sqlite3.Connection, digest: str, scheme: str, keys: bytes) -> int:
    insert = "INSERT OR IGNORE INTO tables (digest, scheme, keys) VALUES (?, ?, ?)"
    database.execute(insert, (digest, scheme, keys))
    database.execute("UPDATE tables SET family = id, lineage = id WHERE family IS NULL")
    return database.execute("SELECT id FROM tables WHERE digest = ?", (digest,)).fetchone()[0]


def _join(database: sqlite3.Connection, kin: list[int], relatives: list[int]) -> None:
    for column, tables in (("family", kin), ("lineage", kin + relatives)):
        theirs = f"FROM tables WHERE id IN ({','.join(map(str, tables))})"
        database.execute(
            f"UPDATE tables SET {column} = (SELECT min({column}) {theirs}) "
            f"WHERE {column} IN (SELECT {column} {theirs})"
        )
