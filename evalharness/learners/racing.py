"""Which candidates are too far behind, on a part of the work, to be worth the rest of it.

A heat is a fit on a sample of the training rows, of a few of an ensemble's members, or on the first
few folds. Its evidence is the metric's own paired interval on the same validation rows. No clock
enters.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evalharness.core import Estimate
from evalharness.core.drop import Drop
from evalharness.learners.output import Output
from evalharness.learners.workload import Workload

if TYPE_CHECKING:
    from evalharness.scoring import Outcomes, Scorer

LEAST_SECONDS, LEAST_SECONDS_BY_MEMBERS = 1.5, 0.5
"""A learner is raced only if that could save this much, by the estimate. A few members of an
ensemble cost little and often settle it, so there less will do."""
FEW_ROWS, LEAST_SECONDS_ON_FEW = 2000, 15.0
"""With few training rows the evidence is seldom clear, so more must be at stake."""
MOST_CELLS = 2**26
"""No learner is raced whose candidates give more numbers than this, since a race holds them all."""
SAMPLES_SHARE = 0.4
"""Samples are fitted only if they are estimated to cost at most this share of the whole fit."""
_DIVISORS = (16, 4, 2)
_FEWEST_SAMPLED, _FEWEST_A_CLASS = 150, 5
_FEWEST_MEMBERS = 16
_CARRIED_BY_ROWS, _CARRIED_BY_MEMBERS = 0.7, 0.5
"""Of the ground gained from one sample to the next, how much the step to the whole fit may add.

An average's variance falls as one over its members, which would make the second a third at most.
"""


@dataclass(frozen=True)
class Standing:
    """A candidate's result so far."""

    learner: str
    index: int
    outcomes: "Outcomes"
    score: float
    """Higher is better."""
    rows: int
    """Those that it was fitted on."""
    members: int | None = None
    """Those that it grew, if it is an ensemble that was cut short."""
    gain: float = 0.0
    """Since the sample before."""

    @property
    def still_to_gain(self) -> float:
        return self.gain * (_CARRIED_BY_MEMBERS if self.members else _CARRIED_BY_ROWS)


@dataclass(frozen=True)
class Race:
    scorer: "Scorer"
    sign: int
    outcomes: Callable[[Output, int], "Outcomes"]
    """Of output on the validation rows of the first so many folds."""
    entered: Collection[str]
    """The learners whose candidates may be dropped."""
    kept: Collection[str]
    """Those of which one candidate always finishes."""

    def score(self, outcomes: "Outcomes") -> float | None:
        value = self.scorer.value(outcomes)
        return None if value is None else value * self.sign

    def drops(
        self, standings: Sequence[Standing], rival: Standing, folds: int
    ) -> Iterator[tuple[int, Drop]]:
        """The index of each candidate that will not catch the rival, with the evidence."""
        for one in standings:
            catching_up = max(one.still_to_gain - rival.still_to_gain, 0)
            if rival.score - one.score <= catching_up:
                continue
            better, worse = (rival.outcomes, one.outcomes)[:: self.sign]
            found = self.scorer.difference(better, worse, Drop.ALPHA)
            if found.low is None or found.approximate or found.low <= catching_up:
                continue
            drop = Drop(
                rows=one.rows,
                members=one.members,
                folds=folds,
                score=one.score * self.sign,
                rival=rival.learner,
                rival_candidate=rival.index,
                behind=Estimate(**dict(found)),
                catching_up=catching_up,
            )
            yield one.index, drop


def leader(standings: Sequence[Standing]) -> Standing:
    """The earliest wins a tie."""
    return max(standings, key=lambda one: one.score)


def sampled_members(members: int) -> list[int]:
    """A thirty-second and an eighth of a large ensemble; or none, if that would spare too few."""
    more = max(members // 8, _FEWEST_MEMBERS)
    counts = [more // 4, more]
    return counts if sum(counts) <= SAMPLES_SHARE * members else []


def sampled_rows(workload: Workload, train: np.ndarray, seed: int) -> list[np.ndarray]:
    """A sixteenth, a quarter and half of the rows, each within the next; or none, if too few.

    Each has every class, in its proportion. Groups may be cut, since no sample is scored on.
    """
    fewest = max(_FEWEST_SAMPLED, _FEWEST_A_CLASS * len(workload.problem.classes))
    if len(train) // _DIVISORS[0] < fewest:
        return []
    rows = np.random.default_rng(seed).permutation(train)
    strata = pd.Series(workload.labels(rows) if workload.problem.classes else np.zeros(len(rows)))
    classes = strata.groupby(strata)
    share = (classes.cumcount() / classes.transform("size")).to_numpy()
    return [np.sort(rows[share < 1 / divisor]) for divisor in _DIVISORS]
