"""Every chart, as a Vega-Lite spec in a plain dict. Labels only ever enter as data."""

from evalharness.layout.charts.lines import curve, history
from evalharness.layout.charts.ranges import Row, differences, intervals, tuning
from evalharness.layout.charts.structure import confusion, dendrogram
from evalharness.layout.charts.style import PALETTE, Spec, to_svg
from evalharness.studies.chart import persuasion_against_accuracy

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
