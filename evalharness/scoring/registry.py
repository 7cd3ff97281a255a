"""Every scorer by name, and which of them a problem gets."""

import re

from evalharness.core import InputError, Problem, Registry, listed
from evalharness.scoring.base import Scorer
from evalharness.scoring.clusters import CLUSTER_SCORERS
from evalharness.scoring.detection import DETECTION_SCORERS
from evalharness.scoring.labels import LABEL_SCORERS
from evalharness.scoring.numeric import NUMERIC_SCORERS
from evalharness.scoring.probabilities import PROBABILITY_SCORERS, top_k_error

TOP_K = re.compile(r"top([1-9][0-9]{0,8})_error")


class _Scorers(Registry[Scorer]):
    def __missing__(self, name: str) -> Scorer:
        match = TOP_K.fullmatch(name)
        return top_k_error(int(match[1])) if match else super().__missing__(name)


SCORERS: Registry[Scorer] = _Scorers("metric")
SCORERS.update(
    {
        one.name: one
        for one in LABEL_SCORERS + PROBABILITY_SCORERS + NUMERIC_SCORERS + CLUSTER_SCORERS
    }
)
SCORERS.update({one.name: one for one in DETECTION_SCORERS})

DEFAULT_METRICS: dict[str, list[str]] = {
    "classification": [
        "macro_f1",
        *(one.name for one in LABEL_SCORERS + PROBABILITY_SCORERS if one.name != "macro_f1"),
    ],
    "regression": ["rmse", "mae", "r2"],
    "graded": ["accuracy"],
    "score": ["score"],
    "clustering": [one.name for one in CLUSTER_SCORERS],
    "detection": [one.name for one in DETECTION_SCORERS],
}
"""By kind of problem. The first selects the winner unless the user names another."""


def default_metrics(problem: Problem) -> list[str]:
    """The built-in metrics that apply to a problem, the one that selects first."""
    names = DEFAULT_METRICS.get(problem.kind, [])
    return [name for name in names if SCORERS[name].misfit(problem) is None]


def find_scorer(name: str, problem: Problem) -> Scorer:
    """The scorer of that name, provided that it applies to the problem."""
    found = SCORERS[name]
    if reason := found.misfit(problem):
        others = default_metrics(problem)
        advice = f" These apply: {listed(others, 20)}." if others else ""
        raise InputError(f"The metric {name} does not apply: {reason}.{advice}")
    return found
