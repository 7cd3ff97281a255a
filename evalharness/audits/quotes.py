"""Keeps the test rows' cells out of the reader's notes, which were written before the split."""

import re
from ast import literal_eval

import pandas as pd

from evalharness.core import Finding
from evalharness.data import Split

SEALED = "a value not shown"
_QUOTE = re.compile(
    r"""(?<!\w)('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")( was read as ([^\s,]+), not \S+\d)?"""
)
_LISTED_ROWS = 10


def without_test_values(note: Finding, split: Split) -> Finding:
    """A quoted cell stays only if a row outside the test set is known to hold it."""
    frame = split.dataset.frame
    columns = [name for name in note.columns if name in frame]
    quotes = _QUOTE.findall(note.message)
    if not (columns and quotes and split.sealed.any()):
        return note
    is_open = ~pd.Index(note.rows).isin(frame.index[split.sealed])
    if is_open.any() and (len(quotes) == 1 or (is_open.all() and len(is_open) < _LISTED_ROWS)):
        return note
    cells = (cell for name in columns for cell in frame[name][~split.sealed].dropna().unique())
    known = {*map(_bare, frame.columns), *map(_bare, cells)}

    def screened(quote: re.Match[str]) -> str:
        if _bare(float(quote[3]) if quote[3] else literal_eval(quote[1])) in known:
            return quote[0]
        return SEALED + " could be read with either decimal mark" * bool(quote[2])

    return note.model_copy(update={"message": _QUOTE.sub(screened, note.message)})


def _bare(cell: object) -> str:
    text = f"{cell:.15g}" if isinstance(cell, float) else str(cell)
    return "".join(text.casefold().split()).rstrip(".")
