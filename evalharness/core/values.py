"""Values as they are typed on a command line."""

import ast
from typing import Any

_WORDS = {"true": True, "false": False, "none": None, "null": None}


def parse_values(text: str) -> list[Any]:
    """`1,0.5,rbf,none,(20,10)` as Python values; whatever is not a literal is text."""
    values, depth, start = [], 0, 0
    for end, character in enumerate(text + ","):
        depth += (character in "([{") - (character in ")]}")
        if (character == "," and depth <= 0) or end == len(text):
            values.append(_parse(text[start:end].strip()))
            start = end + 1
    return values


def written(value: Any) -> Any:
    """One of scipy's frozen distributions as it would be typed. Any other value is itself."""
    if not (hasattr(value, "ppf") and hasattr(value, "dist")):
        return value
    names = (value.dist.shapes or "").replace(",", " ").split()
    defaults = {"loc": 0} if hasattr(value, "pmf") else {"loc": 0, "scale": 1}
    given = defaults | dict(zip([*names, *defaults], value.args, strict=False)) | value.kwds
    return f"{value.dist.name}({','.join(str(given[name]) for name in [*names, *defaults])})"


def _parse(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return _WORDS.get(text.casefold(), text)
