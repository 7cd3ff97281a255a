"""Persuasion studies: real participants from a table, or simulated ones through Inspect."""

from evalharness.runner.studies.participants import study
from evalharness.runner.studies.record import read_rows, recompute, refit

__all__ = ["read_rows", "recompute", "refit", "study"]
