"""What is left of a question when its prompt is reworded: the words that few others have."""

import re
from collections import Counter
from collections.abc import Iterable
from zlib import crc32

import numpy as np

from evalharness.data.keys import Keys

_WORD = re.compile(r"\w+")


def gists_of(questions: Iterable[str], places: Iterable[int]) -> Keys:
    """A hash of the rarest words of the questions at these places. A template or an example is in
    many questions, so it changes none of them, and a translation changes nearly all."""
    words = [set(_WORD.findall(question.casefold())) for question in questions]
    uses = Counter(word for own in words for word in own)

    def gist(own: set[str]) -> int:
        fewest = min(map(uses.__getitem__, own), default=0)
        rarest = sorted(word for word in own if uses[word] == fewest)
        return 2 * crc32(" ".join(rarest).encode()) + any(map(str.isalpha, rarest))

    return np.array([gist(words[place]) for place in places], np.uint64)


def in_words(gists: Keys) -> np.ndarray:
    """A mask of those that hold more than numbers and codes."""
    return gists % 2 == 1
