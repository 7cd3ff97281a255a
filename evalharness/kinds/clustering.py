"""Items fall into clusters that nobody named. A target, if any, only judges them."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from evalharness.core import Problem
from evalharness.kinds.base import Kind, kind

if TYPE_CHECKING:
    import pandas as pd

    from evalharness.scoring import Outcomes, Scorer


@kind
class Clustering(Kind):
    """`prediction` is a cluster's number, and `score` the item's silhouette."""

    name = "clustering"
    is_poolable = False  # two fits number their clusters differently

    def scorers(self) -> list[Scorer]:
        from evalharness.scoring.clusters import CLUSTER_SCORERS

        return CLUSTER_SCORERS

    def outcomes(self, problem: Problem, block: pd.DataFrame) -> Outcomes:
        from evalharness.scoring.predictions import class_codes

        found = replace(super().outcomes(problem, block), silhouettes=block.score.to_numpy(float))
        if problem.classes:
            return replace(found, target=class_codes(block["target"], problem))
        return found
