"""Finds where a stored document differs from one that was worked out again."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

# Far above the rounding that differs between machines, and far below any printed digit.
RELATIVE, ABSOLUTE = 1e-6, 1e-9
_WORDS = ("reason", "message", "fix", "selection", "version")
_BY_METHODS = ("method", "findings", "selected_by")
_VALUE, _INTERVAL = ("value", "n"), ("low", "high", "p", "se", "approximate", "tail")


def disagreements(
    stored: Any, fresh: Any, place: str = "", dated: list[str] | None = None
) -> Iterator[str]:
    """A phrase for each place where two JSON documents differ by more than rounding or wording.

    Give `dated` for a document from earlier code. What that code did not store is then passed
    over, and the places where its methods gave other intervals are added to the list.
    """
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        keys: Iterable[str] = stored | fresh
        if dated is not None and isinstance(fresh.get("approximate"), bool):
            if stored.get("version") != fresh["version"]:
                ends = (disagreements(stored.get(key), fresh.get(key)) for key in _INTERVAL)
                dated += [place] * any(map(any, ends))
                keys = _VALUE
        elif dated is not None:
            keys = [key for key in stored if key not in _BY_METHODS or _is_named(stored[key])]
        for key in keys:
            if key not in _WORDS or _is_named(fresh.get(key, stored.get(key))):
                yield from disagreements(stored.get(key), fresh.get(key), f"{place}.{key}", dated)
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (ours, theirs) in enumerate(zip(stored, fresh, strict=True)):
            yield from disagreements(ours, theirs, _within(place, index, theirs), dated)
    elif not _are_close(stored, fresh):
        yield f"{place.lstrip('.')} is {_brief(stored)} but should be {_brief(fresh)}"


def absences(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    """The places that today's code fills and a document from earlier code leaves empty."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in fresh:
            if key not in (*_WORDS, *_BY_METHODS, *_INTERVAL) or isinstance(fresh[key], dict):
                yield from absences(stored.get(key), fresh[key], f"{place}.{key}")
    elif isinstance(stored, list) and isinstance(fresh, list):
        for index, (ours, theirs) in enumerate(zip(stored, fresh, strict=False)):
            yield from absences(ours, theirs, _within(place, index, theirs))
    elif stored is None and fresh is not None:
        yield place.lstrip(".")


def _within(place: str, index: int, part: Any) -> str:
    return f"{place}[{part.get('name', index) if isinstance(part, dict) else index}]"


def _is_named(part: Any) -> bool:
    """A user's class, metric or count may share its name with a field that holds words."""
    return isinstance(part, dict | int | float)


def _are_close(stored: Any, fresh: Any) -> bool:
    if not (isinstance(stored, float) and isinstance(fresh, float)):
        return False
    both_nan = math.isnan(stored) and math.isnan(fresh)
    return both_nan or math.isclose(stored, fresh, rel_tol=RELATIVE, abs_tol=ABSOLUTE)


def _brief(value: Any) -> str:
    text = "absent" if value is None else f"{value:.8g}" if type(value) is float else repr(value)
    return text if len(text) <= 90 else f"{text[:87]}..."
