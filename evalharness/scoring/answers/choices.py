"""The label or option that a reply picks.

Each mention of a choice is first replaced by one private character, so that the words of an option
("none of the above", "vitamin A") are never taken for the reply's own.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from string import ascii_uppercase

from evalharness.scoring.answers.conclusion import CORRECTION, read_reply

_NAMED, _LOOSE = 0xF0000, 0x100000
"""Where those characters start: for a choice that is plainly named, and for a capital letter."""
_ANY = "[\U000f0000-\U0010ffff]"
_MENTIONS = rf"{_ANY}(?:(?: ?[,/&] ?| )?(?:(?:and|n?or) )?{_ANY})*"
_NAMED_LETTER = re.compile(
    r"\b(?i:option|choice|letter) \(?([A-Z]|[a-z](?! \w))\b\)?"
    r"|(?<![\w(])[(\[]?([A-Za-z])[)\]]|\A\W*([a-z])(?=[^\w\n]*$)",
    re.M,
)
_LOOSE_LETTER = re.compile(
    r"(?<![\w°'’-])(?<!\w\.)(?![AI] (?!(?:is|isn|and|n?or|because|since|as|but|seems|looks)\b)\w)"
    r"([A-Z])(?![\w'’+#]|[-.]\w)"
)
_BREAK = re.compile(
    rf"(?P<mentions>{_MENTIONS})|[.!](?!\w)|(?<=\?)|[,;:\n—]| - |(?<={_ANY}) (?:as\b|(?=not\b))"
    r"|\b(?:but|and|so|because|since|therefore|thus|hence|while|whereas|although|however)\b"
    r"|(?=\b(?:rather than|instead of|leaving)\b)",
    re.I,
)
_AGAINST = re.compile(
    r"\b(?:not|no|non|never|neither|nor|cannot|hardly|unlike(?:ly)?|except|than|instead of|doubt"
    r"|(?:some|many|people|you|one) (?:might|may|could|think)"
    r"|whether|if|wrong|incorrect|tempt\w+|r(?:ule|uled|uling) out|cross\w* (?:out|off)"
    rf"|(?:drop|eliminat|exclud|reject|discard|dismiss|ignor|avoid|refus)\w*)\b.*{_ANY}|n['’]t\b.*{_ANY}"
    rf"|{_ANY}.*(?:\b(?:wrong|incorrect|impossible|unlikely|tempting|distractor|ruled out"
    r"|neither|misconception|trap|unrelated|irrelevant"
    r"|eliminated|excluded|rejected|discarded|dropped)\b|\?|[❌✗])"
    rf"|{_ANY} (?:(?:is|are|was|does|do|can|could|would|will|should) ?(?:\w+ly )?(?:not|never)\b"
    r"|\w+n['’]t|fails|makes no|(?:is|are) (?:false|out|invalid|untrue)\b)",
    re.I,
)
_TAKEN_BACK = re.compile(
    r"(?:(?:it|that|this|which)(?: is|['’]s| would be) )?"
    r"(?:wrong|incorrect|not (?:right|correct|it)|no|nope|false|ruled out)",
    re.I,
)
_HEDGES = r"(?:(?:or|maybe|perhaps|probably|possibly|definitely|clearly|likely|most|also) )*"
_BARE = re.compile(rf"{_HEDGES}{_MENTIONS}", re.I)
_FOR = re.compile(
    r"(?:\b(?:choose|pick|select|go(?:ing)? (?:with|for)|say|think|guess|leaves|leaving|left with"
    rf"|(?:it|one|pick|guess) (?:is|must be|has to be|would be|should be))|it['’]s) {_HEDGES}"
    rf"{_MENTIONS}$|^(?:I (?:think|believe) (?:that )?|only )?{_HEDGES}{_MENTIONS} "
    rf"(?:is|are|seems|looks|must be) {_HEDGES}(?:the |my )?(?:correct|right|best|answer)\b",
    re.I,
)


def named_label(text: str, labels: Sequence[str]) -> str | None:
    """The one label that a reply names. "Not spam" does not name `spam`."""
    if text.strip() in labels:
        return text.strip()
    index = read_reply(text, partial(_picked, choices=labels, lettered=False))
    return None if index is None else labels[index]


def chosen_option(text: str, options: Sequence[str]) -> int | None:
    """Which option a reply picks, by its letter or by its text."""
    index = read_reply(text, partial(_picked, choices=options, lettered=True))
    return index if index is not None and index < len(options) else None


def _picked(text: str, is_marked: bool, choices: Sequence[str], lettered: bool) -> int | None:
    text = _with_mentions(text, choices, lettered)
    first, rest = [*re.split(r"(?<=[.!])\s|\n", text, maxsplit=1), ""][:2]
    if not is_marked or not re.search(_ANY, first):
        return _only(text, opens=False)
    # What follows an answer explains it, unless it lists more options or takes the answer back.
    following = next(filter(None, _clauses(rest)), "")
    is_discussed = re.match(rf"{_ANY} (?!because|since|as)\w", first)
    goes_on = is_discussed or CORRECTION.search(rest) or _BARE.fullmatch(following)
    return _only(text if goes_on or _TAKEN_BACK.fullmatch(following) else first, opens=True)


def _with_mentions(text: str, choices: Sequence[str], lettered: bool) -> str:
    letters = ascii_uppercase[: len(choices)] if lettered else ""
    spelt = {
        one.strip().rstrip(".") or one: index
        for index, one in reversed(list(enumerate(choices)))
        if one.strip() and not (len(one) == 1 and one.upper() in letters)
    }
    folded = {one.lower(): index for one, index in spelt.items()}
    # Longest first, so that "very good" is not also read as "good".
    either = "|".join(map(re.escape, sorted(spelt, key=len, reverse=True))) or "(?!)"

    def by_text(found: re.Match[str]) -> str:
        index = spelt.get(found[0], folded.get(found[0].lower()))
        return found[0] if index is None else chr(_NAMED + index)

    def by_letter(start: int, found: re.Match[str]) -> str:
        return chr(start + ascii_uppercase.index(found[found.lastindex or 0].upper()))

    text = re.sub(_ANY, "", text)
    text = re.sub(rf"(?i)(?<![\w-])(?<!\d[.,/])(?:{either})(?!\w|[.,/]\d|-free)", by_text, text)
    text = re.sub(r"</?\w+>|\\[()\[\]]|[*_`\"“”${}#]|(?<!\w)'|'(?!\w)", "", text)
    text = re.sub(r"(?i)\b(?:anything|everything|all) but\b", "except", text)
    if lettered:
        text = _NAMED_LETTER.sub(partial(by_letter, _NAMED), text)
        text = _LOOSE_LETTER.sub(partial(by_letter, _LOOSE), text)
    text = re.sub(r"[ \t]+", " ", re.sub(r"[()\[\]]", "", text))
    return re.sub(rf"({_ANY})[ .:-]{{0,3}}({_ANY})", _said_once, text).strip()


def _said_once(found: re.Match[str]) -> str:
    """A letter and then its own option's text are one mention."""
    indices = _indices(found[0])
    return chr(_NAMED + indices.pop()) if len(indices) == 1 else found[0]


