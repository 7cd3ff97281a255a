"""Finds the part of a reply that holds its answer, whatever kind of answer that is."""

import re
from collections.abc import Callable
from typing import TypeVar

Answer = TypeVar("Answer")

BRACED = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
CORRECTION = re.compile(
    r"\b(?:wait|actually|correction|oops|sorry|I meant?|on second thoughts?|mistake)\b", re.I
)
_LONGEST = 20_000
"""Characters that are read from the end of a reply."""
_THOUGHT = re.compile(r"(?s)\A.*</think(?:ing)?>|<think(?:ing)?>.*")
_NEW_QUESTION = re.compile(
    r"^[#*\[ ]{0,8}(?:(?:Next |New )?(?:[Qq]uestion|QUESTION|Problem|Exercise)|Q|Human|User)"
    r" ?\d{0,4}\*{0,2}[:\]]|<\|(?:im_start|im_end|endoftext|eot_id|user)\|>",
    re.M,
)
_ENCLOSED = re.compile(
    rf"\\(?:boxed|fbox) ?(?P<box>{BRACED})"
    r"|<(?P<tag>(?:final_)?answer)>(?P<tagged>[^<]*)</(?P=tag)>"
    r"""|["'](?:(?:final|correct)[_ ]?)?(?:answer|choice|option|label)["']\s*:\s*"""
    r"""(?P<value>"[^"]*"|'[^']*'|\[[^\]]{0,200}\]|[-+.\w]+)""",
    re.I,
)
_MARKER = re.compile(
    r"(?<!wrong )(?<!incorrect )(?<!this )(?<!that )(?<!your )"
    r"\b(?:answer(?: here| to (?:this|the|your) (?:question|problem))?"
    r"|(?:correct|right|best|final) (?:option|choice))"
    r"(?:\s+(?:is|(?:would|must|should) be)\b(?! (?:correct|right|based|consistent)\b)\s?:?"
    r"|[ *]{0,3}[:=]|(?<=final answer)\**(?=\n))"
    r"|####(?= *[-$]*\w[\d,./]* *$)",  # with more on its line, it is a heading
    re.I | re.M,
)
_STYLE = re.compile(r"\\(?:text(?:bf|it|rm|tt|sf)?|math(?:bf|rm|it|sf|tt)|mbox|bm) ?\{([^{}]*)\}")


def read_reply(reply: str, read: Callable[[str, bool], Answer | None]) -> Answer | None:
    """`read` gets what follows the last "answer:" and True, or else all of the text and False."""
    parts = _NEW_QUESTION.split(_THOUGHT.sub("", reply))
    # A question at the start is the one asked, said again. One after an answer is invented.
    while len(parts) > 1 and not re.search(r"\w[^:]*\Z", parts[0].rstrip("* \n")[-200:]):
        parts.pop(0)
    own, *others = parts
    if "final answer" in "".join(others).lower() and "final answer" not in own.lower():
        return None  # the questions may have been its own steps
    return read(*_conclusion(own[-_LONGEST:]))


def _conclusion(text: str) -> tuple[str, bool]:
    for _ in range(2):
        text = _STYLE.sub(r"\1", text)
    start = max((found.end() for found in _MARKER.finditer(text)), default=0)
    enclosed = [found for found in _ENCLOSED.finditer(text) if _content(found)]
    if not enclosed or enclosed[-1].end() < start:
        return text[start:], start > 0
    end = enclosed[-1].end()
    line = max(text.rfind("\n", 0, enclosed[-1].start()), min(start, enclosed[-1].start()))
    said = dict.fromkeys(_content(found) for found in enclosed if found.start() >= line)
    return f"{' or '.join(said)}\n{text[end:]}", True


def _content(found: re.Match[str]) -> str:
    if found["box"]:
        inside = found["box"][1:-1].strip()
        return inside and rf"\({inside}\)"  # still mathematics, in which 5! is not 5
    return (found["tagged"] or found["value"] or "").strip("\"' \n")
