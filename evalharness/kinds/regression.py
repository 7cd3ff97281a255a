"""Each item has a quantity."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from evalharness import scoring
from evalharness.core import Curve, Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.core.run import DataSummary
    from evalharness.core.settings import Settings
    from evalharness.runner.importing import ScoreOptions
    from evalharness.runner.importing.pairing import Answers
    from evalharness.scoring import Outcomes, Scorer


@kind
class Regression(Kind):
    name = "regression"
    is_supervised = has_one_target = is_quantity = True
    declares, estimator_type = ("weight",), "regressor"

    def scorers(self) -> list[Scorer]:
        return scoring.numeric.REGRESSION_SCORERS + scoring.losses.LOSSES

    def read_target(self, column: pd.Series, settings: Settings) -> tuple[Problem, pd.Series]:
        from evalharness.data.target import as_quantity

        return Problem(kind=self.name), as_quantity(column, settings.positive)

    def strata(self, unit: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        from evalharness.data.folds import median_quantiles

        return median_quantiles(unit, y, sizes)

    def labels(self, problem: Problem, y: np.ndarray) -> np.ndarray:
        return y.astype(float)

    def imported(self, answers: Answers, options: ScoreOptions) -> Problem:
        from evalharness.runner.importing.kinds import as_quantities

        return as_quantities(answers)

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        return replace(super().outcomes(problem, block), target=block["target"].to_numpy(float))

    def extreme(self, outcomes: Outcomes, best: bool) -> np.ndarray | None:
        return outcomes.target if best else None

    def curves(self, outcomes: Outcomes) -> list[Curve]:
        return scoring.curves.residual_curves(outcomes)

    def item_figures(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        return {"Residual (target minus prediction)": outcomes.target - outcomes.prediction}

    def hub_task(self, data: DataSummary) -> str:
        return "tabular-regression" if data.columns else "other"
