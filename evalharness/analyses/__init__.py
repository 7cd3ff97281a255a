"""Evidence on whether a model generalises, from its training and validation rows."""

from evalharness.analyses import bounds, curves, permutation, resampling, robustness  # noqa: F401
from evalharness.analyses.analysing import Analyses, analyse
from evalharness.analyses.subject import ANALYSES

__all__ = ["ANALYSES", "Analyses", "analyse"]
