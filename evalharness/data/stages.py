"""Which test items are asked when, at what alpha, and when asking stops.

The runner, the gate, `verify` and the benchmark all follow one `Course`. Stored runs are replayed
by it, so a change to the order or the sizes needs a migration.
"""

import math
from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from evalharness.data.keys import Keys, mix, salt
from evalharness.stats.groups import critical_value
from evalharness.stats.spending import planned_alphas

FIRST, GROWTH = 50, math.sqrt(2)
FEWEST_UNBOUNDED = 1000
"""Items before a metric with no worst value may pass early. They miss a fault that touches one
item in 250 under 2% of the time, and no interval can allow for a huge error that it has not met."""
AHEAD, FEWEST_AHEAD, MOST_AHEAD = 0.1, 10, 50
"""Items to ask ahead, as a share of those so far. No clock or connection has a part in it, so a
resumed test opens the same items."""
_POWER = critical_value(0.4)
"""The normal quantile of four times in five."""


def asking_order(groups: Keys, items: Keys) -> np.ndarray:
    """By a hash of each group's own key. No seed, clock or other item has a part in it."""
    return np.lexsort([items, mix(groups ^ salt("stages"))])


def stage_ends(groups: Keys, batches: Sequence[int], stop_early: bool, most: int) -> list[int]:
    """How far down the order each stage reaches. No stage divides a group."""
    breaks = np.append(np.flatnonzero(groups[1:] != groups[:-1]) + 1, len(groups))
    ends = [0]
    for total in np.cumsum(batches):
        sizes = [min(total, most)]
        while stop_early and sizes[-1] / GROWTH >= max(FIRST, ends[-1] * math.sqrt(GROWTH)):
            sizes.append(sizes[-1] / GROWTH)
        if ends[-1] < most:
            ends += sorted(set(breaks[np.searchsorted(breaks, np.round(sizes))].tolist()))
    return ends[1:]


def last_alpha(items: int, stop_early: bool, most: int, alpha: float) -> float:
    """That of the last stage, for a test of so many items that are each their own group."""
    return Course(np.arange(items, dtype=np.uint64), [items], stop_early, most, alpha).alphas[-1]


class Step(NamedTuple):
    reach: int
    alpha: float
    new: np.ndarray
    """The places in the order that are asked now."""
    ahead: np.ndarray
    """The next stage's first, which may be asked before this one is judged."""


class Course:
    """Take each of `steps`, and `hear` what every open question came to, before the next.

    A question is one bound in one slice. Each has the whole error rate to itself, since a pass
    needs them all. `groups` are in asking order, a batch after another.
    """

    def __init__(
        self, groups: Keys, batches: Sequence[int], stop_early: bool, most: int, alpha: float
    ) -> None:
        self.ends = stage_ends(groups, batches, stop_early, most)
        self._alphas_of = partial(planned_alphas, first=batches[0], most=most, alpha=alpha)
        self.alphas, self.most = self._alphas_of(self.ends), most
        self.asked = np.zeros(len(groups), bool)
        self.outcomes: dict[Hashable, str] = {}
        self._wanted = ~self.asked
        self._batch_ends = np.minimum(np.cumsum(batches), most)
        self._at_hand = 0

    def steps(self) -> Iterator[Step]:
        for start, end, alpha in zip([0, *self.ends], self.ends, self.alphas, strict=False):
            wanted = self.wanted
            if len(new := start + np.flatnonzero(wanted[start:end])):
                self.asked[new], self._wanted = True, np.zeros_like(self.asked)
                following = next((later for later in self.ends if later > end), end)
                count = np.clip(int(self.asked.sum() * AHEAD), FEWEST_AHEAD, MOST_AHEAD)
                ahead = end + np.flatnonzero(wanted[end:following])[:count]
                self._at_hand = self._batch_ends[self._batch_ends > start][0]
                yield Step(end, alpha, new, ahead)

    @property
    def wanted(self) -> np.ndarray:
        """A mask of the items that bear on an open question. Once one has failed, none does."""
        return self._wanted & ("fail" not in self.outcomes.values())

    def is_open(self, question: Hashable) -> bool:
        return self.outcomes.get(question, "inconclusive") == "inconclusive"

    def is_too_soon(self, limits: Sequence[float], members: np.ndarray | bool = True) -> bool:
        """Whether a pass must wait for more of the items at hand, given the metric's range."""
        if np.isfinite(limits).all() or (self.asked & members).sum() >= FEWEST_UNBOUNDED:
            return False
        return bool((~self.asked & members)[: self._at_hand].any())

    def hear(self, question: Hashable, outcome: str, members: np.ndarray | bool = True) -> None:
        """`members` masks the items that bear on the question."""
        self.outcomes[question] = outcome
        if self.is_open(question):
            self._wanted |= members

    def more_items(self, growth: float) -> int:
        """How many to add, if `growth` times the items would tell at the last stage's alpha.

        A further stage gets another alpha, which itself depends on how large that stage is.
        """
        items, reach = len(self.asked), critical_value(self.alphas[-1]) + _POWER
        least = items * 1.1 + 1
        total = max(items * growth, least)
        for _ in range(2):
            alpha = self._alphas_of([*self.ends, min(round(total), self.most)])[-1]
            total = max(items * growth * ((critical_value(alpha) + _POWER) / reach) ** 2, least)
        return int(float(f"{total - items:.2g}"))
