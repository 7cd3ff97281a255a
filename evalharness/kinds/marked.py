"""Items whose answers come already marked, by a grader, a judge or a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import numpy as np

    from evalharness.scoring import Outcomes, Scorer


@kind
class Score(Kind):
    """Any number for each item, with a declared direction."""

    name = answer = "score"
    is_marked = True

    def scorers(self) -> list[Scorer]:
        from evalharness.scoring.numeric import SCORE

        return [SCORE]

    def extreme(self, outcomes: Outcomes, best: bool) -> float | None:
        bounds, higher_is_better = outcomes.problem.bounds, outcomes.problem.higher_is_better
        return bounds[best == higher_is_better] if bounds and higher_is_better is not None else None


@kind
class Graded(Kind):
    """Right or wrong: a score of 1 or 0."""

    name, answer = "graded", "score"
    is_marked = is_right_or_wrong = True

    def scorers(self) -> list[Scorer]:
        from evalharness.scoring.labels import ACCURACY

        return [ACCURACY]

    def correct(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.prediction == 1

    def extreme(self, outcomes: Outcomes, best: bool) -> float:
        return float(best)
