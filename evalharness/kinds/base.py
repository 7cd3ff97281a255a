"""What a kind of problem decides. The defaults suit a number for each item."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from evalharness.core import Curve, Problem, Registry

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.scoring import Outcomes, Scorer


class Kind:
    name: str
    answer = "prediction"
    """The column of the predictions that holds a model's answer, and is empty without one."""
    is_supervised = False
    """Learners are fitted to a table's target."""
    predicts_classes = False
    """An answer is one of the problem's classes."""
    is_quantity = False
    """Target and answer are numbers on one scale, so an error has a size."""
    is_right_or_wrong = False
    """`correct` has a meaning."""
    is_marked = False
    """An answer comes with its mark, so there is no target to check and nothing to fit."""
    is_poolable = True
    """An answer means the same whichever fit gave it, so folds pool and runs pair."""
    evidence = "evalharness.decide.prediction_evidence:PredictionEvidence"
    """The `Evidence` by which its runs are compared, judged and verified."""

    def scorers(self) -> list[Scorer]:
        """The default metrics. The first selects the winner unless the user names another."""
        return []

    def columns(self, problem: Problem, output: Any) -> dict[str, Any]:
        """A learner's `Output` as columns of the predictions."""
        return {self.answer: output.prediction}

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        """One model's stored columns as the arrays that scorers see."""
        import numpy as np

        from evalharness.scoring import Outcomes

        return Outcomes(problem, np.zeros(len(block)), block[self.answer].to_numpy(float))

    def unscored(self, outcomes: Outcomes) -> np.ndarray:
        import numpy as np

        return np.isnan(outcomes.prediction)

    def correct(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.prediction == outcomes.target

    def extreme(self, outcomes: Outcomes, best: bool) -> np.ndarray | float | None:
        """The best or worst answer that each item could have; None if there is no limit."""
        return None

    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes | None:
        """The outcomes with each unscored item at that extreme."""
        import numpy as np

        filling = self.extreme(outcomes, best)
        if filling is None or np.isinf(filling).any():
            return None
        filled = np.where(outcomes.unscored, filling, outcomes.prediction)
        return replace(outcomes, prediction=filled)

    def detail(self, outcomes: Outcomes) -> dict[str, Any]:
        """Fields of `Detail` to store beside the metrics."""
        return {}

    def curves(self, outcomes: Outcomes) -> list[Curve]:
        """The charts of how a model errs."""
        return []


KINDS: Registry[Kind] = Registry("kind of problem")
K = TypeVar("K", bound=type[Kind])


def kind(definition: K) -> K:
    """Register a subclass of `Kind` under its `name`."""
    KINDS[definition.name] = definition()
    return definition
