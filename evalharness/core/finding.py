"""Something about the data or the method that a reader of the result should know."""

import shlex
from collections.abc import Iterable
from typing import Literal

from evalharness.core.base import Record
from evalharness.core.errors import InputError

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


def gravest_first(findings: Iterable[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda one: ("blocker", "warning", "info").index(one.severity))


class Blocked(InputError):
    """The audit found something that must be settled before any training."""

    def __init__(self, findings: list[Finding]) -> None:
        self.findings = findings
        told = [f"{one.kind}: {one.message} Fix: {one.fix}" for one in findings if one.blocks]
        vouch = "If a column really is known before the target is, vouch for it with --allow."
        super().__init__("\n".join(["The audit stopped this run before training.", *told, vouch]))


def option(flag: str, *values: str) -> str:
    """An option as it would be typed, once for each value, quoted for the shell."""
    return " ".join(f"{flag} {shlex.quote(value)}" for value in values)
