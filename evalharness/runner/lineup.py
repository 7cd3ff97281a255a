"""From a run's options to its learners, and the way in which their candidates are chosen."""

from dataclasses import replace
from typing import Any

from evalharness.core import InputError, listed, require_known
from evalharness.core.grouping import repeated
from evalharness.learners import Learner, Shape, default_learners, resolve_learner, with_grid
from evalharness.learners.definition import Sampling
from evalharness.learners.workload import weight_keyword
from evalharness.runner.experiment import Experiment

TRIALS = 40
MOST_COLUMNS = 1000
_DRAWN = "--search random or --search evolution"


def learners_named(experiment: Experiment, shape: Shape) -> list[Learner]:
    task, run = experiment.task, experiment.run
    specs = task.learners
    if specs is None and run.models:
        specs = [model.name for model in run.models if model.kind == "learner"]
    elif specs is None and task.fitted:
        specs = list(task.grid)
    elif specs is None:
        specs, run.left_out = default_learners(shape, experiment.split.folds)
        specs += [name for name in task.grid if name not in specs]
        run.left_out = {name: why for name, why in run.left_out.items() if name not in specs}
    learners = [resolve_learner(spec, shape) for spec in specs]
    names = [one.name for one in learners]
    if twice := repeated(names):
        raise InputError(
            f"More than one learner is called {listed(twice)}. Give each once, or name "
            'them: Learner("name", estimator).'
        )
    if "dummy" not in names:
        learners.insert(0, resolve_learner("dummy", shape))
    require_known("learner in this run called", task.grid.keys() - {"dummy"}, names)
    return [
        with_grid(one, task.grid[one.name]) if one.name in task.grid else one for one in learners
    ]


def suited(learners: list[Learner], experiment: Experiment) -> list[Learner]:
    """Those that take the run's weights and threshold, calibrated if that was asked for."""
    task, run = experiment.task, experiment.run

    def without(lacking: list[str], why: str, refusal: str) -> list[Learner]:
        if lacking and task.learners is not None:
            raise InputError(refusal)
        run.left_out |= dict.fromkeys(lacking, why)
        return [one for one in learners if one.name not in lacking]

    if run.problem.weight:
        lacking = [one.name for one in learners if not weight_keyword(one.estimator)]
        refusal = (
            f"The rows are weighted by {run.problem.weight}, and {listed(lacking)} cannot take "
            "weights. Choose other learners."
        )
        learners = without(lacking, "cannot take weights", refusal)
    if task.calibrate:
        changes: dict[str, Any] = {"is_calibrated": True, "search": None, "explain": None}
        return [one if one.name == "dummy" else replace(one, **changes) for one in learners]
    if task.threshold or task.costs:
        lacking = [one.name for one in learners if not hasattr(one.estimator, "predict_proba")]
        refusal = (
            f"A threshold needs probabilities, and {listed(lacking)} gives none. Add --calibrate, "
            "which makes them."
        )
        learners = without(lacking, "needs --calibrate to take a threshold", refusal)
    return learners


def under_search(learners: list[Learner], experiment: Experiment) -> list[Learner]:
    task = experiment.task
    if task.search == "grid":
        if task.trials or task.select_features:
            raise InputError(
                f"{'--trials' if task.trials else '--select-features'} needs {_DRAWN}."
            )
        for one in learners:
            for name, text in one.written_ranges():
                raise InputError(f"{one.name}.{name}={text} is drawn from, so it needs {_DRAWN}.")
        return learners
    if not learners:
        raise InputError("This run tunes no learner, so leave out --search.")
    columns = tuple(experiment.dataset.features) if task.select_features else ()
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"--select-features searches at most {MOST_COLUMNS:,} columns, and there are "
            f"{len(columns):,}. Leave some out with --drop."
        )
    from evalharness.learners.sampling import sampled  # Optuna is slow to import

    plan = Sampling(task.search, task.trials or TRIALS, columns)
    return [one if one.name == "dummy" else sampled(one, plan) for one in learners]
