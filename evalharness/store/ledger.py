"""The ledger: which rows have been trained on and which opened, kept in SQLite."""

import hashlib
import json
import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import numpy as np

from evalharness.core import InputError
from evalharness.core.digests import digest_of
from evalharness.core.run import Run
from evalharness.core.seal import LedgerRef, Opening
from evalharness.data import Dataset, Keying
from evalharness.data.keys import Keys
from evalharness.store.history import History, Use, history_of
from evalharness.store.matching import Matcher, Scheme

# Tables in one family share rows that can be matched one by one. Families in one lineage share
# whole columns but not keys, so an opening of one counts against every row of the others.
_SCHEMA = """
CREATE TABLE ledger (id TEXT NOT NULL, created TEXT NOT NULL);
CREATE TABLE tables (
    id INTEGER PRIMARY KEY, digest TEXT UNIQUE NOT NULL, family INTEGER, lineage INTEGER,
    scheme TEXT NOT NULL, keys BLOB NOT NULL);
CREATE TABLE row_sets (digest TEXT PRIMARY KEY, width INTEGER NOT NULL, keys BLOB NOT NULL);
CREATE TABLE uses (
    entry INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, run TEXT NOT NULL,
    table_id INTEGER NOT NULL REFERENCES tables, row_set TEXT NOT NULL REFERENCES row_sets,
    kind TEXT NOT NULL CHECK (kind IN ('trained', 'opened')),
    models TEXT, signature TEXT, predictions TEXT)
"""
STEPS = [_SCHEMA]
"""The statements that lead to each format version in turn. A change of format is one more."""


@dataclass(frozen=True)
class Identity:
    """A table as the ledger knows it."""

    table: int
    keys: Keys
    """Rows by ways of keying them: the table's own, and those of each table that it matches."""
    keying: Keying | None
    """How the oldest table with mostly these rows was keyed."""


def ledger_path(ledger: Path | str | None, logs: Path) -> Path:
    path = Path(ledger or os.environ.get("EVALHARNESS_LEDGER") or logs / "ledger.sqlite")
    return path / "ledger.sqlite" if path.is_dir() else path


class Ledger:
    def __init__(self, path: Path) -> None:
        self.path = path

    def reference(self) -> LedgerRef:
        """Its id and age. Makes the ledger if there is none."""
        with self._transaction("read") as database:
            id, created = database.execute("SELECT id, created FROM ledger").fetchone()
        return LedgerRef(id=id, created=created, path=str(self.path.resolve()))

    def recognise(self, dataset: Dataset) -> Identity:
        """Relate the table to those already known, and remember it."""
        with self._transaction() as database:
            return _recognise(database, dataset)

    def preview(self, dataset: Dataset) -> tuple[Keying | None, History]:
        """How the table would be keyed, and its rows' past. The ledger is only read."""
        if not self.path.exists():
            return None, History.unused(len(dataset))
        with self._transaction("copy") as copy:
            identity = _recognise(copy, dataset)
            return identity.keying, history_of(identity.keys, _uses(copy, identity.table))

    def record_training(self, run: str, identity: Identity, rows: np.ndarray) -> None:
        with self._transaction() as database:
            _record(database, run, identity, rows, "trained")

    def open(
        self, run: str, identity: Identity, rows: np.ndarray, models: list[str], signature: str
    ) -> Opening:
        """Record a look. It is on disk before this returns, so before any prediction."""
        with self._transaction() as database:
            entry = _record(database, run, identity, rows, "opened", json.dumps(models), signature)
            return _opening(database, entry)

    def complete(self, opening: Opening, predictions: str) -> Opening:
        """Add the predictions' digest, which settles whether the look was a replay."""
        with self._transaction() as database:
            update = "UPDATE uses SET predictions = ? WHERE entry = ?"
            database.execute(update, (predictions, opening.entry))
            return _opening(database, opening.entry)

    def opening(self, entry: int) -> Opening | None:
        """An entry, with its rows' look count as it stands now."""
        with self._transaction("read") as database:
            query = "SELECT 1 FROM uses WHERE entry = ? AND kind = 'opened'"
            found = database.execute(query, (entry,)).fetchone()
            return _opening(database, entry) if found else None

    @contextmanager
    def _transaction(
        self, mode: Literal["write", "read", "copy"] = "write"
    ) -> Iterator[sqlite3.Connection]:
        """Only writing upgrades the file: an older ledger is read from an upgraded copy."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with (
                closing(sqlite3.connect(self.path, timeout=600)) as database,
                closing(sqlite3.connect(":memory:")) as copy,
            ):
                version = self._version(database)
                if mode == "copy" or (mode == "read" and 0 < version < len(STEPS)):
                    database.backup(copy)
                    database = copy
                with database:
                    database.execute("BEGIN" if mode == "read" and version else "BEGIN IMMEDIATE")
                    self._upgrade(database)
                    yield database
        except sqlite3.DatabaseError as error:
            advice = "Make it writable, free some space or restore it from a copy"
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_ERROR:
                advice = f"SQLite {sqlite3.sqlite_version} may be too old, or the tables altered"
            raise InputError(
                f"The ledger {self.path} cannot be used: {error}. {advice}; a new ledger would "
                "forget every earlier look."
            ) from error

    def _version(self, database: sqlite3.Connection) -> int:
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > len(STEPS):
            raise InputError(
                f"The ledger {self.path} has format version {version}, which is newer than this "
                f"evalharness reads ({len(STEPS)}). Upgrade evalharness."
            )
        return version

    def _upgrade(self, database: sqlite3.Connection) -> None:
        version = self._version(database)
        if version == 0 and database.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError(f"{self.path} is a database, but not a ledger. Check --ledger.")
        for number, step in enumerate(STEPS[version:], version + 1):
            for statement in [*step.split(";"), f"PRAGMA user_version = {number}"]:
                database.execute(statement)
        if version == 0:
            first = "INSERT INTO ledger (id, created) VALUES (?, ?)"
            database.execute(first, (uuid.uuid4().hex[:16], _now()))


def ledger_of(run: Run, named: Path | str | None = None) -> Ledger | None:
    """The ledger that a run was recorded in, if it is at hand: the named one, else the one in
    the run's log folder, else the one at the path that the run remembers."""
    if run.ledger is None:
        return None
    places = [ledger_path(named, run.path.parent)] + [Path(run.ledger.path)] * (named is None)
    ledgers = (Ledger(path) for path in places if path.is_file())
    return next((ledger for ledger in ledgers if ledger.reference().id == run.ledger.id), None)


