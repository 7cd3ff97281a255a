"""A stored run's experiment, built again from its data and code."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from evalharness.core import InputError
from evalharness.core.commands import Execution
from evalharness.core.run import Run
from evalharness.core.settings import SplitRule
from evalharness.core.task import Task
from evalharness.data import Keying, Split, load_dataset
from evalharness.learners import open_executor
from evalharness.runner.experiment import Experiment
from evalharness.runner.named_code import check_code_is_named, check_task_is_named
from evalharness.runner.tasks import reload_task, scorers_of
from evalharness.scoring import SCORERS, Scorer, find_scorer
from evalharness.store.predictions import read_split


def reread(run: Run, named: dict[str, Any] | None = None) -> tuple[Task, Split]:
    """The run's task and split, refused if the data has changed. `named` are `ModelInputs`."""
    if run.split is None:
        raise InputError(f"Run {run.id} was made from results, so it has no data to read again.")
    task = reload_task(run, named or {})
    dataset = load_dataset(task).keyed_as(Keying(run.split.key_columns, run.split.coarse))
    is_extended = run.staging and len(run.staging.batches) > 1
    return task, read_split(
        run, dataset, as_validated(run, task.split) if is_extended else task.split
    )


def reread_table(run: Run, named: dict[str, Any]) -> Split:
    """The table alone, so the models and scorers that were given as objects are not asked for."""
    check_task_is_named(run, named)
    return reread(run, named | {"learners": [], "scorers": [], "fitted": {}, "trained_on": []})[1]


def as_validated(run: Run, rule: SplitRule) -> SplitRule:
    """Only a small table gets folds by default, and an extended one may have outgrown them."""
    folds = run.split and run.split.folds
    return rule.model_copy(update={"cv": folds}) if folds and rule.cv is None else rule


@contextmanager
def reopen(run: Run, execution: Execution, named: dict[str, Any]) -> Iterator[Experiment]:
    check_code_is_named(run, named)
    eager = any(model.kind == "learner" for model in run.models)  # no other kind needs workers
    with open_executor(execution.jobs, execution.scheduler, execution.time_limit, eager) as pool:
        task, split = reread(run, named)
        # A task that has marked no answer yet has still to name its scores.
        run.problem.awaits_scores = split.dataset.problem.awaits_scores and not run.scored_splits
        yield Experiment(run, task, split, scorers_for(run, task), execution, pool)


def scorers_for(run: Run, task: Task) -> list[Scorer]:
    scorers = scorers_of(task, run.problem)
    # A locked policy may have added metrics that the task does not list.
    added = [name for name in run.metrics if name not in {one.name for one in scorers}]
    known = (name for name in added if name in SCORERS or not run.metrics[name].source)
    scorers += [find_scorer(name, run.problem) for name in known]
    return sorted(scorers, key=lambda one: one.name != run.metric)
