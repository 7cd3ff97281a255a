"""What runs on a worker: fit some candidates on one fold, or one choice on every row."""

import random
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from evalharness.core import Analysis, describe
from evalharness.learners.calibration import calibrated
from evalharness.learners.definition import COLUMNS, Learner, Params
from evalharness.learners.identity import digest
from evalharness.learners.output import Answer, Output
from evalharness.learners.workload import Training, Workload

PREPARED_BYTES = 128 * 2**20
"""What a worker keeps of folds that it prepared earlier, beside the one in use."""

_prepared: WeakKeyDictionary[Workload, dict[tuple[str, ...], tuple[Training, Any, int]]]
_prepared = WeakKeyDictionary()
"""Folds and their sizes. A worker outlives a task, so they go when their workload does."""


@dataclass(frozen=True, eq=False)
class Fold:
    train: np.ndarray
    valid: np.ndarray
    digest: str
    """Of the workload and these rows of it."""
    members: int | None = None
    """In a heat of a race, the most that a bagged ensemble grows."""

    @classmethod
    def of(cls, workload: Workload, train: np.ndarray, valid: np.ndarray) -> Self:
        train, valid = (np.asarray(rows, dtype=np.int32) for rows in (train, valid))
        return cls(train, valid, digest([workload.digest, train, valid]))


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
    failed_search: str | None = None
    """Why its job was fitted one by one, if no candidate was at fault."""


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
    if params := {name: value for name, value in params.items() if name != COLUMNS}:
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
    from evalharness.learners.models import EachLabel, for_labels, takes_label_sets

    if np.ndim(training.y) == 2 and not takes_label_sets(learner.estimator):
        return EachLabel.of(training, partial(_fit, learner, params, seed))
    estimator = for_labels(configured(learner, params, seed), training.y)
    return training.fit(calibrated(estimator, training) if learner.is_calibrated else estimator)


def _explained(learner: Learner, model: Any, training: Training) -> list[Analysis]:
    try:
        return learner.explain(model, training) if learner.explain else []
    except Exception as error:  # the model stands without its commentary
        return [Analysis(name="explain", title="No explanation", summary=describe(error))]


def _size(matrix: Any) -> int:
    if isinstance(matrix, pd.DataFrame):
        return int(matrix.memory_usage().sum())
    return matrix.nnz * 12 if sparse.issparse(matrix) else matrix.nbytes


def _prepare(
    workload: Workload, fold: Fold, preparation: str, columns: Sequence[str]
) -> tuple[Training, Any]:
    key, kept = (fold.digest, preparation, *columns), _prepared.setdefault(workload, {})
    found = kept.pop(key, None)
    while sum(size for *_, size in kept.values()) > PREPARED_BYTES:
        del kept[next(iter(kept))]
    if found is None:
        training = workload.training(fold.train, preparation, columns)
        held_out = workload.rows(fold.valid, columns)
        held_out = training.prepare.transform(held_out) if training.prepare else held_out
        found = training, held_out, _size(training.X) + _size(held_out)
    kept[key] = found
    return found[:2]


def _searched(job: Job, training: Training, held_out: Any) -> Iterable[Answer]:
    search = job.learner.search
    if not search or (training.weights is not None and not search.takes_weights):
        return ()
    from evalharness.estimators._base import NumericEstimator, check_parameters
    from evalharness.learners.searches.internals import check_unfitted

    estimators = [configured(job.learner, params, job.seed) for params in job.candidates]
    # A search fits only some of them, so a bad value could otherwise pass unseen.
    for estimator in estimators:
        (check_parameters if isinstance(estimator, NumericEstimator) else check_unfitted)(estimator)
    return search.run(estimators, training, held_out)


def run_trials(workload: Workload, job: Job) -> list[Trial]:
    started, learner, failure = time.perf_counter(), job.learner, None
    columns = job.candidates[0].get(COLUMNS, ())  # which a job's candidates have in common
    training, held_out = _prepare(workload, job.fold, str(learner.prepare), columns)

    def trial_of(answer: Answer) -> Trial:
        trial = Trial(answer.output(workload.problem, len(job.fold.valid)))
        if job.explain and answer.model is not None:
            trial.analyses = _explained(learner, answer.model, training)
        return trial

    trials: list[Trial] = []
    try:
        for answer in _searched(job, training, held_out):
            trials.append(trial_of(answer))
    except Exception as error:  # fitting the rest one by one finds whether one is at fault
        failure = describe(error)
    for params in job.candidates[len(trials) :]:
        try:
            model = _fit(learner, params, job.seed, training)
            trials.append(trial_of(Answer.of(model, held_out.copy())))
        except Exception as error:
            trials.append(Trial(error=describe(error)))
            failure = None
    for trial in trials:
        trial.seconds, trial.failed_search = (time.perf_counter() - started) / len(trials), failure
    return trials


def run_refit(workload: Workload, choice: tuple[Learner, Params, int]) -> Fitted:
    started, (learner, params, seed) = time.perf_counter(), choice
    _prepared.clear()
    rows = np.arange(len(workload.features))
    training = workload.training(rows, str(learner.prepare), params.get(COLUMNS, ()))
    model = _fit(learner, params, seed, training)
    pipeline = Pipeline([("prepare", training.prepare or "passthrough"), ("model", model)])
    analyses = _explained(learner, model, training)
    return Fitted(pipeline, None, analyses, time.perf_counter() - started)
