"""Columns of a table, by the names that a user gave."""

import pandas as pd

from evalharness.core import InputError
from evalharness.data.readers import find_column
from evalharness.data.readers.table import shown


def column(frame: pd.DataFrame, name: str) -> pd.Series:
    return frame[find_column(name, list(frame))]


def labels(frame: pd.DataFrame, name: str) -> pd.Series:
    return column(frame, name).astype("str").fillna("")


def numbers(frame: pd.DataFrame, name: str, most: float, advice: str) -> pd.Series:
    """A column of numbers from 0 to `most`."""
    cells = column(frame, name)
    values = as_numbers(cells)
    refuse_cells(cells[cells.notna() & ~values.between(0, most)], advice)
    return values


def as_numbers(cells: pd.Series) -> pd.Series:
    if pd.api.types.is_float_dtype(cells):
        return cells
    return pd.to_numeric(cells.astype("str"), errors="coerce").astype(float)


def refuse_cells(wrong: pd.Series, advice: str) -> None:
    if len(wrong):
        first = wrong.iloc[0]
        cell = f"{first:g}" if isinstance(first, float) else shown(first)
        raise InputError(f"{wrong.name} holds {cell} in data row {wrong.index[0] + 1}. {advice}")
