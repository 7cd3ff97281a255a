"""Items whose answers come already marked, by a grader, a judge or a person."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalharness import scoring
from evalharness.core import Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.core.settings import Settings
    from evalharness.runner.importing import ScoreOptions
    from evalharness.runner.importing.pairing import Answers
    from evalharness.scoring import Outcomes, Scorer


class Marked(Kind):
    answer, unit = "score", "item"
    is_marked = True

    def read_target(self, column: pd.Series, settings: Settings) -> tuple[Problem, pd.Series]:
        scale = settings.model_dump(include={"higher_is_better", "bounds"})
        return Problem(kind=self.name, **scale, awaits_scores=True), column


@kind
class Score(Marked):
    """Any number for each item, with a declared direction."""

    name, declares = "score", ("higher_is_better", "bounds", "weight")

    def scorers(self) -> list[Scorer]:
        return [scoring.numeric.SCORE]

    def imported(self, answers: Answers, options: ScoreOptions) -> Problem:
        from evalharness.runner.importing.kinds import as_scores

        return as_scores(answers, options)

    def extreme(self, outcomes: Outcomes, best: bool) -> float | None:
        bounds, higher_is_better = outcomes.problem.bounds, outcomes.problem.higher_is_better
        return bounds[best == higher_is_better] if bounds and higher_is_better is not None else None

    def item_figures(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        return {"Score": outcomes.prediction}


@kind
class Graded(Marked):
    """Right or wrong: a score of 1 or 0."""

    name, declares = "graded", ("weight",)
    is_right_or_wrong = True

    def scorers(self) -> list[Scorer]:
        return [scoring.labels.ACCURACY]

    def imported(self, answers: Answers, options: ScoreOptions) -> Problem:
        from evalharness.runner.importing.kinds import as_grades

        return as_grades(answers, options)

    def correct(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.prediction == 1

    def extreme(self, outcomes: Outcomes, best: bool) -> float:
        return float(best)
