"""Metrics with intervals. Importing this loads neither pandas, scipy nor scikit-learn."""

from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.confusion import confusion
from evalharness.scoring.curves import curves
from evalharness.scoring.custom import scorer
from evalharness.scoring.labels import per_class
from evalharness.scoring.outcomes import OUTSIDE, UNSCORED, Outcomes, resolved
from evalharness.scoring.registry import SCORERS, default_metrics, find_scorer
from evalharness.scoring.shapes import Rate, Smooth

__all__ = [
    "OUTSIDE",
    "SCORERS",
    "UNSCORED",
    "Outcomes",
    "Rate",
    "Scorer",
    "Smooth",
    "Undefined",
    "confusion",
    "curves",
    "default_metrics",
    "find_scorer",
    "per_class",
    "resolved",
    "scorer",
]
