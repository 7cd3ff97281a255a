"""The evidence on which a race dropped a candidate."""

from typing import ClassVar

from pydantic import Field

from evalharness.core.base import Record
from evalharness.core.estimate import Estimate


class Drop(Record):
    ALPHA: ClassVar[float] = 0.1

    rows: int
    """The training rows of each fit."""
    members: int | None = Field(None, exclude_if=lambda given: given is None)
    """Those grown in each fit, if it is an ensemble that was cut short."""
    folds: int
    """How many folds' validation rows it was scored on."""
    score: float
    rival: str
    """The learner that led, which may be its own."""
    rival_candidate: int
    behind: Estimate
    """The rival's lead on the same rows, with its 90% interval."""
    catching_up: float = 0.0
    """How much of that lead more rows or members might close. The interval lies above it."""
