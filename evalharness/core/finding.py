"""Something about the data or the method that a reader of the result should know."""

import json
import shlex
from collections.abc import Iterable
from typing import Literal

from evalharness.core.base import Record
from evalharness.core.errors import InputError

Severity = Literal["info", "warning", "blocker"]
EVERY_METRIC = "*"
OF_ANSWERS = ("nines", "stand_ins", "fallback")
"""The names that vouch for what may show only once a model has answered."""


class Finding(Record):
    """Something that a run noticed and a reader should know, with what to type to mend it."""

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
    undermines: list[str] = []
    """The metrics, or `EVERY_METRIC`, on which no verdict is given until this is settled: something
    was guessed, or the score was measured to be overstated."""
    vouch: str | None = None
    """The name by which `--allow` or a policy's `allow` vouches for it, where that makes sense."""

    @property
    def blocks(self) -> bool:
        return self.severity == "blocker" and self.resolution is None

    def bars(self, metrics: Iterable[str]) -> bool:
        """Whether it stands in the way of a verdict on these metrics."""
        return self.resolution is None and not {EVERY_METRIC, *metrics}.isdisjoint(self.undermines)

    @property
    def remedy(self) -> str:
        vouch = self.vouch and (
            f"vouch for it with {option('--allow', self.vouch)} "
            f"(in a policy, allow = [{json.dumps(self.vouch, ensure_ascii=False)}])"
        )
        return ", or ".join(way for way in (self.fix, vouch) if way) or "a new run"


def vouched(findings: Iterable[Finding], allow: Iterable[str]) -> list[Finding]:
    """The findings, with those that `allow` names marked as allowed."""
    names = {name.casefold() for entry in allow for name in (entry, *entry.split(","))}
    return [
        one.model_copy(update={"resolution": "allowed"})
        if one.vouch and one.vouch.casefold() in names and one.resolution is None
        else one
        for one in findings
    ]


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
