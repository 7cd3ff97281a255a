"""Labels that fit their room, and stay unlike each other."""

from collections.abc import Sequence
from itertools import takewhile

LETTER_WIDTH = 6.4
"""Of a 12 px letter, a little over the average."""


def fitted(labels: Sequence[str], room: float) -> list[str]:
    """A long label loses what it shares with another, and keeps where it differs."""
    most, distinct = max(int(room / LETTER_WIDTH), 8), list(dict.fromkeys(labels))
    short = {label: _shortened(label, distinct, most) for label in distinct}
    texts = list(short.values())
    for number, (label, text) in enumerate(short.items(), 1):
        if texts.count(text) > 1:
            short[label] = f"{number}. {text[len(f'{number}. ') :]}"
    return [short[label] for label in labels]


def _in_common(one: str, other: str) -> int:
    return len(list(takewhile(bool, map(str.__eq__, one, other))))


def _shortened(label: str, others: list[str], most: int) -> str:
    if len(label) <= most:
        return label
    shared = max((_in_common(label, x) for x in others if x != label), default=0)
    if shared < most - 1:
        return f"{label[: most - 1]}…"
    head = most // 4
    rest = most - head - 1
    start = min(shared - rest // 3, len(label) - rest)
    tail = label[start:]
    return f"{label[:head]}…{tail if len(tail) <= rest else tail[: rest - 1] + '…'}"
