"""Finds a few columns of which a numeric target is a weighted sum."""

import numpy as np
import pandas as pd

from evalharness.audits.open_rows import FEWEST_ROWS

EXACT = 0.9999
FEW = 5
_MOST_ROWS, _MOST_COLUMNS, _SHORTLIST = 5000, 500, 12


def find_formula(table: pd.DataFrame, y: np.ndarray) -> tuple[list[str], float] | None:
    """The columns and their R², if at most `FEW` of them reach `EXACT`."""
    table, y = _complete(table[:_MOST_ROWS], y[:_MOST_ROWS])
    table = table.loc[:, table.max() > table.min()]
    if table.empty or np.ptp(y) == 0:
        return None
    X = ((table - table.mean()) / table.std(ddof=0)).to_numpy()
    y = (y - y.mean()) / y.std()

    def fit(columns: list[int]) -> tuple[np.ndarray, float]:
        weights = np.linalg.lstsq(X[:, columns], y)[0]
        return weights, 1 - float(np.mean((y - X[:, columns] @ weights) ** 2))

    # With as many columns as rows, any target would be an exact sum.
    chosen = np.argsort(-np.abs(y @ X))[: min(len(y) // 2, _MOST_COLUMNS)].tolist()
    weights, r2 = fit(chosen)
    if r2 < EXACT:
        return None
    chosen = [chosen[index] for index in np.argsort(-np.abs(weights))[:_SHORTLIST]]
    for column in chosen[::-1]:
        rest = [other for other in chosen if other != column]
        chosen = rest if rest and fit(rest)[1] >= EXACT else chosen
    r2 = fit(chosen)[1]
    return (list(table.columns[sorted(chosen)]), r2) if r2 >= EXACT and len(chosen) <= FEW else None


def _complete(table: pd.DataFrame, y: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Whole rows of the fullest columns: as many columns as leave enough rows."""
    whole, kept = np.ones(len(table), bool), []
    for name in table.count().sort_values(ascending=False, kind="stable").index:
        still = whole & table[name].notna().to_numpy()
        if still.sum() >= FEWEST_ROWS:
            whole = still
            kept.append(name)
    return table.loc[whole, [name for name in table if name in kept]], y[whole]
