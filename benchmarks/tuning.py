"""Tuning beside GridSearchCV: the same grids, pipelines, folds and cores, with no cache.

Both sides' workers are warm before the clock starts. The peer's AdaBoost is scikit-learn's own,
which breaks ties between stumps at random, so its scores may differ by up to half a point. Every
other candidate's score must be the same.
"""

import time

import numpy as np
from joblib import cpu_count
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.ensemble import AdaBoostClassifier
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import Pipeline

from benchmarks.processes import DATA
from evalharness.core.task import Task
from evalharness.data import load_dataset
from evalharness.learners import Shape, Workload, open_executor, resolve_learner, tune
from evalharness.learners.preparation import Prepare

TOLERANCE = {"knn": 1e-9, "forest": 1e-9, "adaboost": 0.005, "svm": 1e-9}


def workloads():
    tables = {name: DATA / "arff" / name for name in ("credit-g.arff", "spambase.arff")}
    for name, data in {**tables, "digits": load_digits(as_frame=True).frame}.items():
        dataset = load_dataset(Task(data=data))
        yield name, Workload(dataset.frame[dataset.features], dataset.y, None, dataset.problem)


def ours(learner, workload, folds, executor):
    targets = [workload.target[valid] for _, valid in folds]
    ends = np.cumsum([len(target) for target in targets])[:-1]

    def mean_accuracy(output):
        pairs = zip(np.split(output.prediction, ends), targets, strict=True)
        return np.mean([np.mean(prediction == target) for prediction, target in pairs])

    [tuned] = tune([learner], workload, folds, mean_accuracy, seed=0, executor=executor)
    return np.array([candidate.score for candidate in tuned.candidates], dtype=float)


def peer_search(learner, kind):
    """The learner's preparation and estimator as a Pipeline, and its grid as GridSearchCV's."""
    estimator = clone(learner.estimator)
    if (learner.name, kind) == ("adaboost", "classification"):
        estimator = AdaBoostClassifier()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    prepare = "passthrough" if learner.prepare == "raw" else Prepare(learner.prepare, kind)
    grid = [{f"model__{k}": [v] for k, v in each.items()} for each in learner.candidates()]
    return Pipeline([("prepare", prepare), ("model", estimator)]), grid


def peer(learner, workload, folds, jobs):
    pipeline, grid = peer_search(learner, workload.problem.kind)
    search = GridSearchCV(pipeline, grid, cv=folds, n_jobs=jobs, refit=False)
    labels = workload.labels(np.arange(len(workload.target)))
    return search.fit(workload.features, labels).cv_results_["mean_test_score"]


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def measure():
    """One row for each learner and table. `ours` and `peer` are seconds of wall-clock time."""
    rows, jobs = [], cpu_count()
    with open_executor(jobs) as executor:
        for name, workload in workloads():
            splitter = StratifiedKFold(5, shuffle=True, random_state=0)
            folds = list(splitter.split(workload.features, workload.target))
            shape = Shape.of(workload.features, workload.problem, len(folds[0][0]))
            for work in TOLERANCE:
                learner = resolve_learner(work, shape)
                if not rows:
                    # On other folds, so that no prepared fold is left for the timed run.
                    warm = [(valid, train) for train, valid in folds]
                    tree = resolve_learner("tree", shape)
                    ours(tree, workload, warm, executor)
                    peer(tree, workload, warm, jobs)
                # A workload of its own, so that no learner reuses another's prepared folds.
                units = np.arange(len(workload.target)) + len(rows)
                fresh = Workload(workload.features, workload.target, units, workload.problem)
                scores, seconds = timed(ours, learner, fresh, folds, executor)
                expected, peer_seconds = timed(peer, learner, workload, folds, jobs)
                difference = float(np.abs(scores - expected).max())
                rows.append(
                    {
                        "work": f"tune {work}",
                        "input": name,
                        "ours": seconds,
                        "peer": peer_seconds,
                        "ratio": peer_seconds / seconds,
                        "agrees": difference <= TOLERANCE[work],
                        "difference": difference,
                    }
                )
    return rows
