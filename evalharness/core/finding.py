"""Something about the data or the method that a reader of the result should know."""

from typing import Literal

from evalharness.core.base import Record

Severity = Literal["info", "warning", "blocker"]


class Finding(Record):
    kind: str
    severity: Severity
    message: str
    columns: list[str] = []
    rows: list[int] = []
    """The first few rows concerned, counting the file's data rows from 0."""
    evidence: dict[str, float] = {}
    fix: str | None = None
    """The option to type."""
    resolution: Literal["dropped", "allowed"] | None = None

    @property
    def blocks(self) -> bool:
        return self.severity == "blocker" and self.resolution is None
