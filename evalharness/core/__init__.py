"""The nouns that every other package shares. Imports nothing heavier than pydantic."""

from evalharness.core.analysis import Analysis, Curve, Dendrogram
from evalharness.core.base import Record, Result
from evalharness.core.errors import InputError, describe, listed, require_known, unknown
from evalharness.core.estimate import ALPHA, Difference, Estimate, figure
from evalharness.core.finding import Finding
from evalharness.core.problem import Problem
from evalharness.core.reading import ReadOptions
from evalharness.core.registry import Registry
from evalharness.core.version import __version__

__all__ = [
    "ALPHA",
    "Analysis",
    "Curve",
    "Dendrogram",
    "Difference",
    "Estimate",
    "Finding",
    "InputError",
    "Problem",
    "ReadOptions",
    "Record",
    "Registry",
    "Result",
    "__version__",
    "describe",
    "figure",
    "listed",
    "require_known",
    "unknown",
]
