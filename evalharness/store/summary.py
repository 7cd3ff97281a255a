"""A run in brief. A copy lies beside its record, so that a list need not read every record."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from evalharness.core import Estimate, Record
from evalharness.core.run import FORMAT_VERSION, Isolation, Run, Status

_COPY = ".summary"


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
    """It is no evidence, and losing it costs only time. A running process may die unrecorded."""
    if run.status == "complete":
        with suppress(OSError):
            content = _stamp(record) + RunSummary.of(run).model_dump_json().encode()
            record.with_name(_COPY).write_bytes(content)


def kept_summary(record: Path) -> RunSummary | None:
    """None unless the record is as it was when the copy was made."""
    with suppress(OSError, ValueError):
        stamp, content = _stamp(record), record.with_name(_COPY).read_bytes()
        if content.startswith(stamp):
            return RunSummary.model_validate_json(content[len(stamp) :])
    return None


def _stamp(record: Path) -> bytes:
    found = record.stat()
    return f"{FORMAT_VERSION} {found.st_size} {found.st_mtime_ns}\n".encode()
