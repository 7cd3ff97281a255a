"""Scores that go by names of their own. Each is the mean of a column of the predictions.

A source declares them in `Problem.scores`, and gives these columns for each name:

- `score:NAME`: each item's value; empty if it is unscored, and `APART` if the score is not of it.
- `least:NAME`, `most:NAME`: where an item was scored only in part, the range of its true value.
- `epochs:NAME`: a JSON list of the values, one for each epoch, that were reduced to a score.
- `among:NAME`, `slack:NAME`: only where the figure is no mean, and the values are `stats.shares`.
"""

import json
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from evalharness.core import Difference, Estimate, InputError, Problem, listed
from evalharness.core.problem import NamedScore
from evalharness.scoring.base import E, Scorer, Undefined
from evalharness.scoring.numeric import SCORE
from evalharness.scoring.outcomes import Outcomes
from evalharness.stats import (
    UNBOUNDED,
    Jackknife,
    jackknifed,
    paired_jackknifed,
    paired_proportions,
    proportion,
)
from evalharness.stats.shares import widened

APART = math.inf
_ROUNDING = 1e-6
_PASS_AT = re.compile(r"(?:(.+)\.)?pass(?:_at_|@)([1-9]\d{0,5})")


class Marks(NamedTuple):
    score: np.ndarray
    least: np.ndarray
    most: np.ndarray
    among: np.ndarray
    slack: np.ndarray

    @property
    def are_shares(self) -> bool:
        return not np.isnan(self.among).all()

    def at(self, is_most: bool, bounds: tuple[float, float]) -> np.ndarray | None:
        """The values with each gap at one extreme; None if there is no such limit."""
        end = self.most if is_most else self.least
        gaps = np.isnan(self.score) | ~np.isnan(end)
        filling = np.where(np.isnan(end), bounds[is_most], np.clip(end, *bounds))
        if gaps.any() and (self.are_shares or np.isinf(filling[gaps]).any()):
            return None
        return np.where(gaps, filling, self.score)


@dataclass(frozen=True, eq=False)
class Named(Scorer):
    """`function` gives the items' `Marks`."""

    counts_gaps_as_wrong: bool = False
    is_of_every_item: bool = False
    missing: str | None = None

    def _usable(self, *models: Outcomes) -> tuple[Outcomes, ...]:
        """The items that have a value for every model, with that value as their prediction."""
        every = [self.function(model) for model in models]
        values = list(map(self._values, every, (model.at_best for model in models)))
        kept = np.logical_and.reduce(np.isfinite(values))
        if not kept.any():
            raise Undefined(self.missing or "no item has this score")
        if any(marks.are_shares and (marks.among[kept] != kept.sum()).any() for marks in every):
            raise Undefined("it is the task's own function, known only for a whole set of items")
        means = (own[kept] for own, one in zip(values, every, strict=True) if not one.are_shares)
        if any((abs(own - own.clip(*self.bounds)) > _ROUNDING).any() for own in means):
            raise Undefined("some of its values lie outside the range that is declared")
        slacks = ({"slack": marks.slack} if marks.are_shares else {} for marks in every)
        return tuple(
            replace(model, prediction=own, scores=slack).take(kept)
            for model, own, slack in zip(models, values, slacks, strict=True)
        )

    def gaps(self, outcomes: Outcomes) -> np.ndarray:
        """The items that lack all or part of this score, whatever their others."""
        marks = self.function(outcomes)
        return np.isnan(marks.score) | ~np.isnan(marks.least)

    def _values(self, marks: Marks, at_best: bool | None) -> np.ndarray:
        if not self.is_of_every_item and np.isnan([marks.score, marks.least]).all():
            return marks.score
        if at_best is None:
            filled = marks.at(False, self.bounds) if self.counts_gaps_as_wrong else None
            return marks.score if filled is None else filled
        filled = marks.at(at_best == (self.higher_is_better is not False), self.bounds)
        if filled is None:
            raise Undefined("an unscored item could have any value")
        return filled

    def _value(self, outcomes: Outcomes, /) -> float:
        return float(outcomes.prediction.mean())

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        if self._is_rate(outcomes):
            return proportion(outcomes.prediction == 1, outcomes.grouping, alpha)
        found = jackknifed(self._mean(outcomes), outcomes.grouping, alpha, self.bounds)
        return self._with_slack(found, alpha, self.bounds, outcomes)

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        groups, span = candidate.grouping, self.bounds[1] - self.bounds[0]
        if self._is_rate(candidate) and self._is_rate(baseline):
            hits = candidate.prediction == 1, baseline.prediction == 1
            return paired_proportions(*hits, groups, alpha)
        means = self._mean(candidate), self._mean(baseline)
        found = paired_jackknifed(*means, groups, alpha, self.bounds)
        return self._with_slack(found, alpha, (-span, span), candidate, baseline)

    def _is_rate(self, outcomes: Outcomes) -> bool:
        is_whole = bool(np.isin(outcomes.prediction, (0, 1)).all())
        return is_whole and self.bounds == (0, 1) and not outcomes.scores

    def _mean(self, outcomes: Outcomes) -> Jackknife:
        # An item's share may lie beyond the bounds of the figure itself.
        return Jackknife.of_mean(outcomes.prediction, UNBOUNDED if outcomes.scores else self.bounds)

    def _with_slack(
        self, found: E, alpha: float, bounds: tuple[float, float], *models: Outcomes
    ) -> E:
        slacks = [model.scores["slack"][0] for model in models if model.scores]
        return widened(found, math.hypot(*slacks), alpha, bounds) if slacks else found

    def _doubt(self, outcomes: Outcomes) -> str | None:
        fewest = Scorer.fewest if outcomes.scores else SCORE.fewest * (not self._is_rate(outcomes))
        return Scorer._doubt(replace(self, fewest=fewest), outcomes)


