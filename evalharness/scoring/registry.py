"""Every scorer by name, and which of them a problem gets."""

import re

from evalharness.core import InputError, Problem, Registry, listed, unknown
from evalharness.core.problem import kinds
from evalharness.scoring.base import Scorer
from evalharness.scoring.corrected import Corrected, as_judged, judged_name, score_meant
from evalharness.scoring.labels import LABEL_SCORERS
from evalharness.scoring.losses import pinball
from evalharness.scoring.named import awaited, named_scorer
from evalharness.scoring.probabilities import top_k_error
from evalharness.scoring.resources import RESOURCES
from evalharness.scoring.win_rates import against_opponent

TOP_K = re.compile(r"top([1-9][0-9]{0,8})_error")
PINBALL = re.compile(r"pinball_([1-9][0-9]?)")
LATER = {"expected_cost", "selection_rate", "poisson_deviance", "pinball", "mape", *RESOURCES}
LATER |= {"micro_f1", "exact_match"}
"""Built-in metrics whose names were free in 0.1.0. A user's scorer may have one, and then wins."""
BUILT_IN = {one.name: one for kind in kinds().values() for one in kind.scorers()} | RESOURCES
BUILT_IN |= {one.name: one for one in LABEL_SCORERS}  # which other kinds have versions of


class _Scorers(Registry[Scorer]):
    def __missing__(self, name: str) -> Scorer:
        for pattern, make in ((TOP_K, top_k_error), (PINBALL, pinball)):
            if match := pattern.fullmatch(name):
                return make(int(match[1]))
        return BUILT_IN.get(name) or super().__missing__(name)


SCORERS: Registry[Scorer] = _Scorers("metric")
SCORERS.update({name: one for name, one in BUILT_IN.items() if name not in LATER})


def default_metrics(problem: Problem) -> list[str]:
    """The built-in metrics that apply to a problem, the one that selects first."""
    named = [*problem.scores, *(judged_name(score, problem) for score in problem.reviewed)]
    if problem.headline:
        return list(dict.fromkeys([problem.headline, *named]))
    own = [one.name for one in problem.type.scorers() if one.is_default and not one.misfit(problem)]
    return list(dict.fromkeys([*own, *named]))


def find_scorer(name: str, problem: Problem) -> Scorer:
    """The scorer of that name, provided that it applies to the problem."""
    for score in problem.reviewed:
        if name == judged_name(score, problem) and name not in problem.scores:
            return as_judged(name, _uncorrected(score, problem))
    found = _uncorrected(name, problem)
    is_reviewed = problem.reviewed and score_meant(name, problem) in problem.reviewed
    return Corrected.of(found, problem) if is_reviewed else found


def _uncorrected(name: str, problem: Problem) -> Scorer:
    if problem.awaits_scores:
        return awaited(name, problem)
    if (problem.headline or name in problem.scores) and (named := named_scorer(name, problem)):
        return against_opponent(named, problem)
    if problem.headline and name in RESOURCES:
        return RESOURCES[name]
    if problem.headline:
        raise unknown("metric of this task called", name, problem.scores)
    if name in LATER:
        found = SCORERS[name] if name in SCORERS else BUILT_IN[name]
    else:
        own = (one for one in problem.type.scorers() if one.name == name)
        found = next(own, None) or SCORERS[name]
    if reason := found.misfit(problem):
        others = default_metrics(problem)
        advice = f" These apply: {listed(others, 20)}." if others else ""
        raise InputError(f"The metric {name} does not apply: {reason}.{advice}")
    return found
