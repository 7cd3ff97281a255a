"""A run's operating point: its options checked, and a threshold chosen on validation rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from evalharness.core import InputError, Problem, listed
from evalharness.core.errors import counted
from evalharness.core.operating import TUNE
from evalharness.core.settings import Settings
from evalharness.data.folds import FOLDS, Fold, dealt
from evalharness.data.labels import conventional_positive
from evalharness.learners import Output, Workload
from evalharness.scoring import Outcomes, Scorer, find_scorer
from evalharness.scoring.costs import EXPECTED_COST
from evalharness.scoring.probing import depends_on_labels, depends_on_positive
from evalharness.scoring.thresholds import Aim, labels_at


def check_operating_point(settings: Settings, problem: Problem, metric: Scorer) -> None:
    if settings.calibrate and not problem.type.predicts_classes:
        raise InputError(f"--calibrate is for classes, and this is a {problem.kind} problem.")
    flags = {
        "--threshold": settings.threshold,
        "--costs": settings.costs,
        "--fitted-threshold": settings.fitted_thresholds,
    }
    if not (given := [flag for flag in flags if flags[flag]]):
        return
    if not problem.type.predicts_classes or len(problem.classes) != 2:
        found = problem.kind
        if problem.type.predicts_classes:
            found = counted(len(problem.classes), "class")
        raise InputError(f"{given[0]} is for two classes, and this is a problem of {found}.")
    if wanted := settings.constraint:
        bounded = find_scorer(wanted.metric, problem)
        low, high = bounded.range(problem)
        if not depends_on_labels(bounded, problem):
            raise InputError(f"No threshold changes {wanted.metric}. Bound another metric.")
        if not low <= wanted.bound <= high:
            raise InputError(f"{wanted.metric} runs from {low:g} to {high:g}. Bound it in between.")
    is_guessed = settings.positive is None and not conventional_positive(problem.classes)
    is_even_handed = settings.threshold == TUNE and len(given) == 1
    if is_guessed and (not is_even_handed or depends_on_positive(metric, problem)):
        raise InputError(
            f"{given[-1]} depends on which of {listed(map(repr, problem.classes))} is the "
            "positive class. Name it with --positive."
        )


def at_threshold(output: Output, threshold: float | np.ndarray, problem: Problem) -> Output:
    if output.probabilities is None:
        raise InputError("it gives no probabilities, so it cannot take a threshold")
    positive = problem.classes.index(str(problem.positive))
    labels = labels_at(output.probabilities[:, positive], threshold, positive)
    return replace(output, prediction=labels)


def outcomes_on(workload: Workload, rows: np.ndarray, output: Output) -> Outcomes:
    answers = (output.prediction, output.probabilities, output.decisions)
    weights = None if workload.weights is None else workload.weights[rows]
    return Outcomes(workload.problem, np.asarray(workload.target)[rows], *answers, weights=weights)


@dataclass(frozen=True, eq=False)
class Thresholds:
    """For learners' output on these folds' validation rows, one fold after another."""

    rule: float | Aim
    workload: Workload
    folds: list[Fold]
    table: pd.DataFrame | None = None
    """Those rows' other columns, which a scorer may ask for."""

    @classmethod
    def of(
        cls, settings: Settings, metric: Scorer, workload: Workload, folds: list[Fold]
    ) -> Self | None:
        problem = workload.problem
        if settings.fixed_threshold is not None:
            return cls(settings.fixed_threshold, workload, folds)
        if not (settings.threshold or settings.costs):
            return None
        is_of_labels = depends_on_labels(metric, problem)
        if settings.costs and not (settings.threshold == TUNE and is_of_labels):
            metric = EXPECTED_COST
        elif not is_of_labels:
            metric = find_scorer("macro_f1", problem)
        return cls(Aim(metric, settings.constraint), workload, folds)

    def applied(self, output: Output) -> Output:
        """With labels that a chosen threshold does not flatter."""
        problem = self.workload.problem
        if not isinstance(self.rule, Aim):
            return at_threshold(output, self.rule, problem)
        outcomes, chances = self._seen(output)
        thresholds = self.rule.cross_fitted(outcomes, chances, self._parts)
        return replace(output, prediction=labels_at(chances, thresholds, outcomes.positive))

    def chosen(self, output: Output) -> tuple[float, bool]:
        """The threshold to ship, and whether it meets the constraint."""
        if not isinstance(self.rule, Aim):
            return self.rule, True
        return self.rule.best(*self._seen(output))

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.concatenate([scored for _, scored in self.folds])

    @cached_property
    def _parts(self) -> np.ndarray:
        units, target = self.workload.units, np.asarray(self.workload.target)
        return dealt(None if units is None else units[self._rows], target[self._rows], FOLDS)

    def _seen(self, output: Output) -> tuple[Outcomes, np.ndarray]:
        outcomes = outcomes_on(self.workload, self._rows, output)
        chances = np.asarray(output.probabilities)[:, outcomes.positive]
        # A constant differs a little from fold to fold, and no threshold should lie in between.
        folds = np.split(
            chances, np.cumsum([len(scored) for _, scored in self.folds[:-1]], dtype=int)
        )
        is_constant = len(chances) > 2 * len(folds) and not any(np.ptp(fold) for fold in folds)
        return outcomes.beside(self.table), np.full(len(chances), 0.5) if is_constant else chances
