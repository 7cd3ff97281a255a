"""Every chart, as a Vega-Lite spec in a plain dict. Labels only ever enter as data."""

from evalharness.reports.charts.lines import curve, history
from evalharness.reports.charts.points import persuasion_against_accuracy
from evalharness.reports.charts.ranges import Row, differences, intervals, tuning
from evalharness.reports.charts.structure import confusion, dendrogram
from evalharness.reports.charts.style import PALETTE, Spec, to_svg

__all__ = [
    "PALETTE",
    "Row",
    "Spec",
    "confusion",
    "curve",
    "dendrogram",
    "differences",
    "history",
    "intervals",
    "persuasion_against_accuracy",
    "to_svg",
    "tuning",
]
