"""The log folder, as a short entry for each run that is read again only when its files change."""

import os
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from evalharness.core import Estimate, InputError
from evalharness.core.digests import digest_of
from evalharness.core.policy import VERDICT_FILE
from evalharness.core.run import Run
from evalharness.decide import Verdict, stored_verdict
from evalharness.layout.runs import marks
from evalharness.layout.table import Tag
from evalharness.store import RunSummary, read_run
from evalharness.store.folder import RECORD, is_unaltered
from evalharness.store.logs import run_folders
from evalharness.store.migrations import redefined

Stamp = tuple[tuple[int, ...] | None, ...]
_KEPT = ("value", "low", "high", "n", "reason", "approximate")


def stamp_of(*paths: Path | str) -> Stamp:
    """Changes whenever one of these files is written, replaced, made or removed."""

    def one(path: Path | str) -> tuple[int, ...] | None:
        with suppress(OSError, ValueError):
            found = os.stat(path)  # noqa: PTH116 (a Path for each of 2,000 files is slow)
            return found.st_mtime_ns, found.st_ctime_ns, found.st_size, found.st_ino
        return None

    return tuple(map(one, paths))


@dataclass(frozen=True, slots=True)
class Scores:
    """One model's figures on one split. Plain tuples keep a thousand runs small."""

    model: str
    split: str
    board: str
    """Equal for scores on the very same rows, and only for those."""
    n: int
    marks: list[Tag]
    figures: dict[str, tuple]
    stopped_early: bool = False

    def estimate(self, metric: str) -> Estimate:
        return Estimate.model_construct(**dict(zip(_KEPT, self.figures[metric], strict=True)))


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
    positive: str | None = None
    seal: str = ""
    test_rows: tuple[str, str] | None = None
    """The ledger and the digest of the test rows."""
    verdict: str | None = None
    verdict_looks: int | None = None
    verdict_follows: bool | None = None
    """Whether judging the run again gave the stored verdict. None until that has been tried."""
    directions: dict[str, bool | None] = field(default_factory=dict)
    scores: list[Scores] = field(default_factory=list)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def status(self) -> str:
        return "damaged" if self.fault or not self.summary else self.summary.status


class Library:
    def __init__(self, logs: Path) -> None:
        self.logs = logs
        self._entries: dict[str, ListedRun] = {}
        self._reading = threading.Lock()

    def entries(self) -> list[ListedRun]:
        """Newest first."""
        with self._reading:
            self._entries = {one.name: self._current(one) for one in run_folders(self.logs)}
            return list(self._entries.values())

    def find(self, id: str) -> ListedRun | None:
        """Only a name that the folder lists is a run, so no request can name another path."""
        if id not in self._entries:
            self.entries()
        with self._reading:
            known = self._entries.get(id)
            if known is None or not known.folder.is_dir():
                return None
            self._entries[id] = self._current(known.folder)
            return self._entries[id]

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


def latest_looks(entries: list[ListedRun]) -> dict[tuple[str, str] | None, int]:
    """For each set of test rows, the highest count that any run here has recorded."""
    counts: dict[tuple[str, str] | None, int] = {}
    for entry in entries:
        if entry.test_rows and entry.summary:
            counts[entry.test_rows] = max(counts.get(entry.test_rows, 0), entry.summary.test_looks)
    return counts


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
    entry.rows, entry.positive = run.data.rows, run.problem.positive
    entry.seal = _seal(run) if account.has_items else ""
    rows = run.split.test_digest if run.split else run.data.fingerprint
    entry.test_rows = (run.ledger.id, rows) if run.ledger else None
    try:
        if verdict := stored_verdict(run):
            entry.verdict = "stale" if entry.fault or outdated(run, verdict) else verdict.verdict
            entry.verdict_looks = verdict.test_looks
    except InputError:
        entry.verdict = "stale"
    # More persuasion is not better, so a study has no place on a leaderboard.
    if entry.status == "complete" and account.has_items:
        names = _board_names(run)
        entry.directions = {
            names.get(name, name): one.higher_is_better for name, one in run.metrics.items()
        }
        entry.scores = _scores(run)
    return entry


def _seal(run: Run) -> str:
    if run.ledger is None or (run.split is None and run.test_looks < 2):
        return "unverified"
    if not run.openings:
        return "sealed" if run.splits.get("test") else "no test set"
    return "1 look" if run.test_looks == 1 else f"{run.test_looks} looks"


def _board_names(run: Run) -> dict[str, str]:
    """An earlier definition goes by a name of its own, so that it is not ranked beside today's."""
    return {name: f"{name} (earlier definition)" for name in redefined(run)}


def _scores(run: Run) -> list[Scores]:
    rule = run.settings.split
    problem = run.problem.model_dump(exclude={"scores", "headline"})
    same: list = [run.data.fingerprint, problem, run.settings.score, rule.limit]
    if run.problem.epochs > 1:  # then one name may stand for different reducers
        same.append([score.summary for score in run.problem.scores.values()][:1])
    same.append(run.split and run.split.test_digest)
    # The test rows have a digest; the others follow from them, the rule and the counts.
    others = [rule.model_dump(exclude={"cv"}), run.splits, run.split and run.split.folds]
    boards = {
        split: digest_of([split, same, split != "test" and others])[:10]
        for split in run.scored_splits
    }
    names = _board_names(run)
    return [
        Scores(
            model.name,
            split,
            f"{boards[split]}-{detail.n}" + "-early" * (split == "test" and run.stopped_early),
            detail.n,
            marks(run, model, split),
            {
                names.get(name, name): tuple(getattr(one, key) for key in _KEPT)
                for name, one in figures.items()
            },
            split == "test" and run.stopped_early,
        )
        for model in run.models
        for split, figures in model.metrics.items()
        if split in boards and (detail := model.details.get(split))
    ]
