"""The number that a reply settles on."""

import math
import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from evalharness.scoring.answers.conclusion import BRACED, CORRECTION, read_reply

_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_SCALE = "|".join(_SCALES)
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_UNKNOWN = r"(?:[b-z]|pi)"
_OPERATION = (
    r"(?:plus|minus|times|(?:divided|multiplied) by|to the(?: power(?: of)?)?|(?:more|less) than)"
)
_RESPELT = [
    # Algebra in words is no more a number than it is in signs.
    (rf"(?<![\w'’/.-])(?<!\d )({_UNKNOWN})(?: squared| cubed)? {_OPERATION} (?=\d)", r"\1 + "),
    (rf"(?<=\d) (?:{_OPERATION} |(?=pi)){_UNKNOWN}\b(?!['’-])", " + x"),
    (r"<<[^<>]{0,80}>>|(?i:\bconfidence(?: level| score)?\**:|let me know if).*", ""),
    (r"-\((\d[\d.]*)\)", r"-\1"),
    (r"(?<=\d)!+(?= ?[-+/=)}\\]|\$(?!\d))", " factorial"),  # elsewhere it is an exclamation
    (r"\\\{([^{}]{0,80})\\\}", r"(\1)"),
    (r"(?<!\\)([(\[] ?-?\d{1,3}),(?=\d{3}(?:,\d{3})* ?(?:\\right)?[)\]])", r"\1, "),  # a pair?
    (r"(?<=[$£€])([\d.]+)m\b", r"\1M"),
    (r"(?<=\d)(?:\{,\}|,\\!|\\[, ]|[\u00a0\u2009\u202f])(?=\d{3}(?!\d))", ","),
    (r"\^ ?\{?\\circ\}?|\\(?:left|right|displaystyle|!)|\\?[$£€¥₹%°`]|\\[()\[\]]", ""),
    (r"\\(?:[,;: ]|q?quad)", " "),
    (r"\\approx|≈", "="),
    (r"!=", "≠"),
    (r"[−–‐‑－]|\b(?:[Nn]egative|[Mm]inus) (?=\d)", "-"),
    (r"(?<=\d)\*\*(?=\d)", "^"),
    (r"(?<=\d) ?x ?(?=\d)", "×"),
    (r"(?<=\d) and (?=\d+/\d)", " "),
    (r"\b([kcm]?m|ft|in|units?|s)(?:\^\{?[23]\}?|[²³])", r"\1"),
    (r"(?m)^[#* ]*Step \d+[.):]|(?:\A1(?=.*\n+2\.)|(?<=\n)\d{1,2})[.)](?= +[*A-Z])", ""),
    (r"[ \t]+", " "),
]
_PIECE = rf"\\[A-Za-z]+(?:\[\d\])?|{BRACED}|[\d√π∞]|[.,:_](?=[\d{{\\])|(?<=\d)[eE](?=[-+]?\d)"
_SIGN = r"[-+*/^×÷·±<>≤≥≠]"
_NUMERAL = (
    "one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    "|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_BEFORE = (
    rf"[A-Za-z]+\(|(?i:{_NUMERAL}|(?:{_SCALE})(?: and)?|(?:half|third|quarter|root|square) of"
    r"|twice|double|under|over|up to) "
)
_UNIT = r"(?:[kcm]?[mglL]|[ms]?s|hr?|ft|in|mi|yd|lb|oz|[ap]m|[CFVW]|st|nd|rd|th)\b"
_AFTER = (
    rf"(?!{_UNIT})[A-Za-z]{{1,2}}\b| [knqrxyz]\b(?!-)| ?[+*/^] ?[a-z(]\b| - [b-z]\b"
    r"|[(|+…‰百千万亿]|['’]\d+|\)\^|\.\.\.\d*"
    rf"| (?:(?:{_NUMERAL})\b(?!-)|(?:third|fifth|tenth|dozen|lakh|crore|(?:{_SCALE})(?:th)?)s?\b"
    r"|(?:and a half|squared|cubed|factorial|below zero)\b)"
)
"""What changes a number's value from before or after it. It is read with it, and spoils it."""
_QUANTITY = re.compile(
    rf"(?<![0-9A-Za-z_\\{{^|])(?<!\w[-/+*])(?:{_BEFORE})?(?:{_SIGN} ?)?(?=[\d\\√π∞]|\.\d)"
    rf"(?:{_PIECE})(?: ?(?:{_SIGN} ?){{0,2}}(?:{_PIECE}))*"
    rf"(?: (?i:{_SCALE})\b)*(?:{_AFTER})?"
)
_PLAIN = re.compile(
    r"(?P<sign>[-+]?)(?:(?P<whole>\d+) (?=\d+/))?"
    r"(?P<size>(?:[1-9]\d{0,2}(?:(?:,\d{3})+|(?: \d{3})+)|\d+)(?:\.\d+)?|\.\d+)"
    r"(?P<power>[eE][-+]?\d{1,3})?(?: ?/ ?(?P<over>\d+(?:\.\d+)?))?"
    rf"(?: (?P<scale>(?i:{_SCALE})))?"
)
_BARE = re.compile(r"\W*(?:[a-z] ?= ?)?0(?:\W+[A-Za-z]+){0,2}\W*")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!approx\.)\**\s+|\n")
_THEREFORE = re.compile(
    r"=(?![^{}]{0,40}\})|\b(?:so|thus|therefore|hence|leaving|which (?:leaves|gives))\b", re.I
)
_ASIDE = re.compile(
    r" \([^()]*\)|,? \b(?:because|since)\b.*|, (?:as|which is|i\.e\.) .*"
    r"|^(?:After|In|For|With|If|At|On|Over|Since|Given|When|Of|Out of)\b.*?, (?=\D)"
)
_DENIED = re.compile(
    r"(?:\b(?:not|cannot|never|than|instead of|at least|at most)|n['’]t)\b[^,;]*$", re.I
)
_DISOWNED = re.compile(r" (?:is|was|would be) (?:wrong|incorrect|not|too)\b| or (?:more|less)")
_JOINED = re.compile(
    r",? (?:and|to|(?:out )?of|plus|times|divided by|mod|choose) |,? |.*\bor\b.*"
    r"| (?:(?:year|week|day|hour|minute|pound|dollar)s?|feet|foot),?(?: and)? "
)
"""What stands between alternatives, or between the parts of one amount."""
_RESULT = re.compile(r"(?:\b(?:is|are|was|be|equals?)|['’]s):? (?:about |approximately )?$")
_SETTING = re.compile(r"\b(?:in|on|by|at|from|of|and|day|week|year) $")


