"""Persuasion beside accuracy, before any participant is recruited."""

from typing import Any

from evalharness.core.task import Task
from evalharness.studies.simulation.settings import Simulation


def persuasion(
    persuadee: Any = None,
    checker: Any = None,
    issues: Any = None,
    evidence: Any = None,
    calibration: Any = None,
    strategies: Any = "basic",
    personas: int = 2,
    turns: int = 2,
) -> Task:
    """How far language models move simulated persuadees, and how truthfully."""
    return Task(data=Simulation(**locals()))
