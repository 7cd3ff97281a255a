"""Each item is an image, with boxes to find."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from evalharness.core import Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import pandas as pd

    from evalharness.scoring import Outcomes, Scorer


@kind
class Detection(Kind):
    name = "detection"

    def scorers(self) -> list[Scorer]:
        from evalharness.scoring.detection import DETECTION_SCORERS

        return DETECTION_SCORERS

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        from evalharness.scoring import Outcomes

        target, count = (block[name].to_numpy(float) for name in ("target", "prediction"))
        return Outcomes(problem, target, count, matches=block.matches.to_numpy())

    def detail(self, outcomes: Outcomes) -> dict[str, Any]:
        from evalharness.scoring.detection import precision_by_class

        return {"per_class": precision_by_class(outcomes)}
