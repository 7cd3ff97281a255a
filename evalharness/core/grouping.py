"""Items that are alike, gathered."""

from collections import Counter
from collections.abc import Iterable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """The values of each key, both in the order of their coming."""
    groups: dict[K, list[V]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def repeated(items: Iterable[K]) -> list[K]:
    return [item for item, count in Counter(items).items() if count > 1]
