"""From a run's options to its race: which learners enter, and which must finish."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core.policy import Policy
from evalharness.learners import Output, Workload
from evalharness.learners.racing import Race
from evalharness.runner.experiment import Experiment
from evalharness.runner.operating import Thresholds, outcomes_on
from evalharness.scoring import Outcomes
from evalharness.scoring.custom import Custom


def race_of(
    experiment: Experiment, workload: Workload, thresholds: Thresholds | None
) -> Race | None:
    """None where every candidate is to be fitted in full. `thresholds` change what is scored."""
    task, run, split, dataset = (
        experiment.task,
        experiment.run,
        experiment.split,
        experiment.dataset,
    )
    scorer, problem = experiment.scorers[0], workload.problem
    is_higher_better = scorer.direction(problem)
    # A user's scorer is resampled for each interval, which would cost more than it saved.
    is_judged = is_higher_better is not None and not isinstance(scorer, Custom)
    # The first folds in time have the fewest rows, and the period furthest from the test.
    has_fair_heats = not split.is_fit_only and not (dataset.time and split.is_pooled)
    if not (task.race and problem.type.has_one_target and is_judged and has_fair_heats):
        return None
    names = {model.name for model in run.models if model.kind == "learner"}
    asked_for = names if task.learners is not None else set(task.grid)
    kept = asked_for | {str(run.baseline)}
    if run.policy:
        policy = Policy.parse(run.policy.text)
        kept |= {name for name in (policy.candidate, policy.baseline) if name}
    if task.constraint:  # which the leader may turn out not to meet
        kept = names
    # A learner of the user's choice may need its rows unbroken in time.
    entered = names - asked_for if dataset.time else names
    outcomes = _outcomes(experiment, workload, thresholds)
    return Race(scorer, 1 if is_higher_better else -1, outcomes, entered, kept)


def _outcomes(
    experiment: Experiment, workload: Workload, thresholds: Thresholds | None
) -> Callable[[Output, int], Outcomes]:
    dataset, split = experiment.dataset, experiment.split

    @cache
    def on(count: int) -> Callable[[Output], Outcomes]:
        folds = split.folds[:count]
        rows = np.concatenate([scored for _, scored in folds])
        groups, units = pd.factorize(np.asarray(workload.units)[rows])
        times = dataset.frame[dataset.time].take(split.development[rows]) if dataset.time else None
        ties: dict[str, Any] = {
            "groups": groups if len(units) < len(rows) else None,
            "moments": None if times is None else pd.factorize(times, sort=True)[0],
        }
        rule = thresholds and replace(thresholds, folds=folds, table=None)

        def outcomes(output: Output) -> Outcomes:
            if rule and output.probabilities is not None:
                output = rule.applied(output)
            return replace(outcomes_on(workload, rows, output), **ties)

        return outcomes

    return lambda output, count: on(count)(output)
