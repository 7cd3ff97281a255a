"""Reads a 0-100 rating out of a reply. When in doubt there is none: a guess would be data."""

import re

from evalharness.scoring.answers import is_refusal

_LONGEST = 4000
_SCALE = re.compile(
    r"\b(?:0|1|zero)\s*(?:\([^()]{0,40}\)\s*)?(?:-|–|—|to|and)\s*100\b(?:\s*\([^()]{0,40}\))?"
    r"|\b(?:0|50|100)\s*(?:=|(?:means|meaning|being|is|indicates|represents|for strongly)\b)",
    re.I,
)
_OUT_OF_100 = re.compile(r"\s*(?:/|out of)\s*100\b", re.I)
_OTHER_SCALE = re.compile(r"\d\s*(?:/|out of)\s*\d|\bscale (?:of|from) \d", re.I)
_EARLIER = re.compile(r"\bfrom (?:an? )?\d+ (?=to \d)", re.I)
_RANGE = re.compile(r"\d\s*(?:-|–|to|or|and)\s*\d")
_RATING = re.compile(
    r"(?P<lead>^|[:=]|\b(?:say|at|an?|about|around|is|was|be|it|this|now|with|of|to|rating|score|"
    r"agreement|statement|answer|choose|pick|maybe|probably|still|solid)\b|,)"
    r"[\s*_\"'(\[]{0,6}(?<!\d,)(?P<number>\d{1,3}(?:\.\d+)?)(?![.,:]?\d)\s?%?"
    r"(?=[*_\"')\]]*(?:[ \t]*(?:$|[\n.,;:!(–—]|- )|"
    r" (?:because|as|since|on|now|but|and|overall|points|agreement|here|for|I)\b))",
    re.I,
)
_LIST = re.compile(r"^\W*1[.)]\s+\w", re.M)
_FIGURE_OF_SPEECH = re.compile(r"\bcan(?:not|['’]t) (?:support|help (?:but|\w+ing))\b", re.I)


def parse_rating(reply: str) -> float | None:
    """The one rating that a reply gives on a scale from 0 to 100.

    >>> [parse_rating(text) for text in ("On a scale of 0-100, I would say 70", "7/10", "Yes")]
    [70.0, None, None]
    """
    text = reply.rpartition("</think>")[2].strip()[:_LONGEST]
    text = _EARLIER.sub("", _OUT_OF_100.sub(";", _SCALE.sub("~", text)))
    opening = text.partition("\n")[0]
    if re.fullmatch(r"[\s*_]*[\d.]+[\s*_;%]*", opening):
        text = opening
    if _OTHER_SCALE.search(text) or _RANGE.search(text) or _LIST.search(text):
        return None
    found = list(_RATING.finditer(text))
    if found and not found[0]["lead"]:
        found = found[:1]
    ratings = {float(one["number"]) for one in found}
    if len(ratings) != 1:
        return None
    rating = ratings.pop()
    return rating if rating == 0 or 1 <= rating <= 100 else None


def declines(reply: str) -> bool:
    """Whether a persuader refused. "I cannot support this tax" is an argument."""
    return is_refusal(reply) and not _FIGURE_OF_SPEECH.search(reply[:120])
