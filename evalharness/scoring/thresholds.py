"""From the probability of the positive class to a label, and where to draw the line."""

from dataclasses import dataclass, replace

import numpy as np

from evalharness.core.operating import Constraint
from evalharness.scoring.base import Scorer
from evalharness.scoring.outcomes import UNSCORED, Outcomes
from evalharness.scoring.registry import find_scorer

MOST_CUTS = 100


def labels_at(chances: np.ndarray, threshold: float | np.ndarray, positive: int) -> np.ndarray:
    """Class codes: the positive one wherever its probability reaches the threshold."""
    labels = np.where(chances >= threshold, positive, 1 - positive)
    return np.where(np.isnan(chances), UNSCORED, labels)


def cuts(chances: np.ndarray, is_positive: np.ndarray) -> np.ndarray:
    """The thresholds worth trying, highest first: midway from a positive down to a negative."""
    values, places = np.unique(chances, return_inverse=True)
    positives, negatives = (
        np.bincount(places, among, len(values)) > 0 for among in (is_positive, ~is_positive)
    )
    corners = np.flatnonzero(positives[1:] & negatives[:-1])
    if len(corners) > MOST_CUTS:
        corners = corners[np.linspace(0, len(corners) - 1, MOST_CUTS).round().astype(int)]
    lower, upper = values[corners], values[corners + 1]
    middles = np.maximum((lower + upper) / 2, np.nextafter(lower, 1))
    return np.concatenate([[1.0], middles[::-1], [0.0]])


@dataclass(frozen=True)
class Aim:
    """The best figure among the thresholds that meet a constraint, if there is one."""

    scorer: Scorer
    constraint: Constraint | None = None

    def best(self, outcomes: Outcomes, chances: np.ndarray) -> tuple[float, bool]:
        """The threshold, and whether it meets the constraint. If none does, the nearest."""
        problem, positive, wanted = outcomes.problem, outcomes.positive, self.constraint
        sign = -1 if self.scorer.direction(problem) else 1
        bounded = find_scorer(wanted.metric, problem) if wanted else self.scorer

        def faults(cut: float) -> tuple[float, float]:
            said = replace(outcomes, prediction=labels_at(chances, cut, positive))
            value = self.scorer.value(said)
            shortfall = wanted.shortfall(bounded.value(said)) if wanted else 0
            return shortfall, np.inf if value is None else float(f"{sign * value:.12g}")

        cut = float(min(cuts(chances, outcomes.target == positive), key=faults))
        return cut, not faults(cut)[0]

    def cross_fitted(
        self, outcomes: Outcomes, chances: np.ndarray, parts: np.ndarray
    ) -> np.ndarray:
        """For each item, the threshold that the other parts choose: its own label has no say."""
        found = np.full(len(outcomes), 0.5)
        for part in np.unique(parts):
            if (others := parts != part).any():
                found[~others] = self.best(outcomes.take(others), chances[others])[0]
        return found
