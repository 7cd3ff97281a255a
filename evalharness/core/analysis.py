"""Evidence beside the scores, in shapes that any page can draw without knowing its source."""

from evalharness.core.base import Record
from evalharness.core.estimate import Estimate

SENSITIVITY, LEADS = "sensitivity", "sensitivity:leads"
"""The analyses that hold a figure for each way of asking a language model."""


class Curve(Record):
    title: str
    x_label: str
    y_label: str
    x: list[float]
    lines: dict[str, list[float | None]]
    mark: float | None = None
    """An x to point out, such as the best epoch."""


class Dendrogram(Record):
    labels: list[str]
    linkage: list[list[float]]
    """Merges in the layout of `scipy.cluster.hierarchy.linkage`."""
    distance: str


class Analysis(Record):
    """One finding about one model: a learning curve, a bound, the fitted rules."""

    name: str
    title: str
    summary: str = ""
    figures: dict[str, Estimate] = {}
    curves: list[Curve] = []
    text: str | None = None
    """Preformatted text, such as a tree's rules."""
    dendrogram: Dendrogram | None = None
