"""The ledger: which rows have been trained on and which opened, kept in SQLite."""

import hashlib
import json
import sqlite3
import uuid
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

import numpy as np

from evalharness.core import InputError
from evalharness.core.digests import digest_of
from evalharness.core.run import Run
from evalharness.core.seal import LedgerRef, Opening
from evalharness.data import Dataset, Keying
from evalharness.data.keys import Keys, among
from evalharness.store.folder import read_document
from evalharness.store.history import History, Use, distinct_looks, history_of
from evalharness.store.logs import ledger_path, run_folders
from evalharness.store.recognition import (
    Identity,
    Rescoring,
    keep_sheet,
    known_keys,
    recognise,
    recognise_answers,
    relate_reworded,
    to_blob,
)
from evalharness.store.sheets import Sheet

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
# `counted` is the row set on which an opening is a look, where that is not all of its rows.
# `follows` names the stage after which an opening is the next.
_EDITS_AND_ANSWERS = """
ALTER TABLE uses ADD COLUMN counted TEXT;
ALTER TABLE uses ADD COLUMN follows TEXT;
CREATE TABLE sketches (
    table_id INTEGER PRIMARY KEY REFERENCES tables, keys BLOB NOT NULL, first BLOB NOT NULL,
    sketch BLOB NOT NULL);
CREATE TABLE sheets (
    entry INTEGER PRIMARY KEY REFERENCES uses, first BLOB NOT NULL, sheet BLOB NOT NULL);
CREATE TABLE releases (id TEXT PRIMARY KEY, record TEXT NOT NULL)
"""
STEPS = [_SCHEMA, _EDITS_AND_ANSWERS]
"""The statements that lead to each format version in turn. A change of format is one more."""


_NO_ROWS = ""
Looks = dict[tuple[str | None, str | None], np.ndarray]
"""For each look, known by its signature and predictions, a mask of the items that it included."""


def ledger_for(named: Path | str | None, logs: Path) -> "Ledger":
    """For a new run. A ledger that has been lost is not made again, since it would count from 0."""
    path = ledger_path(named, logs)
    for folder in [] if _has_content(path) else run_folders(logs):
        # Asked again, since another process may have made both just now.
        if _was_recorded_in(path, folder) and not _has_content(path):
            raise InputError(
                f"The ledger {path} is {'empty' if path.exists() else 'missing'}, but run "
                f"{folder.name} was recorded in it, and a new one would forget every look. "
                "Restore it from a copy, or start a new count on purpose with another --log-dir."
            )
    return Ledger(path)


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _was_recorded_in(path: Path, folder: Path) -> bool:
    """Also if the project has moved since, so that only the path's end is the same."""
    with suppress(InputError, KeyError, TypeError):
        then, now = Path(read_document(folder)["ledger"]["path"]), path.resolve()
        return then.parts[-2:] == now.parts[-2:]
    return False


class BusyLedger(InputError):
    """Another process held it for longer than we would wait."""


