"""The extremes of a metric of which nothing is known, found by trying labels on unscored items."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from evalharness.core import InputError
from evalharness.scoring.base import Scorer
from evalharness.scoring.outcomes import Outcomes, filled_with, unscored_lots, wrong_labels

MOST = 20
"""Of labels tried, and of lots that they are tried on: a fraction of the cost of resampling."""


@dataclass(frozen=True, eq=False)
class Searched(Scorer):
    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        """With two classes there is but one wrong label."""
        has_choice = outcomes.problem.type.predicts_classes and len(outcomes.problem.classes) > 2
        if not (has_choice and outcomes.unscored.any()):
            return super().resolved(outcomes, best)
        return outcomes.derived(self._best if best else self._worst)

    def _best(self, outcomes: Outcomes) -> Outcomes:
        return self._search(outcomes, outcomes.target, best=True)

    def _worst(self, outcomes: Outcomes) -> Outcomes:
        return self._search(outcomes, wrong_labels(outcomes), best=False)

    def _search(self, outcomes: Outcomes, labels: np.ndarray, best: bool) -> Outcomes:
        sign = 1 if best == (self.higher_is_better is not False) else -1

        def merit(tried: np.ndarray) -> float:
            with suppress(InputError):
                if (value := self.value(filled_with(outcomes, tried))) is not None:
                    return sign * value
            return -np.inf

        by_size = np.argsort(outcomes.support, kind="stable")
        choices = np.unique([*by_size[: MOST // 2], *by_size[-MOST // 2 :]])
        lots = unscored_lots(outcomes, MOST)
        for first in range(min(len(lots), MOST)):
            lot = np.isin(np.arange(len(outcomes)), np.concatenate(lots[first::MOST]))
            labels = max([labels, *(np.where(lot, one, labels) for one in choices)], key=merit)
        return filled_with(outcomes, labels)
