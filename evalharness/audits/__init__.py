"""Looks for what would make a result wrong, without breaking the seal."""

from evalharness.core import Finding
from evalharness.core.settings import Settings
from evalharness.data import Split
from evalharness.data.split_notes import split_findings


def audit_split(split: Split, settings: Settings) -> list[Finding]:
    return [*split.dataset.notes, *split_findings(split)]


__all__ = ["audit_split"]
