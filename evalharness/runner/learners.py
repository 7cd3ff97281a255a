"""Learners in an experiment: tuned on folds, refitted, and saved."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial
from hashlib import sha256
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, describe, listed, unknown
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
    default_learners,
    estimate_seconds,
    predict,
    refit,
    resolve_learner,
    tune,
    with_grid,
)
from evalharness.learners.costs import duration
from evalharness.learners.definition import COLUMNS, as_recorded
from evalharness.learners.output import Answer
from evalharness.learners.registry import built_in_learners
from evalharness.learners.saved import with_reading, with_threshold
from evalharness.learners.workload import weight_keyword
from evalharness.runner.experiment import Answerer, Attempt, Experiment
from evalharness.runner.operating import Thresholds
from evalharness.runner.searching import under_search
from evalharness.scoring import Outcomes
from evalharness.scoring.predictions import other_columns
from evalharness.scoring.probing import depends_on_labels
from evalharness.store.trust import remember

ANNOUNCE_FROM = 120.0
"""Estimated seconds of work above which the user is told before it starts."""


class Learners:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        chosen = under_search(self._with_probabilities(self._weighable(self._choose())), experiment)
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
        results = self.tune(learners, self.workload, folds, self._validated, report)
        return [self._entry(*pair) for pair in zip(self.models, results, strict=True)]

    def tune(
        self,
        learners: list[Learner],
        workload: Workload,
        folds: list[Fold],
        outcomes_of: Callable[[Output], Outcomes],
        progress: Callable[[int, int], None] | None = None,
    ) -> list[Tuned]:
        """Search by the run's metric, with its seed, workers and cache."""
        experiment, thresholds = self.experiment, self.thresholds(workload, folds)
        if thresholds and not depends_on_labels(experiment.scorers[0], workload.problem):
            thresholds = None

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
        )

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

    def _choose(self) -> list[Learner]:
        task, run = self.experiment.task, self.experiment.run
        if run.problem.type.is_marked or not len(self.experiment.split.development):
            return []
        specs = task.learners
        if specs is None and run.models:
            specs = [model.name for model in run.models if model.kind == "learner"]
        elif specs is None and task.fitted:
            specs = list(task.grid)
        elif specs is None:
            specs, run.left_out = default_learners(self.shape, self.experiment.split.folds)
            specs += [name for name in task.grid if name not in specs]
            run.left_out = {name: why for name, why in run.left_out.items() if name not in specs}
        learners = [resolve_learner(spec, self.shape) for spec in specs]
        names = [one.name for one in learners]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(
                f"More than one learner is called {listed(repeated)}. Give each once, or name "
                'them: Learner("name", estimator).'
            )
        if "dummy" not in names:
            learners.insert(0, resolve_learner("dummy", self.shape))
        for name in task.grid.keys() - {"dummy", *names}:
            raise unknown("learner in this run called", name, names)
        return [
            with_grid(one, task.grid[one.name]) if one.name in task.grid else one
            for one in learners
        ]

    def _weighable(self, learners: list[Learner]) -> list[Learner]:
        run = self.experiment.run
        if not run.problem.weight:
            return learners
        lacking = [one.name for one in learners if not weight_keyword(one.estimator)]
        if lacking and self.experiment.task.learners is not None:
            raise InputError(
                f"The rows are weighted by {run.problem.weight}, and {listed(lacking)} cannot "
                "take weights. Choose other learners."
            )
        run.left_out |= dict.fromkeys(lacking, "cannot take weights")
        return [one for one in learners if one.name not in lacking]

    def _with_probabilities(self, learners: list[Learner]) -> list[Learner]:
        """Calibrated if that was asked for. A threshold has no use for a learner without any."""
        task, run = self.experiment.task, self.experiment.run
        if task.calibrate:
            changes: dict[str, Any] = {"is_calibrated": True, "search": None, "explain": None}
            return [one if one.name == "dummy" else replace(one, **changes) for one in learners]
        lacking = [one.name for one in learners if not hasattr(one.estimator, "predict_proba")]
        if not (lacking and (task.threshold or task.costs)):
            return learners
        if task.learners is not None:
            raise InputError(
                f"A threshold needs probabilities, and {listed(lacking)} gives none. Add "
                "--calibrate, which makes them."
            )
        run.left_out |= dict.fromkeys(lacking, "needs --calibrate to take a threshold")
        return [one for one in learners if one.name not in lacking]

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
            Candidate(
                params=one.params, score=one.score and one.score * self._sign, error=one.error
            )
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
            model.status, model.error = "failed", tuned.error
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
        entry.files[model.file] = cloudpickle.dumps(saved)
        entry.size = len(entry.files[model.file])
        features = experiment.dataset.frame[experiment.dataset.features]
        entry.ask = lambda row: Answer.of(saved, features.take([row], axis=0))
        remember(sha256(entry.files[model.file]).hexdigest())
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
