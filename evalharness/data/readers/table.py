"""What reading gives: cells from a format, then a typed table."""

from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from evalharness.core import Finding, ReadOptions
from evalharness.core.finding import Severity

SAMPLE_WEIGHT = "sample_weight"
"""A column of this name holds the rows' weights, unless the user says otherwise."""


@dataclass(frozen=True)
class Convention:
    """How one column's numbers or dates were written. Saved models refer to it."""

    mark: str = "."
    order: str = "dmy"
    has_strays: bool = False
    """Whether some cells did not fit, and were read as missing."""
    points_group: bool = False
    """Whether 1.234 was a thousand and more, where pandas would see a fraction."""


@dataclass
class TypedTable:
    """Typed cells. Each column is float64, category, datetime64[us] or (free text) str."""

    frame: pd.DataFrame
    notes: list[Finding] = field(default_factory=list)
    """What was assumed or ignored."""
    target: str | None = None
    """The format's own default: an ARFF's last attribute, a folder's `label`."""
    image_shape: tuple[int, ...] | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    """The options, with the decimal mark and date order that the cells settled."""
    annotations: tuple[str, ...] = ()
    """Columns to slice or group by, which are neither features nor part of a row's key."""
    conventions: dict[str, Convention] = field(default_factory=dict)


@dataclass
class Cells:
    """A format's columns before typing.

    A column of strings is typed by its contents. A dictionary column is declared nominal.
    """

    columns: dict[str, pa.Array | pa.ChunkedArray]
    notes: list[Finding] = field(default_factory=list)
    target: str | None = None
    image_shape: tuple[int, ...] | None = None
    text: tuple[str, ...] = ()
    """Columns that the format declares to be free text."""
    annotations: tuple[str, ...] = ()
    separator: str | None = None


def assumed(message: str, fix: str | None = None, severity: Severity = "info") -> Finding:
    return Finding(kind="assumption", severity=severity, message=message, fix=fix)


def shown(text: object) -> str:
    """A user's cell or line, short and inert enough for a message."""
    whole = str(text)
    return repr(whole if len(whole) <= 40 else whole[:37] + "...")