def names_for(wanted: str, scores: dict[str, NamedScore]) -> list[str]:
    """A score is known by its name, or by any of its words in order, with dots between."""
    if wanted in scores:
        return [wanted]
    return [name for name, one in scores.items() if wanted in one.spellings]


def named_scorer(name: str, problem: Problem) -> Scorer | None:
    found = list(dict.fromkeys(names_for(name, problem.scores)))
    if len(found) != 1 and problem.scores and (match := _PASS_AT.fullmatch(name)):
        return _pass_at(name, match[1] or problem.headline or "", int(match[2]), problem)
    if len(found) > 1:
        raise InputError(f"{name} could mean {listed(found)}. Name one of them.")
    if not found:
        return None
    score = problem.scores[found[0]]
    column = score.same_as or found[0]

    def marks(outcomes: Outcomes) -> Marks:
        none = np.full(len(outcomes), np.nan)
        return Marks(*(outcomes.scores.get(f"{field}:{column}", none) for field in Marks._fields))

    return _scorer(name, score, problem, marks)


def awaited(name: str, problem: Problem) -> Scorer:
    """Stands in for a score until its task has named it. Whoever asks the task checks again."""
    return Scorer(name, "", (problem.kind,), lambda _: None)


def is_absent(name: str, outcomes: Outcomes) -> bool:
    """Whether a score belongs to other items altogether, as a group's does."""
    problem = outcomes.problem
    score = problem.scores.get(name)
    if score is None or score.missing or score.same_as or name == problem.headline:
        return False
    is_derived = score.opponent and name.startswith("win_rate")
    return not is_derived and f"score:{name}" not in outcomes.scores


def _scorer(
    name: str, score: NamedScore, problem: Problem, marks: Callable[[Outcomes], Marks]
) -> Named:
    return Named(
        name,
        score.summary,
        (problem.kind,),
        marks,
        score.higher_is_better,
        score.bounds or UNBOUNDED,
        is_of_every_item=(score.same_as or name) == problem.headline and not score.missing,
        missing=score.missing,
        counts_gaps_as_wrong=score.is_grade,
    )


def _pass_at(name: str, of: str, k: int, problem: Problem) -> Scorer | None:
    """The chance that one of k epochs scores 1 or more, as Inspect's `pass_at` has it."""
    found = names_for(of, problem.scores)
    score = problem.scores[found[0]] if found else None
    if score is None or (score.epochs is None and problem.epochs > 1):
        return None
    if problem.epochs < max(k, 2):
        raise InputError(f"{name} needs {max(k, 2)} epochs or more. Raise --epochs.")

    def chance(passes: np.ndarray, tries: np.ndarray) -> np.ndarray:
        ways = [
            1 - math.comb(n - hits, k) / math.comb(n, k) if n >= k else math.nan
            for hits, n in zip(passes.tolist(), tries.tolist(), strict=True)
        ]
        return np.array(ways)

    def marks(outcomes: Outcomes) -> Marks:
        none, blank = np.full(len(outcomes), np.nan), [None] * problem.epochs
        texts = outcomes.scores.get(f"epochs:{score.epochs}", none)
        values = np.array([json.loads(t) if isinstance(t, str) else blank for t in texts], float)
        passes, gaps = (values >= 1).sum(axis=1), np.isnan(values).sum(axis=1)
        planned = np.full(len(values), problem.epochs)
        least, most = (np.where(gaps, chance(n, planned), none) for n in (passes, passes + gaps))
        return Marks(chance(passes, planned - gaps), least, most, none, none)

    summary = f"The chance that one of {k} epochs passes"
    changes = {"summary": summary, "bounds": (0, 1), "missing": None}
    return _scorer(name, score.model_copy(update=changes), problem, marks)
