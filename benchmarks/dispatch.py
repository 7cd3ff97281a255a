"""What one job costs apart from its fit, locally and on a Dask cluster on loopback.

Tunes a learner that does nothing, 300 jobs on 1,000 rows, and gives processor time for each job.
The client and the scheduler handle jobs one at a time, so their share is what limits scaling.
"""

import tempfile
import time

import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold

from evalharness.core import Problem
from evalharness.learners import Learner, Workload, open_executor, tune

ROWS, CANDIDATES, FOLDS = 1000, 60, 5


def client_milliseconds(executor):
    rng = np.random.default_rng(0)
    problem = Problem(kind="classification", classes=["a", "b"])
    features = pd.DataFrame(rng.normal(size=(ROWS, 10)))
    workload = Workload(features, rng.integers(0, 2, ROWS), None, problem)
    learner = Learner("idle", DummyClassifier(), {"random_state": range(CANDIDATES)}, "raw")
    folds = list(KFold(FOLDS).split(features))
    with tempfile.TemporaryDirectory() as cache:
        started = time.process_time()
        [tuned] = tune([learner], workload, folds, lambda _: 0, executor=executor, cache=cache)
        seconds = time.process_time() - started
    if tuned.error:
        raise RuntimeError(tuned.error)
    return 1000 * seconds / (CANDIDATES * FOLDS)


def measure():
    with open_executor(2) as executor:
        found = {"local client": client_milliseconds(executor)}
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    # A LocalCluster's scheduler runs in this process, so its time is counted too.
    with (
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster) as client,
        open_executor(scheduler=client) as executor,
    ):
        found["Dask client and scheduler"] = client_milliseconds(executor)
    return [{"work": work, "ms a job": each} for work, each in found.items()]
