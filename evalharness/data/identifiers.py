"""Finds the columns that name a row rather than describe it."""

import re

import numpy as np
import pandas as pd

ALIAS = "ledgeralias"
"""An unkeyed column of second names, by which the ledger knows rows whose own keys changed."""
_ID_WORD = re.compile(r"(?:^|[\W_])(?i:id|uuid|guid)$|[a-z](?:Id|ID)$|^(?i:id)[\W_]")
_ROW_NUMBER = re.compile(
    r"unnamed.*|\W*|\.{3}\d+|index|idx|rows?|row\W?_?(?:no|num|number|names?)|no\.?|nr", re.I
)
# Under this many rows, distinct words are no sign of an identifier.
_ENOUGH_ROWS = 20


def counts_up(column: pd.Series) -> bool:
    """Whether it holds each whole number once, from 0 or from 1, in any order."""
    low = column.min()
    if low not in (0, 1) or column.max() - low + 1 != len(column):
        return False
    return np.array_equal(np.sort(column), low + np.arange(len(column)))


def is_identifier(name: str, column: pd.Series) -> bool:
    """Judged on the set of values, so that the order of rows cannot change the answer."""
    values = column.dropna()
    if values.empty or column.dtype.kind == "M":
        return False
    if column.dtype.kind == "f" and (values - np.floor(values)).to_numpy().any():
        return False
    named = bool(_ID_WORD.search(name) or _ROW_NUMBER.fullmatch(name))
    if column.dtype.kind == "f" and not named:
        return len(column) >= _ENOUGH_ROWS and counts_up(column)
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
