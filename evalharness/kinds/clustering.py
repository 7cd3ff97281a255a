"""Items fall into clusters that nobody named. A target, if any, only judges them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evalharness import scoring
from evalharness.core import Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from evalharness.core.settings import Settings
    from evalharness.learners.output import Output
    from evalharness.runner.experiment import Experiment
    from evalharness.scoring import Outcomes, Scorer


@kind
class Clustering(Kind):
    """`prediction` is a cluster's number, and `score` the item's silhouette."""

    name, answer_title = "clustering", "Cluster"
    is_poolable = False  # two fits number their clusters differently

    def scorers(self) -> list[Scorer]:
        return scoring.clusters.CLUSTER_SCORERS

    def read_target(self, column: pd.Series, settings: Settings) -> tuple[Problem, pd.Series]:
        from evalharness.data.target import FEW_VALUES, as_classes

        if column is None or (column.dtype.kind == "f" and column.nunique() > FEW_VALUES):
            return Problem(kind=self.name), column
        return as_classes(column, self.name, settings.positive)

    def extras(self, output: Output, experiment: Experiment, rows: np.ndarray) -> dict[str, Any]:
        from evalharness.learners.silhouettes import silhouettes

        training = experiment.features(experiment.split.development[experiment.split.folds[0][0]])
        return {"silhouettes": silhouettes(training, experiment.features(rows), output.prediction)}

    def columns(self, output: Output, experiment: Experiment, rows: np.ndarray) -> dict[str, Any]:
        fit = self.extras(output, experiment, rows)["silhouettes"]
        return {"prediction": output.prediction, "score": fit}

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        found = replace(super().outcomes(problem, block), silhouettes=block.score.to_numpy(float))
        if problem.classes:
            return replace(found, target=scoring.predictions.class_codes(block["target"], problem))
        return found

    def item_figures(self, outcomes: Outcomes) -> dict[str, np.ndarray]:
        return {} if outcomes.silhouettes is None else {"Silhouette": outcomes.silhouettes}