class Ledger:
    def __init__(self, path: Path, patience: float = 600) -> None:
        """`patience` is how many seconds to wait for another process."""
        self.path, self.patience = path, patience

    def reference(self) -> LedgerRef:
        """Its id and age. Makes the ledger if there is none."""
        with self._transaction("read") as database:
            id, created = database.execute("SELECT id, created FROM ledger").fetchone()
        return LedgerRef(id=id, created=created, path=str(self.path.resolve()))

    def recognise(self, dataset: Dataset) -> Identity:
        """Relate the table to those already known, and remember it."""
        with self._transaction() as database:
            return recognise(database, dataset)

    def preview(self, dataset: Dataset) -> tuple[Keying | None, Keys | None, History]:
        """How the table would be keyed, its rows' first keys and their past. Nothing is written."""
        if not self.path.exists():
            return None, None, History.unused(len(dataset))
        with self._transaction("copy") as copy:
            identity = recognise(copy, dataset, sketch=False)
            history = history_of(identity.keys, _uses(copy, identity.table))
            return identity.keying, identity.keys[:, 0], history

    def looks_at_rows(
        self, dataset: Dataset, rows: np.ndarray, sheet: Sheet | None = None
    ) -> Looks:
        """`sheet` may show them to be known items in other words. Nothing is written."""
        with self._transaction("copy") as copy:
            identity = recognise(copy, dataset, sketch=False)
            if sheet:
                relate_reworded(copy, identity.table, sheet, ())
            return _looks(copy, identity.table, identity.keys[rows])

    def looks_at_answers(self, sheet: Sheet, targets: Keys) -> Looks:
        """Of answers made elsewhere. Nothing is written."""
        with self._transaction("copy") as copy:
            identity = recognise_answers(copy, sheet, targets)[0]
            return _looks(copy, identity.table, identity.keys)

    def unknown(self, looks: Looks) -> Looks:
        """Those of another ledger's looks that this one does not hold."""
        with self._transaction("read") as database:
            query = "SELECT signature, predictions FROM uses WHERE kind = 'opened'"
            ours = database.execute(query).fetchall()
        known = {key for one, other in ours for key in ((one, other), (one, None), (None, other))}
        return {key: items for key, items in looks.items() if key not in known}

    def trained_by(self, run: str, dataset: Dataset) -> np.ndarray:
        """A mask of the table's rows on which that run's models were trained or tuned."""
        with self._transaction("copy") as copy:
            query = "SELECT entry FROM uses WHERE run = ? AND kind = 'trained'"
            entries = {entry for (entry,) in copy.execute(query, (run,))}
            identity = recognise(copy, dataset, sketch=False)
            uses = [one for one in _uses(copy, identity.table) if one.entry in entries]
        if not entries or any(one.rows is None for one in uses):
            raise InputError(
                f"The ledger cannot tell which of these rows run {run} trained on. Give its model "
                "with --fitted and its rows with --trained-on, in place of --previous."
            )
        return history_of(identity.keys, uses).trained

    def record_training(self, run: str, identity: Identity, rows: np.ndarray) -> None:
        with self._transaction() as database:
            _record(database, run, identity, rows, "trained")

    def open(
        self,
        run: str,
        identity: Identity,
        rows: np.ndarray,
        models: list[str],
        signature: str,
        after: Opening | None = None,
    ) -> Opening:
        """Record a look. It is on disk before this returns, so before any prediction.

        `after` is the stage before. A test can go on from there in only one way.
        """
        with self._transaction() as database:
            entry = _record(database, run, identity, rows, "opened", json.dumps(models), signature)
            if after:
                stage = digest_of([after.signature, after.predictions])
                database.execute("UPDATE uses SET follows = ? WHERE entry = ?", (stage, entry))
                _require_one_way(database, entry)
            return _opening(database, entry)

    def complete(self, opening: Opening, predictions: str) -> Opening:
        """Add the predictions' digest, which settles whether the look was a replay."""
        with self._transaction() as database:
            _require_one_way(database, opening.entry)  # again, since two may have begun at once
            update = "UPDATE uses SET predictions = ? WHERE entry = ?"
            database.execute(update, (predictions, opening.entry))
            return _opening(database, opening.entry)

    def narrow(self, opening: Opening, identity: Identity, rows: np.ndarray) -> Opening:
        """Once a stage is judged it gives back the rows that it held and did not ask."""
        with self._transaction() as database:
            query = "SELECT DISTINCT row_set FROM uses WHERE signature = ?"
            held = database.execute(query, (opening.signature,)).fetchall()
            asked = _keep_rows(database, identity.keys[rows])
            update = "UPDATE uses SET row_set = ? WHERE signature = ?"
            database.execute(update, (asked, opening.signature))
            unused = "NOT EXISTS (SELECT 1 FROM uses WHERE digest IN (row_set, counted))"
            database.executemany(f"DELETE FROM row_sets WHERE digest = ? AND {unused}", held)
            return _opening(database, opening.entry)

    def withdraw(self, opening: Opening) -> None:
        """An opening that ended in a mistake, and showed no result, is no look."""
        with self._transaction() as database:
            update = "UPDATE uses SET counted = ? WHERE entry = ?"
            database.execute(update, (_NO_ROWS, opening.entry))

    def keep(self, opening: Opening, sheet: Sheet, first: Keys, fellows: Collection[str]) -> int:
        """Remember an opening's answers, so that scoring them again is no look. Gives its count
        of looks, since they may show that the items are not new."""
        with self._transaction() as database:
            query = "SELECT table_id FROM uses WHERE entry = ?"
            (table,) = database.execute(query, (opening.entry,)).fetchone()
            relate_reworded(database, table, sheet, fellows)
            keep_sheet(database, opening.entry, sheet, first)
            return _opening(database, opening.entry).looks

    def score(
        self, run: str, sheet: Sheet, targets: Keys, models: list[str], predictions: str
    ) -> tuple[Opening, Rescoring | None]:
        """Record answers made elsewhere. If any are new, that is a look at all their items: or
        items could be added until the result was a pass."""
        with self._transaction() as database:
            identity, is_new, rescoring = recognise_answers(database, sheet, targets)
            signature = digest_of([run, identity.table])
            every = np.arange(len(sheet.ids))
            entry = _record(database, run, identity, every, "opened", json.dumps(models), signature)
            if is_new or len(sheet.mended):
                keep_sheet(database, entry, sheet, identity.keys[:, 0])
            update = "UPDATE uses SET predictions = ?, counted = ? WHERE entry = ?"
            database.execute(update, (predictions, None if is_new else _NO_ROWS, entry))
            return _opening(database, entry), rescoring

    def keep_release(self, id: str, record: str) -> None:
        """Remember what a release demanded, which then outlasts its folder."""
        with self._transaction() as database:
            database.execute("INSERT OR REPLACE INTO releases VALUES (?, ?)", (id, record))

    def releases(self) -> list[str]:
        """Their records, oldest first."""
        with self._transaction("read") as database:
            return [one for (one,) in database.execute("SELECT record FROM releases ORDER BY id")]

    def openers(self) -> set[str]:
        """The runs that have begun a look."""
        with self._transaction("read") as database:
            query = "SELECT run FROM uses WHERE kind = 'opened' AND counted IS NOT ?"
            return {run for (run,) in database.execute(query, (_NO_ROWS,))}

    def testers(self, identity: Identity, model: str) -> list[str]:
        """The runs that have test results for a model of this name on any rows of the table."""
        with self._transaction("read") as database:
            found = database.execute(
                "SELECT run, models FROM uses JOIN tables AS used ON used.id = table_id "
                "JOIN tables AS ours ON ours.lineage = used.lineage "
                "WHERE ours.id = ? AND predictions IS NOT NULL AND counted IS NOT ? ORDER BY entry",
                (identity.table, _NO_ROWS),
            ).fetchall()
        return list(dict.fromkeys(run for run, models in found if model in json.loads(models)))

    def has_scored(self) -> bool:
        with self._transaction() as database:
            return bool(database.execute("SELECT 1 FROM tables WHERE scheme = ''").fetchone())

    def opening(self, entry: int) -> Opening | None:
        """An entry, with its rows' look count as it stands now."""
        with self._transaction("read") as database:
            query = "SELECT 1 FROM uses WHERE entry = ? AND kind = 'opened'"
            found = database.execute(query, (entry,)).fetchone()
            return _opening(database, entry) if found else None

    def looks_at_sealed(self, run: str, rows: Keys | None) -> int | None:
        """Other runs' looks at test rows that this run has not opened: by default, all the rows
        that it did not train on. None if the ledger does not know the run."""
        with self._transaction("read") as database:
            query = "SELECT table_id, row_set FROM uses WHERE run = ? AND kind = 'trained'"
            if not (found := database.execute(query, (run,)).fetchone()):
                return None
            keys = known_keys(database, found[0], rows)
            if rows is None:
                keys = keys[~among(keys, _row_set(database, found[1])).any(axis=1)]
            opened = [use for use in _uses(database, found[0]) if use.kind == "opened"]
            return history_of(keys, opened).looks()

    def families(self) -> dict[int, int]:
        """For each entry, a number that it shares with those on the same items."""
        with self._transaction("read") as database:
            query = "SELECT entry, family FROM uses JOIN tables ON tables.id = table_id"
            return dict(database.execute(query).fetchall())

    @contextmanager
    def _transaction(
        self, mode: Literal["write", "read", "copy"] = "write"
    ) -> Iterator[sqlite3.Connection]:
        """Only writing upgrades the file: an older ledger is read from an upgraded copy."""
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with (
                closing(sqlite3.connect(self.path, timeout=self.patience)) as database,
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
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise BusyLedger(
                    f"The ledger {self.path} is locked by another process. Let that finish, and "
                    "repeat this command."
                ) from error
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
    ledgers = (Ledger(path) for path in places if _has_content(path))
    return next((ledger for ledger in ledgers if ledger.reference().id == run.ledger.id), None)


def _record(
    database: sqlite3.Connection,
    run: str,
    identity: Identity,
    rows: np.ndarray,
    kind: str,
    models: str | None = None,
    signature: str | None = None,
) -> int:
    digest = _keep_rows(database, identity.keys[rows])
    database.execute(
        "INSERT INTO uses (time, run, table_id, row_set, kind, models, signature) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (_now(), run, identity.table, digest, kind, models, signature),
    )
    return database.execute("SELECT last_insert_rowid()").fetchone()[0]


def _require_one_way(database: sqlite3.Connection, entry: int) -> None:
    query = (
        "SELECT other.run FROM uses AS ours JOIN uses AS other USING (follows) WHERE "
        "ours.entry = ? AND other.signature != ours.signature AND other.predictions IS NOT NULL"
    )
    for (run,) in database.execute(query, (entry,)):
        raise InputError(
            f"That test was already extended, with other items, by run {run}. Extend that run "
            "instead or, if it was interrupted, give the same data as it had."
        )


def _keep_rows(database: sqlite3.Connection, keys: Keys) -> str:
    blob = to_blob(keys[np.lexsort(keys.T)])
    digest = hashlib.sha256(blob).hexdigest()
    insert = "INSERT OR IGNORE INTO row_sets VALUES (?, ?, ?)"
    database.execute(insert, (digest, keys.shape[1], blob))
    return digest


def _row_set(database: sqlite3.Connection, digest: str) -> Keys:
    query = "SELECT width, keys FROM row_sets WHERE digest = ?"
    width, blob = database.execute(query, (digest,)).fetchone()
    return np.frombuffer(blob, "<u8").reshape(-1, width)


def _uses(database: sqlite3.Connection, table: int) -> list[Use]:
    """Every use of this table's lineage, oldest first."""
    found = database.execute(
        "SELECT entry, kind, signature, predictions, "
        "CASE WHEN used.family = ours.family THEN coalesce(counted, row_set) END "
        "FROM uses JOIN tables AS used ON used.id = table_id "
        "JOIN tables AS ours ON ours.lineage = used.lineage "
        "WHERE ours.id = ? AND counted IS NOT ? ORDER BY entry",
        (table, _NO_ROWS),
    ).fetchall()
    row_sets = {digest: _row_set(database, digest) for digest in {f[-1] for f in found} if digest}
    return [Use._make([*fields, row_sets.get(digest)]) for *fields, digest in found]


def _looks(database: sqlite3.Connection, table: int, keys: Keys) -> Looks:
    """Scoring has no conditions, so there the predictions alone tell one look from another."""
    query = "SELECT entry FROM uses JOIN tables ON tables.id = table_id WHERE scheme = ''"
    scored, looks = {entry for (entry,) in database.execute(query)}, Looks()
    for use in distinct_looks(_uses(database, table)):
        if (items := history_of(keys, [use]).opened).any():
            looks[None if use.entry in scored else use.signature, use.predictions] = items
    return looks


def _opening(database: sqlite3.Connection, entry: int) -> Opening:
    time, table, row_set, models, signature, predictions, counted = database.execute(
        "SELECT time, table_id, row_set, models, signature, predictions, counted "
        "FROM uses WHERE entry = ?",
        (entry,),
    ).fetchone()
    uses = _uses(database, table)
    alike = (
        use.entry for use in uses if (use.signature, use.predictions) == (signature, predictions)
    )
    first = next(alike, entry)
    return Opening(
        entry=entry,
        time=time,
        models=json.loads(models),
        signature=signature,
        predictions=predictions,
        replay=(first < entry or counted == _NO_ROWS) and predictions is not None,
        looks=history_of(_row_set(database, row_set), uses, as_of=first).looks(),
    )


def _now() -> str:
    return datetime.now(UTC).isoformat()
