"""Every kind of model that can stand in an experiment."""

from evalharness.core import InputError, listed
from evalharness.core.grouping import repeated
from evalharness.runner.experiment import Entrants, Experiment
from evalharness.runner.fitted import FittedModels
from evalharness.runner.language_models import LanguageModels
from evalharness.runner.learners import Learners

KINDS: list[type[Entrants]] = [Learners, FittedModels, LanguageModels]


def enter(experiment: Experiment) -> list[Entrants]:
    field = [entrants for kind in KINDS if (entrants := kind(experiment)).models]
    names = [model.name for entrants in field for model in entrants.models]
    if not names:
        raise InputError("There is no model to run. Name some with --learners or --model.")
    if twice := repeated(names):
        raise InputError(f"More than one model is called {listed(twice)}. Rename one.")
    return field
