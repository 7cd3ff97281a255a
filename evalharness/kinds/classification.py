"""Each item belongs to one of some classes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from evalharness import scoring
from evalharness.core import Curve, Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.core.run import DataSummary
    from evalharness.core.settings import Settings
    from evalharness.learners.output import Output
    from evalharness.runner.importing import ScoreOptions
    from evalharness.runner.importing.pairing import Answers
    from evalharness.scoring import Outcomes, Scorer

MOST_CLASSES_IN_DETAIL = 100


@kind
class Classification(Kind):
    name = "classification"
    is_supervised = has_one_target = predicts_classes = names_classes = is_right_or_wrong = True
    declares, estimator_type = ("positive", "weight"), "classifier"

    def scorers(self) -> list[Scorer]:
        every = scoring.labels.LABEL_SCORERS + scoring.probabilities.PROBABILITY_SCORERS
        every += [scoring.costs.EXPECTED_COST, scoring.selection.SELECTION_RATE]
        return sorted(every, key=lambda one: one.name != "macro_f1")

    def read_target(self, column: pd.Series, settings: Settings) -> tuple[Problem, pd.Series]:
        from evalharness.data.target import as_classes

        problem, labels = as_classes(column, self.name, settings.positive)
        return problem.with_costs(settings.costs), labels

    def strata(self, unit: np.ndarray, y: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        from evalharness.data.folds import majority_classes

        return majority_classes(unit, y, sizes)

    def labels(self, problem: Problem, y: np.ndarray) -> np.ndarray:
        from evalharness.learners.output import labels_of

        return labels_of(problem.classes)[y]

    def answers(self, problem: Problem, output: Output) -> dict[str, Any]:
        return scoring.predictions.label_columns(problem, **vars(output))

    def imported(self, answers: Answers, options: ScoreOptions) -> Problem:
        from evalharness.runner.importing.classes import as_classification

        return as_classification(answers, options).with_costs(options.costs)

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        return scoring.predictions.label_outcomes(problem, block)

    def unscored(self, outcomes: Outcomes) -> np.ndarray:
        return outcomes.prediction == scoring.UNSCORED

    def resolved(self, outcomes: Outcomes, best: bool) -> Outcomes:
        return scoring.outcomes.resolved_labels(outcomes, best)

    def detail(self, outcomes: Outcomes, alpha: float) -> dict[str, Any]:
        if len(outcomes.problem.classes) > MOST_CLASSES_IN_DETAIL:
            return {}
        table = scoring.confusion.confusion(outcomes)
        return {"confusion": table, "per_class": scoring.labels.per_class(outcomes, alpha)}

    def curves(self, outcomes: Outcomes) -> list[Curve]:
        return scoring.curves.ranking_curves(outcomes)

    def item_figures(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        if outcomes.probabilities is None:
            return {}
        given = outcomes.probabilities[range(len(outcomes)), outcomes.target]
        return {"Probability of the target": given}

    def hub_task(self, data: DataSummary) -> str:
        if data.image_shape:
            return "image-classification"
        return "tabular-classification" if data.columns else "other"
