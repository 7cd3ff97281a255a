"""Models fitted elsewhere: their files, the form of table that each takes, and their answers."""

from evalharness.runner.fitted.models import FittedModels

__all__ = ["FittedModels"]
