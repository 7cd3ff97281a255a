"""What one model did on one set of items: all that a scorer sees."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self, TypeVar

import numpy as np

from evalharness.core import Problem
from evalharness.stats import Grouping

if TYPE_CHECKING:
    import pandas as pd

UNSCORED = -1
OUTSIDE = -2
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Outcomes:
    problem: Problem
    target: np.ndarray
    """Codes into `problem.classes`, or numbers for regression. Zeros where there is none."""
    prediction: np.ndarray
    """Codes, with UNSCORED for none and OUTSIDE for an unknown label; numbers, with NaN for none;
    or for detection, each image's boxes as the bytes of `detection.BOX` records."""
    probabilities: np.ndarray | None = None
    """Items by classes, in the order of `problem.classes`. A row of NaN is unscored."""
    decisions: np.ndarray | None = None
    """Like `probabilities`, from a model whose scores only rank."""
    groups: np.ndarray | None = None
    moments: np.ndarray | None = field(default=None, kw_only=True)
    """Numbers that put the items in order of time, if the split went by time."""
    silhouettes: np.ndarray | None = None
    """For a clustering, whose predictions are cluster numbers."""
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    """The columns of the problem's named scores."""
    dollars: np.ndarray | None = field(default=None, kw_only=True)
    seconds: np.ndarray | None = field(default=None, kw_only=True)
    megabytes: np.ndarray | None = field(default=None, kw_only=True)
    at_best: bool | None = None
    """Whether gaps in those are to be taken at their best, or at their worst."""
    weights: np.ndarray | None = None
    """How much each item counts, above 0. None where all count alike."""
    table: "pd.DataFrame | None" = field(default=None, kw_only=True, repr=False)
    """Other columns, for a scorer that asks for them. `take` leaves it whole."""
    places: np.ndarray | None = field(default=None, kw_only=True, repr=False)
    """Each item's row of `table`."""
    _derived: dict[Callable[..., Any], Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.prediction)

    def take(self, items: np.ndarray) -> Self:
        """The items at these indices, or under this mask."""
        arrays: dict[str, Any] = {
            one.name: array[items]
            for one in fields(self)
            if isinstance(array := getattr(self, one.name), np.ndarray)
        }
        scores = {name: column[items] for name, column in self.scores.items()}
        return replace(self, **arrays, scores=scores)

    def beside(self, table: "pd.DataFrame | None") -> Self:
        """With other columns of the same items."""
        return replace(self, table=table, places=np.arange(len(self)))

    def derived(self, work: Callable[[Self], T]) -> T:
        """`work(self)`, done once however many scorers ask."""
        if work not in self._derived:
            self._derived[work] = work(self)
        return self._derived[work]

    @cached_property
    def unscored(self) -> np.ndarray:
        """Items that lack an answer, or all or part of a named score."""
        found = self.problem.type.unscored(self)
        for name, column in self.scores.items():
            if name.startswith(("score:", "least:")):
                found = found | (np.isnan(column) == name.startswith("score:"))
        return found

    @cached_property
    def correct(self) -> np.ndarray:
        """Which items are right, for classification and graded items. Unscored ones are not."""
        return self.problem.type.correct(self)

    @cached_property
    def grouping(self) -> Grouping:
        return Grouping.of(self.groups, len(self)).in_time(self.moments).weighted(self.weights)

    @cached_property
    def support(self) -> np.ndarray:
        """The number of targets in each class."""
        return np.bincount(self.target, minlength=len(self.problem.classes))

    @property
    def ranking(self) -> np.ndarray | None:
        return self.decisions if self.probabilities is None else self.probabilities

    @cached_property
    def unranked(self) -> np.ndarray:
        """Items with no probabilities or decisions, from a model that gives them."""
        if self.ranking is None:
            return np.zeros(len(self), bool)
        missing = np.isnan(self.ranking)
        return missing.any(axis=1) if missing.any() else np.zeros(len(self), bool)

    @property
    def incomplete(self) -> np.ndarray:
        """Items that are unscored or unranked: those that a best or worst case fills in."""
        return self.unscored | self.unranked

    @property
    def positive(self) -> int:
        """The code of the positive class."""
        return self.problem.classes.index(self.problem.positive or "")


def resolved(outcomes: Outcomes, best: bool) -> Outcomes | None:
    """The outcomes with each unscored item at its best or worst; None where that is unbounded."""
    outcomes = replace(outcomes, at_best=best) if outcomes.scores else outcomes
    if outcomes.problem.headline:
        return outcomes
    if not outcomes.incomplete.any():
        return outcomes
    return outcomes.problem.type.resolved(outcomes, best)


def wrong_labels(outcomes: Outcomes) -> np.ndarray:
    """For each item a harmful wrong class: the positive one, or else the rarest."""
    support = outcomes.support.astype(float)
    support[support == 0] = np.inf
    if outcomes.problem.positive is not None:
        support[outcomes.positive] = 0
    first, second = [*np.argsort(support, kind="stable")[:2], OUTSIDE][:2]
    return np.where(outcomes.target == first, second, first)


def unscored_lots(outcomes: Outcomes, about: int) -> list[np.ndarray]:
    """The unscored items of each class. Fewer classes than `about` are each cut into several."""
    rows = np.flatnonzero(outcomes.unscored)
    rows = rows[np.argsort(outcomes.target[rows], kind="stable")]
    classes = np.split(rows, np.flatnonzero(np.diff(outcomes.target[rows])) + 1)
    parts = max(about // len(classes), 1)
    return [lot for own in classes for lot in np.array_split(own, min(parts, len(own)))]


def resolved_labels(outcomes: Outcomes, best: bool) -> Outcomes:
    return filled_with(outcomes, outcomes.target if best else wrong_labels(outcomes))


def filled_with(outcomes: Outcomes, labels: np.ndarray) -> Outcomes:
    """Each item that lacks an answer takes its one of these, with full confidence."""
    filled = replace(outcomes, prediction=np.where(outcomes.unscored, labels, outcomes.prediction))
    if outcomes.ranking is None:
        return filled
    rows = np.flatnonzero(outcomes.incomplete)
    # The other classes stand just above the floor, so that a wrong item's target ranks last.
    floor, rest, top = (-1e300, 1e300, 1e300) if outcomes.probabilities is None else (0, 1e-300, 1)
    ranking = outcomes.ranking.astype(float)
    is_right = labels[rows] == outcomes.target[rows]
    ranking[rows] = np.where(is_right, floor, rest)[:, None]
    ranking[rows, np.maximum(labels[rows], 0)] = top
    ranking[rows, outcomes.target[rows]] = np.where(is_right, top, floor)
    if outcomes.probabilities is None:
        return replace(filled, decisions=ranking)
    return replace(filled, probabilities=ranking)
