"""Each item is an image, with boxes to find."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from evalharness import scoring
from evalharness.core import Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.core.run import DataSummary
    from evalharness.runner.importing import ScoreOptions
    from evalharness.runner.importing.pairing import Answers
    from evalharness.scoring import Outcomes, Scorer


@kind
class Detection(Kind):
    """`truth` is a digest of an image's true boxes; `matches` holds them and a model's own."""

    name, answer, truth = "detection", "matches", "truth"

    def scorers(self) -> list[Scorer]:
        return scoring.detection.DETECTION_SCORERS

    def imported(self, answers: Answers, options: ScoreOptions) -> Problem:
        from evalharness.runner.importing.pairing import pair

        if self.answer not in answers.frame:
            return super().imported(answers, options)
        pair(answers)
        return Problem(kind=self.name)

    def upgraded(self, frame: pd.DataFrame) -> pd.DataFrame:
        if self.truth in frame:
            return frame
        # Format 1 had the digest in `target`, and the number of detections in `prediction`.
        return frame.assign(truth=frame.target.astype(int)).drop(columns=["target", "prediction"])

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        import numpy as np

        return scoring.Outcomes(problem, np.zeros(len(block)), block[self.answer].to_numpy())

    def unscored(self, outcomes: Outcomes) -> np.ndarray:
        """None is: an image without a detection is all misses."""
        import numpy as np

        return np.zeros(len(outcomes), bool)

    def detail(self, outcomes: Outcomes, alpha: float) -> dict[str, Any]:
        return {"per_class": scoring.detection.precision_by_class(outcomes, alpha)}

    def item_figures(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        counts = self.exported(outcomes)
        names = {"True boxes": "target", "Misses": "misses", "False positives": "false_positives"}
        return {title: counts[name] for title, name in names.items()}

    def exported(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        return scoring.detection.counts_by_image(outcomes)

    def hub_task(self, data: DataSummary) -> str:
        return "object-detection"
