"""The log folder, as a short entry for each run that is read again only when its files change."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evalharness.core import InputError
from evalharness.core.policy import VERDICT_FILE
from evalharness.core.run import Run
from evalharness.core.seal import LedgerRef
from evalharness.decide import Verdict, stored_verdict
from evalharness.layout.table import Tag
from evalharness.store import RunSummary, read_run
from evalharness.store.folder import RECORD, is_unaltered
from evalharness.store.logs import ledger_path, run_folders
from evalharness.store.reviewed import ON_A_JUDGES_WORD, label_files
from evalharness.viewer.scores import Scores, cautions_of, directions_of, scores_of, setup_of

Stamp = tuple[tuple[int, ...] | None, ...]
_FIRST_RUNS, _FIRST_SECONDS = 50, 0.15


def stamp_of(*paths: Path | str) -> Stamp:
    """Changes whenever one of these files is written, replaced, made or removed."""

    def one(path: Path | str) -> tuple[int, ...] | None:
        with suppress(OSError, ValueError):
            found = os.stat(path)  # noqa: PTH116 (a Path for each of 2,000 files is slow)
            return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino
        return None

    return tuple(map(one, paths))


@dataclass(eq=False)
class ListedRun:
    folder: Path
    stamp: Stamp
    summary: RunSummary | None = None
    """None if the record cannot be read."""
    fault: str | None = None
    """Why nothing in the record can be relied on."""
    noun: str = ""
    kind: str = ""
    rows: int = 0
    target: str | None = None
    seal: str = ""
    """`counted`, `unverified` or `no test set`. Empty if it has no items."""
    verdict: str | None = None
    """As stored, or `stale` if the record alone shows that it is."""
    labels_stamp: Stamp | None = None
    """Of every run's human labels, if its verdict rests on a judge's word."""
    files: dict[str, str] = field(default_factory=dict)
    ledger: LedgerRef | None = None
    bare_entry: int | None = None
    """The ledger's entry for imported items that have no targets. 0 if there is none."""
    setup: dict[str, str] = field(default_factory=dict)
    """The options that decide which rows are scored and how, each as it would be told."""
    cautions: list[Tag] = field(default_factory=list)
    """What must go with its scores, such as a finding by which they may be overstated."""
    directions: dict[str, bool | None] = field(default_factory=dict)
    scores: list[Scores] = field(default_factory=list)
    known: dict[str, tuple[Any, Any]] = field(default_factory=dict)
    """What `standing` has worked out, each with the stamp that it is good for."""

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def status(self) -> str:
        return "damaged" if self.fault or not self.summary else self.summary.status

    @property
    def files_stamp(self) -> Stamp:
        own = stamp_of(*(f"{self.folder}/{name}" for name in self.files))
        return own + (self.labels_stamp or ())

    @property
    def ledger_stamp(self) -> Stamp:
        if self.ledger is None:
            return ()
        return stamp_of(ledger_path(None, self.folder.parent), self.ledger.path)


class Library:
    """It reads the newest runs at once, and the rest in the background when `pause` has returned.
    No page of one run waits for those."""

    def __init__(self, logs: Path, pause: Callable[[], object] = lambda: None) -> None:
        self.logs = logs
        self._entries: dict[str, ListedRun] = {}
        self._first = run_folders(logs)
        until = time.monotonic() + _FIRST_SECONDS
        for folder in self._first[:_FIRST_RUNS]:
            if time.monotonic() < until:
                self._read([folder])
        self._reader = threading.Thread(target=self._read_rest, args=[pause], daemon=True)
        self._reader.start()

    def _read_rest(self, pause: Callable[[], object]) -> None:
        pause()
        self._read(self._first)

    def entries(self) -> list[ListedRun]:
        """Newest first."""
        self._reader.join()
        return self._read(run_folders(self.logs))

    def entries_so_far(self, patience: float | None) -> tuple[list[ListedRun], int]:
        """And how many are still to be read."""
        self._reader.join(patience)
        if not self._reader.is_alive():
            return self.entries(), 0
        read = [self._entries[one.name] for one in self._first if one.name in self._entries]
        return read, len(self._first) - len(read)

    def find(self, id: str) -> ListedRun | None:
        """Only a name that the folder lists is a run, so no request can name another path."""
        known = self._entries.get(id)
        folders = [known.folder] if known else run_folders(self.logs)
        return next(iter(self._read([x for x in folders if x.name == id and x.is_dir()])), None)

    def _read(self, folders: list[Path]) -> list[ListedRun]:
        for folder in folders:
            self._entries[folder.name] = self._current(folder)
        found = [self._entries[folder.name] for folder in folders]
        if judged := [entry for entry in found if entry.labels_stamp is not None]:
            stamp = stamp_of(*label_files(self.logs))
            for entry in judged:
                entry.labels_stamp = stamp
        return found

    def _current(self, folder: Path) -> ListedRun:
        stamp = stamp_of(f"{folder}/{RECORD}", f"{folder}/{VERDICT_FILE}")
        known = self._entries.get(folder.name)
        # A killed process leaves its record as it was.
        if known and known.stamp == stamp and known.status != "running":
            return known
        try:
            return _entry(read_run(folder), stamp)
        except InputError as error:
            return ListedRun(folder, stamp, fault=str(error))


def outdated(run: Run, verdict: Verdict) -> str | None:
    """Why a stored verdict is not about the run as it now stands, as far as the record tells."""
    if verdict.run != run.id:
        return f"It was given on another run, {verdict.run}."
    if any(opening.time > verdict.time for opening in run.openings):
        return "The test set has been opened since it was given."
    return None


def _entry(run: Run, stamp: Stamp) -> ListedRun:
    entry = ListedRun(run.path, stamp, RunSummary.of(run))
    if not is_unaltered(run.path):
        entry.fault = f"{RECORD} does not match its digest: it was changed after it was written."
    account = run.account
    entry.kind, entry.noun = account.label, account.noun
    entry.rows = run.data.rows
    entry.target = None if run.problem.type.is_marked else run.data.target
    entry.seal = _seal(run) if account.has_items else ""
    entry.files, entry.ledger = run.files, run.ledger
    try:
        if verdict := stored_verdict(run):
            entry.verdict = "stale" if entry.fault or outdated(run, verdict) else verdict.verdict
            if any(one.code in ON_A_JUDGES_WORD for one in verdict.grounds):
                entry.labels_stamp = ()
    except InputError:
        entry.verdict = "stale"
    # More persuasion is not better, so a study has no place on a leaderboard.
    if entry.status == "complete" and account.has_items:
        entry.scores, entry.directions = scores_of(run), directions_of(run)
        entry.setup, entry.cautions = setup_of(run), cautions_of(run)
        if run.split is None and run.problem.type.is_marked:
            entry.bare_entry = run.openings[0].entry if run.openings else 0
    return entry


def _seal(run: Run) -> str:
    if run.ledger is None or run.split is None:
        return "unverified"
    return "counted" if run.splits.get("test") else "no test set"
