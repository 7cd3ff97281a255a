"""Numbers such as -999 that stand for no value. Read as quantities, they can turn a verdict."""

import numpy as np
import pandas as pd

from evalharness.core import Finding, listed
from evalharness.core.errors import counted
from evalharness.core.finding import EVERY_METRIC

_ENDS = ("99", "99.9", "99.99", "99.25", "998", "997")
_CODES = [float(sign + "9" * more + end) for sign in "-+" for more in range(9) for end in _ENDS]


def are_codes(values: pd.Series) -> np.ndarray:
    """Runs of nines that are further from the other values than those are wide, or alone below
    zero, as among prices."""
    is_code = values.round(2).isin(_CODES).to_numpy()
    if not is_code.any() or (rest := values[~is_code].dropna()).empty:
        return np.zeros(len(values), bool)
    low, high = rest.min(), rest.max()
    width = max(high - low, abs(high) / 10)
    floor = low - width if low < 0 else max(low - width, 0)
    return is_code & ~values.between(floor, high + width).to_numpy()


def codes_found(coded: pd.Series, what: str, columns: list[str], where: str = "") -> Finding:
    """`coded` is indexed by row."""
    codes = listed(f"{code:.12g}" for code in np.unique(coded.round(2)))
    found = codes_suspected(f"{what} is {codes} in {counted(len(coded), 'row')}{where}", columns)
    found.rows, found.evidence = sorted(coded.index.tolist())[:10], {"rows": len(coded)}
    return found


def codes_suspected(lead: str, columns: list[str]) -> Finding:
    return Finding(
        kind="assumption",
        severity="warning",
        columns=columns,
        message=f"{lead}, apart from the other values, and was read as a quantity.",
        fix="empty those cells, if that means no value",
        undermines=[EVERY_METRIC],
        vouch="nines",
    )
