"""What a model's mistakes cost."""

import numpy as np

from evalharness.core import Problem
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.shapes import Smooth
from evalharness.stats import Jackknife


def _cost(outcomes: Outcomes) -> Jackknife:
    problem = outcomes.problem
    costs = np.array([problem.costs[name] for name in problem.classes])
    paid = costs[outcomes.target] * ~outcomes.correct
    return Jackknife.of_mean(paid, (0, costs.max()), outcomes.weights)


class Cost(Smooth):
    def range(self, problem: Problem) -> tuple[float, float]:
        return 0, max(problem.costs.values())


EXPECTED_COST = Cost(
    "expected_cost",
    "Mean cost of an item, by --costs",
    ("classification",),
    _cost,
    higher_is_better=False,
    objection=lambda problem: None if problem.costs else "it needs --costs, such as fn=10,fp=1",
)
