"""Columns of words: what is missing, what is free text, and which spellings are one value."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from evalharness.core.grouping import grouped
from evalharness.data.readers.numbers import PLAIN, floats, is_code
from evalharness.data.readers.values import (
    STRING,
    Distinct,
    all_match,
    flags,
    is_ascii,
    matching,
    text_of,
)

SPREADSHEET_ERRORS = ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"]
MARKERS = {"NA", "N/A", "n/a", "?", "NaN", "nan", "NULL", "null", "<NA>", "NaT", "\\N"}
MARKERS |= set(SPREADSHEET_ERRORS)
MISSING = pa.array(sorted(MARKERS), STRING)
NO_QUANTITY = r"[-–—.?*]+|(?i:[+-]?nan|n\.?/?a\.?|null)"
"""Also missing, but only among numbers or dates."""
UNSPACED_SCRIPT = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]"


def na_is_a_code(column: Distinct) -> bool:
    """Whether NA stands among other capital-letter codes, as a country or a region does."""
    others = column.texts.filter(~column.among(MISSING))
    answers = matching(others, "YES|NO|TRUE|FALSE|MALE|FEMALE").any()
    regions = matching(others, "[A-Z]{2}|EMEA|APAC").any()
    return bool(len(others) > 1 and regions and not answers and all_match(others, "[A-Z]{2,5}"))


def is_free_text(column: Distinct) -> bool:
    """Several words to a cell and mostly distinct; or sentences, if there are many."""
    texts = column.texts
    words = 1 + np.add(*(pc.count_substring(texts, gap).to_numpy() for gap in " \n"))
    if not is_ascii(texts):
        unspaced = flags(pc.match_substring_regex(texts, UNSPACED_SCRIPT))
        words = np.where(unspaced, pc.utf8_length(texts).to_numpy() / 2, words)
    mean = np.mean(words)
    mostly_distinct = len(texts) > column.counts.sum() / 2
    if mean >= 6:
        return bool(mostly_distinct or len(texts) >= 50)
    return bool(mean >= 3 and mostly_distinct and len(texts) >= 10)


def canonical(column: Distinct, *, declared: bool) -> Distinct:
    """One spelling for booleans and, unless the values are declared, for numbers."""
    texts = column.texts
    if all_match(texts, "(?i:true|false)"):
        lowered = column.respelled(pc.utf8_lower(texts))
        return column if declared and len(lowered.texts) < len(texts) else lowered
    if declared or not all_match(texts, PLAIN) or is_code(texts):
        return column
    trimmed = column.respelled(pc.replace_substring_regex(texts, r"^([+-]?\d+)\.0*$", r"\1"))
    if is_code(trimmed.texts):
        return trimmed
    short = trimmed.respelled(pa.array(map(text_of, floats(trimmed.texts).tolist()), STRING))
    return short if len(short.texts) == len(trimmed.texts) else trimmed  # Versions 1.1 and 1.10.


def lookalikes(texts: pa.Array) -> list[list[str]]:
    """Sets of texts that differ only in case, width of letter or a closing full stop."""
    narrow = texts if is_ascii(texts) else pc.utf8_normalize(texts, "NFKC")
    keys = pc.utf8_rtrim(pc.utf8_lower(narrow), ".")
    if keys.equals(texts) or pc.count_distinct(keys).as_py() == len(texts):
        return []
    groups = grouped(zip(keys.to_pylist(), texts.to_pylist(), strict=True))
    return sorted(sorted(group) for group in groups.values() if len(group) > 1)


def is_casual(spellings: Iterable[str]) -> bool:
    """Whether case is a typist's habit (Yes, YES) and carries no meaning (hId, Aa, a and A)."""
    return all(
        (sum(map(str.isalpha, text)) >= 3 or text.lower() in ("no", "ok"))
        and all(word in (word.lower(), word.upper(), word.title()) for word in text.split())
        for text in spellings
    )


def case_merges(column: Distinct, known: Iterable[str] = ()) -> dict[str, str]:
    """Each casual spelling's replacement: a known one, else the commonest, else the first."""
    preferred = set(known)
    texts = pc.unique(pa.concat_arrays([column.texts, pa.array(sorted(preferred), STRING)]))
    groups = grouped((text.lower(), text) for group in lookalikes(texts) for text in group)
    clashes = [group for group in groups.values() if len(group) > 1]
    if not clashes or not all(map(is_casual, clashes)):
        return {}
    counts = dict(zip(column.texts.to_pylist(), column.counts.tolist(), strict=True))
    merges: dict[str, str] = {}
    for group in clashes:
        best = max(group, key=lambda text: (text in preferred, counts.get(text, 0)))
        merges |= {text: best for text in group if text != best and text not in preferred}
    return merges


def categories(column: Distinct) -> pd.Categorical:
    """Sorted, so that neither the format nor the order of rows shows in them."""
    order = pc.sort_indices(column.texts).to_numpy()
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    names = pd.Index(pd.array(column.texts.take(order), dtype="str"))
    return pd.Categorical.from_codes(column.spread(ranks, -1), names, validate=False)
