"""Time the F1 intervals beside scipy's bootstrap over scikit-learn's metric, on the same rows."""

import gc
import time
from functools import partial

import numpy as np
from scipy.stats import bootstrap
from sklearn.metrics import f1_score

from evalharness.core import Problem
from evalharness.scoring import SCORERS, Outcomes

ROWS = 100_000
RESAMPLES = 1000


def measure():
    random, rows = np.random.default_rng(0), []
    for name, classes, average in ("f1", 2, "binary"), ("macro_f1", 10, "macro"):
        target, guesses = random.integers(classes, size=(2, ROWS))
        prediction = np.where(random.random(ROWS) < 0.8, target, guesses)
        labels = [str(code) for code in range(classes)]
        problem = Problem(kind="classification", classes=labels, positive="1")

        gc.collect()  # or a collection of what was made before could fall within the timing
        start = time.process_time()
        ours = SCORERS[name].estimate(Outcomes(problem, target, prediction))
        middle = time.process_time()
        low, high = bootstrap(
            (target, prediction),
            partial(f1_score, average=average),
            paired=True,
            vectorized=False,
            n_resamples=RESAMPLES,
            batch=20,
            method="percentile",
            rng=0,
        ).confidence_interval
        our_time, their_time = middle - start, time.process_time() - middle

        agrees = max(abs(ours.low - low), abs(ours.high - high)) <= 0.1 * (high - low)
        times = {"ours": our_time, "peer": their_time, "ratio": their_time / our_time}
        rows.append({"work": f"{name} interval", **times, "agrees": agrees})
    return rows
