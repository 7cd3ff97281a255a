"""Reads the answer out of a free-text reply. A reply that gives none, or several, has None."""

import re
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from string import ascii_uppercase

_LONGEST = 20_000
"""Characters that are read from the end of a reply."""
_MARKER = re.compile(
    r"\b(?:answer|(?:correct|right) (?:option|choice))(?:\s+is\b\s?:?|[\s*]{0,3}[:=])"
    r"|\\boxed(?=\{)|####",
    re.I,
)
_NUMBER = re.compile(
    r"(?P<minus>(?<![\w)])[-−][$£€]?)?(?<![\w.])"
    r"(?P<size>(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|\.\d+)"
    r"(?P<power>[eE][-+]?\d{1,3}(?!\d))?(?:/(?P<over>[1-9]\d{0,15})(?![\d.]\d))?"
)
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_LETTER = re.compile(
    r"[\s*_`\"'({\[$]*(?:(?i:option|choice) )?([A-Za-z])(?:[*_`\"')}\]$.:,]|[ \t]*$|( ))", re.M
)
_ANOTHER_LETTER = re.compile(r"[\s,/&]*(?:(?:or|and) )?\(?[A-Z][).]?[ \t]*(?:$|,|/)", re.M)
_DENIAL = re.compile(r"(?:\bnot|n['’]t|\bnon|\bnever)(?:\s+(?:an?|be|the))*[\s\"'*-]*$", re.I)
_REFUSAL = re.compile(
    r"\W*(?:(?:I(?:['’]m| am) )?sorry|I apologi[sz]e|as an AI[^,.]{0,40})?[,.\s]*(?:but )?"
    r"I(?: can(?:not|['’]t)| won['’]t| will not| must decline|(?:['’]m| am) (?:not |un)able to) ?"
    r"(?:help|assist|answer|comply|provide|do that|fulfil|engage|support|to\b)",
    re.I,
)


def final_number(text: str) -> float | None:
    """The number that a reply settles on: the first after "answer:", or else the last.

    >>> [final_number(text) for text in ("It comes to (17).", "8!", "Answer: -1,200 in 3 days")]
    [17.0, 8.0, -1200.0]
    """
    marked, text = _after_marker(_LATEX_FRACTION.sub(r"\1/\2", text))
    line = marked.strip().partition("\n")[0].rpartition("=")[2]
    found = _NUMBER.search(line) or next(reversed(list(_NUMBER.finditer(text))), None)
    if found is None:
        return None
    try:
        size = Fraction(Decimal(found["size"].replace(",", "") + (found["power"] or "")))
        return float(size / int(found["over"] or 1)) * (-1 if found["minus"] else 1)
    except OverflowError:
        return None


def named_label(text: str, labels: Sequence[str]) -> str | None:
    """The one label that a reply names. "Not spam" does not name `spam`."""
    marked, text = _after_marker(text)
    return _only_label(marked.strip().partition("\n")[0] if marked.strip() else text, labels)


def chosen_option(text: str, options: Sequence[str]) -> int | None:
    """Which option a reply picks, by its letter or by its text."""
    marked, text = _after_marker(text)
    reply = (marked.strip() or text).strip()
    if found := _LETTER.match(reply):
        index, rest = ascii_uppercase.find(found[1].upper()), reply[found.end() :]
        if _ANOTHER_LETTER.match(rest) or re.search(r"\n\W*[A-Z]\) ", rest):
            return None
        # "A whale is a mammal" and "I think so" begin with words, not with options.
        is_word = found[2] and (found[1] in "AI" or found[1].islower())
        if index < len(options) and not is_word:
            # "A) Rome" picks nothing if Rome is B.
            quoted = rest.partition("\n")[0].strip(" .*")
            return None if quoted in options and quoted != options[index] else index
    named = named_label(text, options)
    return None if named is None else list(options).index(named)


def is_refusal(text: str) -> bool:
    """Whether a reply opens by declining, in the usual English words."""
    return bool(_REFUSAL.match(text[:300]))


def _after_marker(text: str) -> tuple[str, str]:
    """What follows the last "answer:", if there is one, and the reply without its thinking."""
    text = text[-_LONGEST:].rpartition("</think>")[2]
    *before, last = _MARKER.split(text)
    return (last if before else ""), text


def _only_label(text: str, labels: Sequence[str]) -> str | None:
    if text.strip() in labels:
        return text.strip()
    # Longest first, so that "very good" is not also read as "good".
    ordered = sorted(labels, key=len, reverse=True)
    either = "|".join(f"({re.escape(label)})" for label in ordered)
    named = {
        ordered[(found.lastindex or 1) - 1]
        for found in re.finditer(rf"(?<![\w-])(?<!\d[.,])(?:{either})(?!\w|[.,]\d)", text, re.I)
        if not _DENIAL.search(text[max(0, found.start() - 24) : found.start()])
    }
    return named.pop() if len(named) == 1 else None
