"""A tuned learner under study, which an analysis can fit again on rows of its choice."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evalharness.core import Analysis, Estimate, Registry
from evalharness.core.run import ModelResult
from evalharness.data.folds import Fold
from evalharness.learners import Learner, Output, Workload
from evalharness.runner.experiment import Experiment
from evalharness.runner.learners import Learners
from evalharness.runner.operating import outcomes_on
from evalharness.scoring import Outcomes


class NotApplicable(Exception):
    """Raised, with the reason, by an analysis that has nothing to say of this model."""


@dataclass(frozen=True, eq=False)
class Subject:
    """Rows are positions within the training and validation rows. There are no others here."""

    learners: Learners
    model: ModelResult
    repeats: int | None = None

    @property
    def experiment(self) -> Experiment:
        return self.learners.experiment

    @property
    def workload(self) -> Workload:
        return self.learners.workload

    @property
    def folds(self) -> list[Fold]:
        return self.experiment.split.folds

    @property
    def metric(self) -> str:
        return self.experiment.run.metric

    @property
    def untuned(self) -> Learner:
        return self.learners.learners[self.model.name]

    @cached_property
    def tuned(self) -> Learner:
        best = self.untuned.winner(self.model.best, self.model.params)
        return replace(self.untuned.fixed_at(best), search=None, explain=None)

    @cached_property
    def units(self) -> np.ndarray:
        """A code for each row's group or set of copies, from 0, in a random order."""
        return np.asarray(self.workload.units)

    @cached_property
    def random(self) -> np.random.Generator:
        return np.random.default_rng(self.experiment.task.seed)

    def outcomes(
        self, folds: list[Fold], learner: Learner | None = None, workload: Workload | None = None
    ) -> Outcomes:
        """Fit on each fold's first rows and answer for its second, pooled in order.

        The learner is the tuned one unless another is given, which is then tuned on these folds.
        """
        return self.search(folds, learner or self.tuned, workload)[1]

    def search(
        self, folds: list[Fold], learner: Learner, workload: Workload | None = None
    ) -> tuple[Learner, Outcomes]:
        """The learner with its best candidate alone, and that candidate's outcomes."""
        workload = workload or self.workload
        rows = np.concatenate([scored for _, scored in folds])

        def outcomes_of(output: Output) -> Outcomes:
            return outcomes_on(workload, rows, output)

        (found,) = self.learners.tune(
            [replace(learner, explain=None)], workload, folds, outcomes_of
        )
        if found.best is None or found.output is None:
            raise NotApplicable(f"a fit failed ({found.error})")
        best = learner.winner(found.best, found.params)
        thresholds = self.learners.thresholds(workload, folds)
        output = thresholds.applied(found.output) if thresholds else found.output
        return learner.fixed_at(best), outcomes_of(output)

    def value(self, outcomes: Outcomes) -> float | None:
        return self.experiment.scorers[0].value(outcomes)

    def estimate(self, outcomes: Outcomes, rows: np.ndarray) -> Estimate:
        return self.experiment.scorers[0].estimate(replace(outcomes, groups=self.units[rows]))

    def require_unweighted(self) -> None:
        if self.workload.weights is not None:
            raise NotApplicable("it counts every row alike, and these rows have weights")

    def require_exchangeable(self) -> None:
        if self.experiment.dataset.time:
            raise NotApplicable("the rows are in time order, and this would shuffle them")


Method = Callable[[Subject], Analysis]
ANALYSES: Registry[Method] = Registry("analysis")


def analysis(name: str) -> Callable[[Method], Method]:
    def register(method: Method) -> Method:
        ANALYSES[name] = method
        return method

    return register