def _recognise(database: sqlite3.Connection, dataset: Dataset) -> Identity:
    matcher = Matcher(dataset)
    keys = {str(way): dataset.ledger_keys(way) for way in (dataset.own_keying, dataset.keying)}
    kin, relatives, inherited = [], [], None
    known = database.execute("SELECT id, scheme FROM tables ORDER BY id").fetchall()
    for table, text in known:
        scheme = Scheme.model_validate_json(text)
        shared = None
        if keying := matcher.keying_for(scheme):
            (blob,) = database.execute("SELECT keys FROM tables WHERE id = ?", (table,)).fetchone()
            shared = matcher.shared_rows(scheme, keying, np.frombuffer(blob, "<u8"))
        if keying and shared:
            kin.append(table)
            keys[str(keying)] = dataset.ledger_keys(keying)
            read = {dataset.plain[name] for name in keying.columns.values()}
            if shared == "most" and scheme.kind != "id" and dataset.target not in read:
                inherited = inherited or keying
        elif matcher.shares_columns(scheme):
            relatives.append(table)
    own = [_remember(database, *scheme) for scheme in matcher.schemes()]
    _join(database, "family", own + kin)
    _join(database, "lineage", own + kin + relatives)
    return Identity(own[0], np.column_stack(list(keys.values())), inherited)


def _remember(database: sqlite3.Connection, scheme: Scheme, keys: Keys) -> int:
    blob = np.sort(keys).astype("<u8").tobytes()
    digest = digest_of([scheme.model_dump(), hashlib.sha256(blob).hexdigest()])
    insert = "INSERT OR IGNORE INTO tables (digest, scheme, keys) VALUES (?, ?, ?)"
    database.execute(insert, (digest, scheme.model_dump_json(), blob))
    database.execute("UPDATE tables SET family = id, lineage = id WHERE family IS NULL")
    return database.execute("SELECT id FROM tables WHERE digest = ?", (digest,)).fetchone()[0]


def _join(database: sqlite3.Connection, column: str, tables: list[int]) -> None:
    theirs = f"FROM tables WHERE id IN ({','.join(map(str, tables))})"
    database.execute(
        f"UPDATE tables SET {column} = (SELECT min({column}) {theirs}) "
        f"WHERE {column} IN (SELECT {column} {theirs})"
    )


def _record(
    database: sqlite3.Connection,
    run: str,
    identity: Identity,
    rows: np.ndarray,
    kind: str,
    models: str | None = None,
    signature: str | None = None,
) -> int:
    keys = identity.keys[rows]
    blob = keys[np.lexsort(keys.T)].astype("<u8").tobytes()
    digest = hashlib.sha256(blob).hexdigest()
    insert = "INSERT OR IGNORE INTO row_sets VALUES (?, ?, ?)"
    database.execute(insert, (digest, keys.shape[1], blob))
    database.execute(
        "INSERT INTO uses (time, run, table_id, row_set, kind, models, signature) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (_now(), run, identity.table, digest, kind, models, signature),
    )
    return database.execute("SELECT last_insert_rowid()").fetchone()[0]


def _row_set(database: sqlite3.Connection, digest: str) -> Keys:
    query = "SELECT width, keys FROM row_sets WHERE digest = ?"
    width, blob = database.execute(query, (digest,)).fetchone()
    return np.frombuffer(blob, "<u8").reshape(-1, width)


def _uses(database: sqlite3.Connection, table: int) -> list[Use]:
    """Every use of this table's lineage, oldest first."""
    found = database.execute(
        "SELECT entry, kind, signature, predictions, "
        "CASE WHEN used.family = ours.family THEN row_set END "
        "FROM uses JOIN tables AS used ON used.id = table_id "
        "JOIN tables AS ours ON ours.lineage = used.lineage WHERE ours.id = ? ORDER BY entry",
        (table,),
    ).fetchall()
    row_sets = {digest: _row_set(database, digest) for digest in {f[-1] for f in found} if digest}
    return [Use._make([*fields, row_sets.get(digest)]) for *fields, digest in found]


def _opening(database: sqlite3.Connection, entry: int) -> Opening:
    time, table, row_set, models, signature, predictions = database.execute(
        "SELECT time, table_id, row_set, models, signature, predictions FROM uses WHERE entry = ?",
        (entry,),
    ).fetchone()
    uses = _uses(database, table)
    first = next(u.entry for u in uses if (u.signature, u.predictions) == (signature, predictions))
    return Opening(
        entry=entry,
        time=time,
        models=json.loads(models),
        signature=signature,
        predictions=predictions,
        replay=first < entry and predictions is not None,
        looks=history_of(_row_set(database, row_set), uses, as_of=first).looks(),
    )


def _now() -> str:
    return datetime.now(UTC).isoformat()
