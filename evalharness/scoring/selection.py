"""How often a model says yes, whatever the truth."""

from dataclasses import replace

import numpy as np

from evalharness.scoring.labels import CLASSIFICATION, needs_positive
from evalharness.scoring.outcomes import OUTSIDE, Outcomes
from evalharness.scoring.shapes import Rate


class Selection(Rate):
    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes:
        """No answer is the right one here, so the extremes are to select all and none."""
        filling = outcomes.positive if best else OUTSIDE
        answers = np.where(outcomes.unscored, filling, outcomes.prediction)
        return replace(outcomes, prediction=answers)


SELECTION_RATE = Selection(
    "selection_rate",
    "Share of items that are predicted positive",
    CLASSIFICATION,
    lambda outcomes: (outcomes.prediction == outcomes.positive, None),
    higher_is_better=None,
    objection=needs_positive,
    is_default=False,
)
