"""What a learner's factory may know about a table: its size and types, never its values."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from evalharness.core import Problem
from evalharness.core.problem import kinds

if TYPE_CHECKING:
    import pandas as pd

MOST_LEVELS = 32
"""A category with more levels than this is not given a column for each."""
MOST_TERMS = 20_000
DENSE_TERMS = 300
"""The terms of a text column that are kept for a learner that needs a dense matrix."""
_DATE_PARTS = 4
_TERMS_PER_TEXT = 40


def column_type(column: "pd.Series") -> Literal["number", "category", "date", "text"]:
    if column.dtype.name == "category":
        return "category"
    if column.dtype.kind == "M":
        return "date"
    return "number" if column.dtype.kind in "biuf" else "text"


@dataclass(frozen=True)
class Shape:
    kind: str
    rows: int
    """Training rows in one fit."""
    width: int
    """Columns after encoding. A text column counts as the terms of a typical row."""
    classes: int = 0
    text: bool = False
    categorical: bool = False
    time: str | None = None
    """The feature by which the split puts the training rows first."""
    labels: int = 0
    """In a multi-label problem. A factory sees one label: a classification with two classes."""

    @classmethod
    def of(cls, features: "pd.DataFrame", problem: Problem, rows: int | None = None) -> "Shape":
        width, types = 0, set()
        for _, column in features.items():
            types.add(found := column_type(column))
            if found == "category":
                levels = column.nunique()
                width += levels if levels <= MOST_LEVELS else max(len(problem.classes), 1)
            else:
                width += {"number": 1, "date": _DATE_PARTS, "text": _TERMS_PER_TEXT}[found]
        shape = cls(
            kind=problem.kind,
            rows=len(features) if rows is None else rows,
            width=max(int(width), 1),
            classes=len(problem.classes),
            text="text" in types,
            categorical="category" in types,
        )
        return problem.type.shape(shape)

    @property
    def regression(self) -> bool:
        return kinds()[self.kind].is_quantity

    @property
    def outputs(self) -> int:
        """Scores that a model fits side by side: one, or one a class beyond two."""
        return self.classes if self.classes > 2 else 1

    @property
    def dense_width(self) -> int:
        return self.width + DENSE_TERMS * self.text
