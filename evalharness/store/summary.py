"""A run in brief. A copy lies in the cache, so that a list need not read every record."""

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from evalharness.core import Estimate, Record
from evalharness.core.run import FORMAT_VERSION, Isolation, Run, Status


class RunSummary(Record):
    id: str
    created: datetime
    status: Status
    progress: tuple[int, int] | None
    data: str
    fingerprint: str
    models: list[str]
    selected: str | None
    metric: str
    split: str | None
    score: Estimate | None
    """Of the selected model, or else the best, on the last split that it was scored on."""
    isolation: Isolation
    test_looks: int
    stopped_early: bool

    @property
    def scored_on(self) -> str:
        return (self.split or "") + " (stopped early)" * (
            self.split == "test" and self.stopped_early
        )

    @classmethod
    def of(cls, run: Run) -> "RunSummary":
        leader = run.model(run.selected) if run.selected else next(iter(run.ranked()), None)
        metrics = leader.metrics if leader else {}
        split = next((split for split in reversed(run.scored_splits) if split in metrics), None)
        return cls(
            **{name: getattr(run, name) for name in _COPIED},
            data=run.data.name,
            fingerprint=run.data.fingerprint,
            models=[model.name for model in run.models],
            split=split,
            score=metrics[split].get(run.metric) if split else None,
        )


_COPIED = (
    *("id", "created", "status", "progress", "selected", "metric"),
    *("isolation", "test_looks", "stopped_early"),
)


def keep_summary(run: Run, record: Path) -> None:
    with suppress(OSError):
        _keep(RunSummary.of(run), record, _stamp(record))


def summary_of(record: Path, read: Callable[[Path], Run], keep: bool) -> RunSummary:
    """The copy, if the record is as it was when that was made. If not, `keep` makes one."""
    stamp = None
    with suppress(OSError, ValueError):
        stamp = _stamp(record)  # before the reading, since the record may be replaced meanwhile
        if (content := _copy_of(record).read_bytes()).startswith(stamp):
            return RunSummary.model_validate_json(content[len(stamp) :])
    summary = RunSummary.of(read(record.parent))
    if stamp and keep:
        _keep(summary, record, stamp)
    return summary


def _keep(summary: RunSummary, record: Path, stamp: bytes) -> None:
    """It is no evidence, and losing it costs only time. A running process may die unrecorded."""
    if summary.status != "running":
        with suppress(OSError):
            _copy_of(record).parent.mkdir(parents=True, exist_ok=True)
            _copy_of(record).write_bytes(stamp + summary.model_dump_json().encode())


def _copy_of(record: Path) -> Path:
    return record.parent.parent / f".cache/summaries/{record.parent.name}"


def _stamp(record: Path) -> bytes:
    found = record.stat()
    return f"{FORMAT_VERSION} {found.st_size} {found.st_mtime_ns}\n".encode()
