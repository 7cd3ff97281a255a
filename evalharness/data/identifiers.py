"""Finds the columns that name a row rather than describe it."""

import re

import numpy as np
import pandas as pd

_ID_WORD = re.compile(r"(?:^|[\W_])(?i:id|uuid|guid)$|[a-z](?:Id|ID)$|^(?i:id)[\W_]")
_ROW_NUMBER = re.compile(
    r"unnamed.*|\W*|\.{3}\d+|index|idx|rows?|row\W?_?(?:no|num|number|names?)|no\.?|nr", re.I
)
# Under this many rows, distinct words are no sign of an identifier.
_ENOUGH_ROWS = 20


def is_identifier(name: str, column: pd.Series) -> bool:
    """Judged on the set of values, so that the order of rows cannot change the answer."""
    values = column.dropna()
    if values.empty or column.dtype.kind == "M":
        return False
    if column.dtype.kind == "f" and (values.to_numpy() % 1).any():
        return False
    named = bool(_ID_WORD.search(name) or _ROW_NUMBER.fullmatch(name))
    if column.dtype.kind == "f" and not named:
        low, high = values.min(), values.max()
        counts_up = low in (0, 1) and high - low + 1 == len(column) >= _ENOUGH_ROWS
        return bool(counts_up and values.nunique() == len(column))
    distinct = values.nunique()
    if named:
        return distinct >= 0.9 * len(values)
    is_category = isinstance(column.dtype, pd.CategoricalDtype)
    return bool(is_category and distinct == len(column) >= _ENOUGH_ROWS)


def find_identifiers(frame: pd.DataFrame, supplied_test: np.ndarray) -> list[str]:
    """A test file may number its rows from the start again, so the training rows also count."""
    parts = [frame, frame[~supplied_test]] if supplied_test.any() else [frame]
    found = [name for name in frame if any(is_identifier(name, part[name]) for part in parts)]
    return found if len(found) < frame.shape[1] else found[:-1]
