"""Counts how often rows have been looked at, from the ledger's entries."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from evalharness.data.keys import Keys, among

TRAINED_SHARE = 0.05
"""Above this share of test rows trained or tuned on earlier, that use counts as a look."""


class Use(NamedTuple):
    entry: int
    kind: str
    signature: str | None
    predictions: str | None
    rows: Keys | None
    """None when they belong to a related table whose rows cannot be matched with ours."""


@dataclass(frozen=True)
class History:
    """One value per row."""

    opened: np.ndarray
    """How many different looks have included it."""
    trained: np.ndarray
    """Whether a run trained or tuned on it before the moment of interest."""
    opened_earlier: np.ndarray

    @classmethod
    def unused(cls, rows: int) -> Self:
        return cls(np.zeros(rows, int), np.zeros(rows, bool), np.zeros(rows, bool))

    @property
    def used(self) -> np.ndarray:
        return (self.opened > 0) | self.trained

    def take(self, rows: np.ndarray) -> "History":
        return History(self.opened[rows], self.trained[rows], self.opened_earlier[rows])

    def looks(self) -> int:
        """The most times that any of these rows has been looked at."""
        tuned_on = self.trained & ~self.opened_earlier
        counts = self.opened + tuned_on * (self.trained.sum() > TRAINED_SHARE * len(self.trained))
        return int(counts.max(initial=0))


def history_of(keys: Keys, uses: list[Use], as_of: float = np.inf) -> History:
    """`as_of` is the entry that opened these rows: training on them after it does no harm."""
    history = History.unused(len(keys))
    masks: dict[int, np.ndarray] = {}

    def concerned(use: Use) -> np.ndarray:
        if id(use.rows) not in masks:
            found = np.ones(len(keys), bool)
            if use.rows is not None and not np.array_equal(keys, use.rows):
                found = np.asarray(among(keys, use.rows).any(axis=1))
            masks[id(use.rows)] = found
        return masks[id(use.rows)]

    for use in distinct_looks(uses):
        history.opened[concerned(use)] += 1
        history.opened_earlier[concerned(use)] |= use.entry < as_of
    for use in uses:
        if use.kind == "trained" and use.rows is not None and use.entry < as_of:
            history.trained[concerned(use)] = True
    return history


def distinct_looks(uses: list[Use]) -> list[Use]:
    """Replays are left out. So is an opening that was cut short and then repeated: the
    predictions' digest is written before anything is shown, so it revealed nothing."""
    openings = [use for use in uses if use.kind == "opened"]
    finished = {use.signature for use in openings if use.predictions}
    first: dict[tuple, Use] = {}
    for use in openings:
        if use.predictions or use.signature not in finished:
            first.setdefault((use.signature, use.predictions), use)
    return list(first.values())
