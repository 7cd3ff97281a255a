"""Learners, and how they are tuned and fitted. Listing them imports nothing heavy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalharness.learners import catalogue
from evalharness.learners.costs import default_learners, estimate_seconds
from evalharness.learners.definition import Learner, Search, with_grid
from evalharness.learners.execution import Executor, Lost, open_executor
from evalharness.learners.registry import LEARNERS, learner, resolve_learner
from evalharness.learners.shape import Shape

if TYPE_CHECKING:
    from evalharness.learners.output import Answer, Output, predict
    from evalharness.learners.refitting import Fitted, refit
    from evalharness.learners.tuning import Candidate, Tuned, tune
    from evalharness.learners.workload import Training, Workload

__all__ = [
    "LEARNERS",
    "Answer",
    "Candidate",
    "Executor",
    "Fitted",
    "Learner",
    "Lost",
    "Output",
    "Search",
    "Shape",
    "Training",
    "Tuned",
    "Workload",
    "catalogue",
    "default_learners",
    "estimate_seconds",
    "learner",
    "open_executor",
    "predict",
    "refit",
    "resolve_learner",
    "tune",
    "with_grid",
]

_HEAVY = {
    "output": ("Answer", "Output", "predict"),
    "refitting": ("Fitted", "refit"),
    "tuning": ("Candidate", "Tuned", "tune"),
    "workload": ("Training", "Workload"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HEAVY.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
