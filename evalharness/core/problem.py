"""What is being predicted, which decides the metrics that apply."""

from typing import Literal

from evalharness.core.base import Record

Kind = Literal[
    "classification", "regression", "graded", "score", "clustering", "detection", "study"
]


class Problem(Record):
    kind: Kind
    """`graded` items are right or wrong (a score of 1 or 0); a `score` is any number per item."""
    classes: list[str] = []
    positive: str | None = None
    """The class that precision, sensitivity, specificity, F1 and the binary AUCs speak of."""
    higher_is_better: bool | None = None
    """The declared direction of a `score`."""
    bounds: tuple[float, float] | None = None
    """The declared range of a `score`."""