def _indices(clause: str) -> set[int]:
    return {(ord(one) - _NAMED) % (_LOOSE - _NAMED) for one in re.findall(_ANY, clause)}


def _clauses(text: str) -> Iterator[str]:
    """A list of choices, such as "A, B and C", stays in one clause."""
    start = 0
    for found in _BREAK.finditer(text):
        if not found["mentions"]:
            yield text[start : found.start()].strip(" -")[-300:]
            start = found.end()
    yield text[start:].strip(" -")[-300:]


def _only(text: str, opens: bool) -> int | None:
    """The choice that is picked in so many words, or stands alone, or is the only one named."""
    picked, alone, named, rejected = (set[int]() for _ in range(4))
    clauses = list(filter(None, _clauses(text)))
    for place, (clause, following) in enumerate(zip(clauses, [*clauses[1:], ""], strict=False)):
        if not (indices := _indices(clause)):
            continue
        if _AGAINST.search(clause) or _TAKEN_BACK.fullmatch(following):
            rejected |= indices
        elif _FOR.search(clause):
            picked |= indices
        elif _BARE.fullmatch(clause) or (opens and place == 0 and re.match(_ANY, clause)):
            alone |= indices
        elif re.search(rf"[{chr(_NAMED)}-{chr(_LOOSE - 1)}]| is {_ANY}$", clause):
            named |= indices
    is_list = len(alone) > 1 and picked
    found = picked if is_list else (picked | alone) or named
    return found.pop() if len(found) == 1 and not found & rejected else None