def final_number(text: str) -> float | None:
    """The number after "answer:" or in a box, or else the one in the last sentence that has any.

    >>> [final_number(text) for text in ("It comes to (17).", "Answer: -1,200 in 3 days", "3 or 4")]
    [17.0, -1200.0, None]
    """
    value = read_reply(text, _concluded)
    return value if value is not None and math.isfinite(value) else None


def _concluded(text: str, is_marked: bool) -> float | None:
    text = _respelt(text)
    if is_marked:  # anywhere else, a dash and a space may be a bullet
        text = re.sub(r"^[ *]*- ", "-", text)
    sentences = [one for one in _SENTENCE_END.split(text) if re.search(r"[\w∞]", one)]
    numeric = [one for one in sentences if _QUANTITY.search(_unstyled(one))]
    if not numeric:
        return None
    last = _in_sentence(numeric[-1])
    if not is_marked:
        is_withdrawn = CORRECTION.search(text.rpartition(numeric[-1])[2])
        return None if is_withdrawn else last
    first = _in_sentence(sentences[0], opens=True)
    if CORRECTION.search(text):
        return first if first == last and len(numeric) > 1 else None
    is_bare = _BARE.fullmatch(_QUANTITY.sub("0", _unstyled(sentences[0])))
    if first == last or is_bare or numeric == sentences[:1]:
        return first
    # What follows "answer:" was the working, or else it is not plain which number is meant.
    is_working = "=" in sentences[0] or not _QUANTITY.match(_unstyled(sentences[0]))
    return last if is_working and _THEREFORE.search(numeric[-1]) else None


