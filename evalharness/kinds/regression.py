"""Each item has a quantity."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalharness.core import Curve, Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.scoring import Outcomes, Scorer


@kind
class Regression(Kind):
    name = "regression"
    is_supervised = is_quantity = True

    def scorers(self) -> list[Scorer]:
        from evalharness.scoring.numeric import REGRESSION_SCORERS

        return REGRESSION_SCORERS

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        from evalharness.scoring import Outcomes

        return Outcomes(problem, block["target"].to_numpy(float), block.prediction.to_numpy(float))

    def extreme(self, outcomes: Outcomes, best: bool) -> np.ndarray | None:
        return outcomes.target if best else None

    def curves(self, outcomes: Outcomes) -> list[Curve]:
        from evalharness.scoring.curves import residual_curves

        return residual_curves(outcomes)
