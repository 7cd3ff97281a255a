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


def _parse(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return _WORDS.get(text.casefold(), text)
