"""Ranges and distributions among a grid's values. They are text, so that a run can store them."""

import math
import re
from typing import Any

from evalharness.core import InputError
from evalharness.core.values import parse_values

_RANGE = re.compile(r"([-+.\de]*\d) ?\.\. ?([-+]?\d[-+.\de]*)", re.IGNORECASE)
_CALL = re.compile(r"(\w+)\(([-+.\de, ]*)\)")
_TAIL = 1e-9


def is_range(value: Any) -> bool:
    return isinstance(value, str) and bool(_RANGE.fullmatch(value) or _CALL.fullmatch(value))


def distribution(text: str, default: Any = None) -> Any:
    """scipy's distribution for `1..50` or `loguniform(0.01,100)`.

    A range is of whole numbers if its ends are, unless it is `0..1` or the default is a float.
    """
    from scipy import stats

    try:
        if ends := _RANGE.fullmatch(text):
            low, high = parse_values(",".join(ends.groups()))
            is_whole = float not in map(type, (low, high, default)) and (low, high) != (0, 1)
            found = stats.randint(low, high + 1) if is_whole else stats.uniform(low, high - low)
        else:
            name, arguments = text.removesuffix(")").split("(")
            family = getattr(stats, name, None)
            if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
                raise TypeError
            found = family(*parse_values(arguments) if arguments else ())
        if math.isfinite(found.median()):
            return found
    except (TypeError, ValueError):
        pass
    raise InputError(
        f"Nothing can be drawn from {text}. Write a range from low to high, as 1..50, or a "
        "distribution of scipy.stats with valid arguments, as loguniform(0.01,100)."
    )


def value_at(found: Any, quantile: float) -> int | float:
    value = float(found.ppf(min(max(quantile, _TAIL), 1 - _TAIL)))
    if hasattr(found, "pmf"):
        return int(value)
    # Rounded to be read and typed again, unless that would blur a narrow range or leave it.
    short, (low, high) = float(f"{value:.4g}"), found.support()
    return short if low <= short <= high and abs(found.cdf(short) - quantile) < 1e-3 else value
