"""A column of a predictions table as text or as numbers, whichever way it arrived."""

import numpy as np
import pandas as pd
import pyarrow as pa

from evalharness.core import InputError, listed
from evalharness.data.labels import has_twins
from evalharness.data.readers.columnar import arrow_column
from evalharness.data.readers.limits import MAX_CLASSES
from evalharness.data.readers.numbers import PLAIN

_ASCII_NUMBER = PLAIN.replace(r"\d", "[0-9]")  # pandas also takes ０ for a digit; Arrow does not
_UNSPOILT_BY_A_FLOAT = r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?(?:[eE][+-]?\d+)?"


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype == "str":
        return column
    texts = pd.array(arrow_column(column).cast(pa.large_string()), dtype="str")
    return pd.Series(texts, column.index, name=column.name).where(column.notna())


def numbers_in(column: pd.Series) -> np.ndarray:
    """NaN for each cell that is empty or is no number."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(float, na_value=np.nan)
    text = as_text(column)
    plain = pa.array(text.where(text.str.fullmatch(_ASCII_NUMBER)))
    return np.asarray(plain.cast(pa.float64()))


def as_numbers(column: pd.Series) -> np.ndarray:
    values = numbers_in(column)
    if (bad := ~np.isfinite(values) & column.notna().to_numpy()).any():
        raise InputError(
            f"The column {column.name!r} must hold finite numbers, but holds "
            f"{examples(column[bad])}. Correct those cells, or empty them to leave them unscored."
        )
    return values


def as_slice(column: pd.Series) -> pd.Series:
    """Numbers or categories, as the slices of any other run are."""
    if column.dtype.kind == "f":
        return column
    text = as_text(column)
    if (text.str.fullmatch(_UNSPOILT_BY_A_FLOAT) | text.isna()).all():
        distinct = text.dropna().unique()
        if len(distinct) > MAX_CLASSES or not has_twins(distinct):
            return pd.Series(numbers_in(text), column.index)
    return text.astype("category")


def examples(values: pd.Series, most: int = 4) -> str:
    distinct = values.dropna().unique()
    shown = listed(repr(str(value)[:40]) for value in distinct[:most])
    return shown + (f" and {len(distinct) - most:,} more" if len(distinct) > most else "")
