"""A run may come from anyone, so the scorers that it names run only if the user names them too."""

from typing import Any

from evalharness.core import InputError
from evalharness.core.run import Run
from evalharness.scoring import SCORERS, Scorer, find_scorer
from evalharness.scoring.custom import scorers_in


def load_scorers(given: list[Any]) -> None:
    """Register scorers, or those in the files named."""
    for spec in given:
        SCORERS.update({one.name: one for one in scorers_in(spec)})


def is_loaded(run: Run, metric: str) -> bool:
    info = run.metrics.get(metric)
    return metric in SCORERS or info is None or info.source is None


def scorer_of(run: Run, metric: str) -> Scorer:
    if not is_loaded(run, metric):
        raise InputError(
            f"{metric} is a scorer from {run.metrics[metric].source}. Code that a run names is "
            "not run unasked: read it, then name it with --scorer FILE."
        )
    return find_scorer(metric, run.problem)
