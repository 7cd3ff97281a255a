"""What runs on a worker: fit some candidates on one fold, or one choice on every row."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from evalharness.core import Analysis, describe
from evalharness.learners.definition import Learner, Params
from evalharness.learners.output import Answer, Output
from evalharness.learners.workload import Training, Workload

PREPARED_BYTES = 128 * 2**20
"""What a worker keeps of folds that it prepared earlier, beside the one in use."""

_prepared: dict[tuple[str, str], tuple[Training, Any]] = {}


@dataclass(frozen=True, eq=False)
class Fold:
    train: np.ndarray
    valid: np.ndarray
    digest: str
    """Of the workload and these rows of it."""


@dataclass(frozen=True, eq=False)
class Job:
    learner: Learner
    candidates: list[Params]
    fold: Fold
    seed: int
    explain: bool = False


@dataclass
class Trial:
    """One candidate on one fold."""

    output: Output | None = None
    error: str | None = None
    analyses: list[Analysis] | None = None
    seconds: float = 0.0


@dataclass
class Fitted:
    model: Any = None
    """A scikit-learn Pipeline from the raw table to labels."""
    error: str | None = None
    analyses: list[Analysis] = field(default_factory=list)
    seconds: float = 0.0


def configured(learner: Learner, params: Params, seed: int) -> Any:
    """An unfitted estimator. The seed goes wherever the user has not fixed one."""
    estimator = clone(learner.estimator)
    if params:
        estimator.set_params(**clone(params, safe=False))
    unseeded = {
        name: seed % 2**32
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return estimator.set_params(**unseeded) if unseeded else estimator


def _fit(learner: Learner, params: Params, seed: int, training: Training) -> Any:
    # For estimators that draw from the global generators.
    random.seed(seed)
    np.random.seed(seed % 2**32)
    return training.fit(configured(learner, params, seed))


def _explained(learner: Learner, model: Any, training: Training) -> list[Analysis]:
    try:
        return learner.explain(model, training) if learner.explain else []
    except Exception as error:  # the model stands without its commentary
        return [Analysis(name="explain", title="No explanation", summary=describe(error))]


def _size(matrix: Any) -> int:
    if isinstance(matrix, pd.DataFrame):
        return int(matrix.memory_usage().sum())
    return matrix.nnz * 12 if sparse.issparse(matrix) else matrix.nbytes


def _prepare(workload: Workload, fold: Fold, preparation: str) -> tuple[Training, Any]:
    key = (fold.digest, preparation)
    found = _prepared.pop(key, None)
    while sum(_size(t.X) + _size(held) for t, held in _prepared.values()) > PREPARED_BYTES:
        del _prepared[next(iter(_prepared))]
    if found is None:
        training, held_out = workload.training(fold.train, preparation), workload.rows(fold.valid)
        found = training, training.prepare.transform(held_out) if training.prepare else held_out
    _prepared[key] = found
    return found


def _answers(job: Job, training: Training, held_out: Any) -> Iterator[Answer | Exception]:
    learner, done = job.learner, 0
    if learner.search:
        try:
            estimators = [configured(learner, params, job.seed) for params in job.candidates]
            for estimator in estimators:
                # A search fits only some of them, so a bad value could otherwise pass unseen.
                if hasattr(estimator, "_parameter_constraints"):
                    estimator._validate_params()
            for answer in learner.search.run(estimators, training, held_out):
                yield answer
                done += 1
        except Exception:  # fitting the rest one by one finds which of them is at fault
            pass
    for params in job.candidates[done:]:
        try:
            yield Answer.of(_fit(learner, params, job.seed, training), held_out.copy())
        except Exception as error:
            yield error


def run_trials(workload: Workload, job: Job) -> list[Trial]:
    started, trials = time.perf_counter(), []
    training, held_out = _prepare(workload, job.fold, str(job.learner.prepare))
    for answer in _answers(job, training, held_out):
        try:
            if isinstance(answer, Exception):
                raise answer
            trial = Trial(answer.output(workload.problem, len(job.fold.valid)))
            if job.explain and answer.model is not None:
                trial.analyses = _explained(job.learner, answer.model, training)
        except Exception as error:
            trial = Trial(error=describe(error))
        trials.append(trial)
    for trial in trials:
        trial.seconds = (time.perf_counter() - started) / len(trials)
    return trials


def run_refit(workload: Workload, choice: tuple[Learner, Params, int]) -> Fitted:
    started, (learner, params, seed) = time.perf_counter(), choice
    _prepared.clear()
    training = workload.training(np.arange(len(workload.features)), str(learner.prepare))
    model = _fit(learner, params, seed, training)
    pipeline = Pipeline([("prepare", training.prepare or "passthrough"), ("model", model)])
    analyses = _explained(learner, model, training)
    return Fitted(pipeline, None, analyses, time.perf_counter() - started)
