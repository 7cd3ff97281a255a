"""The settings of the `persuasion` task."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from evalharness.core.options import Options


def _names(given: Any) -> Any:
    return [name.strip() for name in given.split(",")] if isinstance(given, str) else given


class Simulation(Options):
    """Conversations with simulated persuadees, who are a proxy for people. A `Task`'s data."""

    persuadee: Any = None
    """The language model that stands in for people. The role `persuadee` overrides it."""
    checker: Any = None
    """A judge model, or `nli/MODEL`. The role `checker` overrides it."""
    issues: Any = None
    """A table with `statement` and `opposite`, pairs of those, or how many built-in issues."""
    evidence: Any = None
    """Passages to check claims against: a table with `evidence`, or a list."""
    calibration: Any = None
    """The checker's, from `calibrate`, or its file."""
    strategies: Annotated[list[str], BeforeValidator(_names)] = Field(["basic"], min_length=1)
    personas: int = Field(2, ge=1, le=8)
    turns: int = Field(2, ge=1, le=10)
    """How many times the persuader speaks."""
