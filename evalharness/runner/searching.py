"""From a run's options to the way in which each learner's candidates are chosen."""

from evalharness.core import InputError
from evalharness.learners import Learner
from evalharness.learners.definition import Sampling
from evalharness.runner.experiment import Experiment

TRIALS = 40
MOST_COLUMNS = 1000
_DRAWN = "--search random or --search evolution"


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
