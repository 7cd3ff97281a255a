"""Persuasion studies: real participants from a table, or simulated ones through Inspect."""

from evalharness.runner.studies.calibrating import calibrate
from evalharness.runner.studies.participants import study
from evalharness.runner.studies.planning import sample_size
from evalharness.runner.studies.record import read_rows, recompute, refit
from evalharness.runner.studies.transcripts import transcripts

__all__ = ["calibrate", "read_rows", "recompute", "refit", "sample_size", "study", "transcripts"]
