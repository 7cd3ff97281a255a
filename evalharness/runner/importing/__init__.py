"""Runs made from predictions that were produced elsewhere."""

from evalharness.core.commands import ScoreOptions
from evalharness.runner.importing.flow import score
from evalharness.runner.importing.sources import Imported, source

# isort: split
from evalharness.runner.importing import coco, harnesses, inspect_logs  # noqa: F401 (they register)

__all__ = ["Imported", "ScoreOptions", "score", "source"]
