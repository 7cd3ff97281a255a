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
        if not (outcomes.problem.type.predicts_classes and outcomes.unscored.any()):
            return super().resolved(outcomes, best)
        return outcomes.derived(self._best if best else self._worst)

    @property
    def _better(self) -> int:
        return -1 if self.higher_is_better is False else 1

    def _best(self, outcomes: Outcomes) -> Outcomes | None:
        return self._search(outcomes, outcomes.target, self._better)

    def _worst(self, outcomes: Outcomes) -> Outcomes | None:
        return self._search(outcomes, wrong_labels(outcomes), -self._better)

    def _search(self, outcomes: Outcomes, labels: np.ndarray, sign: int) -> Outcomes | None:
        """From these labels, towards the greatest value times `sign`."""

        def merit(tried: np.ndarray) -> float:
            with suppress(InputError):
                if (value := self.value(filled_with(outcomes, tried))) is not None:
                    return sign * value
            return -np.inf

        choices, lots = labels_to_try(outcomes), unscored_lots(outcomes, MOST)
        for first in range(min(len(lots), MOST)):
            lot = np.isin(np.arange(len(outcomes)), np.concatenate(lots[first::MOST]))
            labels = max([labels, *(np.where(lot, one, labels) for one in choices)], key=merit)
        return filled_with(outcomes, labels)


def labels_to_try(outcomes: Outcomes) -> np.ndarray:
    by_size = np.argsort(outcomes.support, kind="stable")
    return np.unique([*by_size[: MOST // 2], *by_size[-MOST // 2 :]])