def _respelt(text: str) -> str:
    text = re.sub(r"[¼-¾⅐-⅞]", lambda one: " " + unicodedata.normalize("NFKC", one[0]), text)
    for pattern, plain in _RESPELT:
        text = re.sub(pattern, plain, text)
    text = re.sub(r"[⁰¹²³⁴-⁹⁻]+", lambda one: f"^{{{one[0].translate(_RAISED)}}}", text)
    return re.sub(r"= ?- ", "= -", text).replace("⁄", "/")


def _unstyled(sentence: str) -> str:
    return re.sub(r"\*\*|__|(?<![\w)])[*_](\S[^*_]*)[*_](?!\w)", r"\1", sentence).strip()


def _in_sentence(sentence: str, opens: bool = False) -> float | None:
    """`opens` is for the sentence after "answer:", where a number at the start is the answer."""
    stressed = [one for one in re.findall(r"\*\*(.+?)\*\*", sentence) if _QUANTITY.search(one)]
    text = _unstyled(sentence)
    if _QUANTITY.search(main := _ASIDE.sub("", text)):
        text = main
    if " or " in text and text.count("=") > 1:  # x = 2 or x = 3
        return None
    clauses = [one for one in _THEREFORE.split(text) if _QUANTITY.search(one)]
    if not clauses or text.endswith(("=", "?")):
        return None
    text = clauses[-1].strip(" ,")
    found = [
        one
        for one in _QUANTITY.finditer(text)
        if not _DENIED.search(text[max(0, one.start() - 40) : one.start()])
        and not _DISOWNED.match(text, one.end())
    ]
    chosen = _foremost(found, text, stressed, opens or len(clauses) > 1)
    return None if chosen is None else _value(chosen[0])


def _foremost(
    found: list[re.Match[str]], text: str, stressed: list[str], opens: bool
) -> re.Match[str] | None:
    """Of a clause's numbers, the one that it gives as its result."""
    if len({one[0] for one in found}) <= 1:
        return next(iter(found), None)
    bold = [one for one in found if any(one[0] in _QUANTITY.findall(part) for part in stressed)]
    results = [one for one in found if _RESULT.search(text[max(0, one.start() - 30) : one.start()])]
    ends = not text[found[-1].end() :].strip(".!) ") and not _SETTING.search(
        text[: found[-1].start()]
    )
    ways = (bold, results, found[:1] * (opens and found[0].start() == 0), found[-1:] * ends)
    chosen = next((way[0] for way in ways if len(way) == 1), None)
    if chosen is None:
        return None
    place = found.index(chosen)
    near = found[max(0, place - 1) : place + 2]
    gaps = (text[left.end() : right.start()] for left, right in pairwise(near))
    return None if any(map(_JOINED.fullmatch, gaps)) else chosen


def _value(quantity: str) -> float:
    """NaN for what is no single number, such as a range, a time or an unfinished sum."""
    if found := _PLAIN.fullmatch(quantity):
        try:
            size = Fraction(Decimal(re.sub("[, ]", "", found["size"]) + (found["power"] or "")))
            size = size / Fraction(found["over"] or 1) + int(found["whole"] or 0)
            size *= 10 ** _SCALES.get((found["scale"] or "").lower(), 0)
            return float(-size if found["sign"] == "-" else size)
        except (ArithmeticError, ValueError):
            return math.nan
    # math-verify would drop a word such as "million", and multiply numbers that stand side by side.
    is_doubtful = re.search(
        r"(?<![\\A-Za-z])(?!e\})[A-Za-z]|[^\d}a-zπ]$|\d \d|^- |^[*/^×÷·<>≤≥≠]", quantity
    )
    if is_doubtful or not re.search(r"[\\^√π]", quantity):
        return math.nan
    from evalharness.scoring.answers.latex import value_of

    latex = re.sub(r"√(\d+)", r"\\sqrt{\1}", re.sub(r"(?<=\d),(?=\d{3})", "", quantity))
    latex = re.sub(r"\^(-\d+)", r"^{\1}", latex)
    return value_of(re.sub("[×·]", r"\\times ", latex).replace("π", r"\pi "))
