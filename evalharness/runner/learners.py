"""Learners in an experiment: tuned on folds, refitted, and saved."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, describe
from evalharness.core.digests import digest_of
from evalharness.core.run import Candidate, ModelResult
from evalharness.data.folds import Fold
from evalharness.data.readers.reading import Reading
from evalharness.learners import (
    Fitted,
    Learner,
    Output,
    Shape,
    Tuned,
    Workload,
    estimate_seconds,
    predict,
    refit,
    tune,
)
from evalharness.learners.costs import duration
from evalharness.learners.definition import COLUMNS, as_recorded
from evalharness.learners.output import Answer
from evalharness.learners.registry import built_in_learners
from evalharness.learners.saved import with_reading, with_threshold
from evalharness.runner.experiment import Answerer, Attempt, Experiment
from evalharness.runner.lineup import learners_named, suited, under_search
from evalharness.runner.operating import Thresholds
from evalharness.runner.racing import race_of
from evalharness.scoring import Outcomes
from evalharness.scoring.predictions import other_columns
from evalharness.scoring.probing import depends_on_labels
from evalharness.store.trust import remember

ANNOUNCE_FROM = 120.0
"""Estimated seconds of work above which the user is told before it starts."""


class Learners:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        chosen = []
        if len(experiment.split.development) and not experiment.run.problem.type.is_marked:
            chosen = learners_named(experiment, self.shape)
        chosen = under_search(suited(chosen, experiment), experiment)
        built_in = built_in_learners(experiment.task.learners)
        recorded = {one.name: one.identity for one in experiment.run.models if one.name in built_in}
        self.learners = {one.name: as_recorded(one, recorded.get(one.name, {})) for one in chosen}
        isolation = "none" if experiment.split.is_fit_only else "sealed"
        self.models = [
            ModelResult(name=name, isolation=isolation, identity=one.describe())
            for name, one in self.learners.items()
        ]

    @cached_property
    def workload(self) -> Workload:
        dataset, rows = self.experiment.dataset, self.experiment.split.development
        units = pd.factorize(dataset.units[rows])[0]
        features, weights = self.experiment.features(rows), dataset.weights_of(rows)
        return Workload(features, dataset.truths[rows], units, dataset.problem, weights)

    @cached_property
    def shape(self) -> Shape:
        rows = len(self.experiment.split.folds[-1][0])
        shape = Shape.of(self.workload.features, self.workload.problem, rows=rows)
        time = self.experiment.dataset.time
        is_series = time in self.workload.features and self._trains_on_the_past(str(time))
        return replace(shape, time=time if is_series else None)

    def _trains_on_the_past(self, time: str) -> bool:
        """As every split by time does, though one of the user's own need not."""
        dataset, split = self.experiment.dataset, self.experiment.split
        if dataset.parts is None:
            return True
        when = dataset.frame[time]
        known = when.take(split.development)
        pairs = [(known.take(fitted), known.take(scored)) for fitted, scored in split.folds]
        pairs.append((known, when[split.sealed]))
        return not any(len(later) and earlier.max() > later.min() for earlier, later in pairs)

    @cached_property
    def _other_columns(self) -> pd.DataFrame:
        return other_columns(pd.DataFrame(self.experiment.items(self.experiment.split.validated)))

    def reading(self, model: ModelResult) -> Reading:
        dataset = self.experiment.dataset
        learnt = self.workload.features[list(model.params.get(COLUMNS, dataset.features))]
        return Reading.of(dataset.frame, learnt, dataset.conventions)

    def validate(self) -> list[Attempt]:
        if not self.learners:
            return []
        experiment, learners = self.experiment, list(self.learners.values())
        execution, folds = experiment.execution, experiment.split.folds
        if (seconds := estimate_seconds(learners, self.shape, folds)) > ANNOUNCE_FROM:
            execution.observer.announce(
                f"Tuning needs roughly {duration(seconds)} of processor time. If you stop it, "
                "the same command resumes."
            )
        report = partial(execution.observer.advance, "Tuning")
        results = self.tune(learners, self.workload, folds, self._validated, report, **self._race())
        return [self._entry(*pair) for pair in zip(self.models, results, strict=True)]

    def _race(self) -> dict[str, Any]:
        """A replay follows the recorded race, so that it owes nothing to today's rules."""
        experiment = self.experiment
        recorded = {
            (model.name, index): one.dropped
            for model in experiment.run.models
            if model.name in self.learners
            for index, one in enumerate(model.candidates)
        }
        if recorded:
            return {"dropped": recorded}
        thresholds = self._scored_thresholds(self.workload, experiment.split.folds)
        return {"race": race_of(experiment, self.workload, thresholds)}

    def tune(
        self,
        learners: list[Learner],
        workload: Workload,
        folds: list[Fold],
        outcomes_of: Callable[[Output], Outcomes],
        progress: Callable[[int, int], None] | None = None,
        **racing: Any,
    ) -> list[Tuned]:
        """Search by the run's metric, with its seed, workers and cache."""
        experiment, thresholds = self.experiment, self._scored_thresholds(workload, folds)

        def judge(output: Output) -> float | None:
            if thresholds and output.probabilities is not None:
                output = thresholds.applied(output)
            value = experiment.scorers[0].value(outcomes_of(output))
            return None if value is None else value * self._sign

        cache = experiment.run.path.parent / ".cache" if experiment.execution.cache else None
        return tune(
            learners,
            workload,
            folds,
            judge,
            seed=experiment.task.seed,
            executor=experiment.executor,
            cache=cache,
            progress=progress,
            **racing,
        )

    def _scored_thresholds(self, workload: Workload, folds: list[Fold]) -> Thresholds | None:
        """None unless they change the score that ranks."""
        found, metric = self.thresholds(workload, folds), self.experiment.scorers[0]
        return found if found and depends_on_labels(metric, workload.problem) else None

    def thresholds(self, workload: Workload, folds: list[Fold]) -> Thresholds | None:
        found = Thresholds.of(self.experiment.task, self.experiment.scorers[0], workload, folds)
        is_own = workload is self.workload and folds is self.experiment.split.folds
        return replace(found, table=self._other_columns) if found and is_own else found

    def ready(self, models: list[ModelResult]) -> Answerer:
        experiment = self.experiment
        learners = [self.learners[model.name] for model in models]
        choices = [
            (one, one.winner(m.best, m.params)) for one, m in zip(learners, models, strict=True)
        ]
        fits = refit(
            choices, self.workload, seed=experiment.task.seed, executor=experiment.executor
        )
        for model, fitted in zip(models, fits, strict=True):
            if fitted.error:
                raise InputError(
                    f"{model.name} failed on the training and validation rows together "
                    f"({fitted.error}). The test set was not opened; name others with --models."
                )
        return lambda rows: [self._test(*pair, rows) for pair in zip(models, fits, strict=True)]

    def _validated(self, output: Output) -> Outcomes:
        experiment, rows = self.experiment, self.experiment.split.validated
        problem = self.workload.problem
        extras = problem.type.extras(output, experiment, rows)
        extras |= {"weights": experiment.dataset.weights_of(rows)}
        found = Outcomes(problem, experiment.dataset.truths[rows], **vars(output), **extras)
        return found.beside(self._other_columns)

    @property
    def _sign(self) -> int:
        return 1 if self.experiment.scorers[0].direction(self.experiment.dataset.problem) else -1

    def _entry(self, model: ModelResult, tuned: Tuned) -> Attempt:
        model.candidates = [
            Candidate(**vars(one) | {"score": one.score and one.score * self._sign})
            for one in tuned.candidates
        ]
        model.seconds, model.cached_fits = tuned.seconds, tuned.cached
        if tuned.failed_search:
            message = (
                f"The shortcut in tuning {model.name} failed ({tuned.failed_search}), so its "
                "candidates were fitted one by one. That took longer, and spoilt no figure."
            )
            finding = Finding(kind="failed_shortcut", severity="info", message=message)
            self.experiment.run.findings.append(finding)
        if tuned.best is None or (output := tuned.output) is None:
            model.status, model.error = "dropped" if tuned.is_dropped else "failed", tuned.error
            return Attempt(model)
        model.best, model.params, model.analyses = tuned.best, tuned.params, tuned.analyses
        experiment = self.experiment
        if plan := tuned.learner.sampling:
            from evalharness.learners.sampling import progress

            course = progress(model, plan, tuned.generations, experiment.run.metric, self._sign)
            model.analyses = [course, *model.analyses]
        split, rows = experiment.validation_name, experiment.split.validated
        return answer_with(experiment, model, partial(self._decided, model, output), split, rows)

    def _decided(self, model: ModelResult, output: Output) -> Output:
        """Give the model its threshold, if the run has one, and answer for the validation rows."""
        if not (thresholds := self.thresholds(self.workload, self.experiment.split.folds)):
            return output
        threshold, is_met = thresholds.chosen(output)
        if not is_met and model.name != "dummy":
            raise InputError(f"no threshold gives {self.experiment.task.threshold}")
        model.threshold = threshold
        return thresholds.applied(output)

    def _test(self, model: ModelResult, fitted: Fitted, rows: np.ndarray) -> Attempt:
        experiment = self.experiment
        saved = with_reading(fitted.model, self.reading(model))
        saved = with_threshold(saved, model.threshold, experiment.dataset.problem)
        ask = partial(predict, saved, experiment.features(rows), experiment.dataset.problem)
        entry = answer_with(experiment, model, ask, "test", rows)
        # Rules and curves now describe the model that would be released.
        latest = {one.name: one for one in [*model.analyses, *fitted.analyses]}
        model.analyses = list(latest.values())
        # A name may hold anything, and two may differ only by case.
        safe = re.sub(r"[^a-z0-9_-]+", "_", model.name)[:60]
        model.file = f"models/{safe}{'' if safe == model.name else digest_of(model.name)[:6]}.pkl"
        entry.files[model.file] = content = cloudpickle.dumps(saved)
        entry.size = len(content)
        features = experiment.dataset.frame[experiment.dataset.features]
        entry.ask = lambda row: Answer.of(saved, features.take([row], axis=0))
        remember(sha256(content).hexdigest())
        return entry


def answer_with(
    experiment: Experiment,
    model: ModelResult,
    ask: Callable[[], Output],
    split: str,
    rows: np.ndarray,
) -> Attempt:
    """Ask a fitted model in this process, so that no worker ever holds a test row."""
    try:
        output = ask()
    except Exception as error:
        model.status, model.error = "failed", f"on the {split} rows: {describe(error)}"
        return Attempt(model)
    answers = experiment.dataset.problem.type.columns(output, experiment, rows)
    return Attempt(model, experiment.predictions(model.name, split, rows, answers))
