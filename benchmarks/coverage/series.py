"""Populations in order of time, where one row's error runs on into the next."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from scipy import signal, special
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.coverage.retrains import binary
from benchmarks.coverage.worlds import World, seeded
from benchmarks.processes import DATA
from evalharness.builtin.textbook import tracking
from evalharness.core import Problem
from evalharness.estimators import ParticleFilterRegressor
from evalharness.scoring import Outcomes

ROWS = 400_000


class Series(World):
    """A sample is a run of consecutive rows. One that passes the end goes on from the start."""

    def samples(self, n):
        random, rows = seeded(self.name, n), len(self.sizes)
        moments = np.arange(n) if self.grouping == "time" else None
        while True:
            items = (random.integers(rows) + np.arange(n)) % rows
            models = self.candidate, self.baseline
            yield tuple(replace(model.take(items), moments=moments) for model in models)


def _series(name, models):
    return Series(name, "time", np.ones(len(models[0]), int), *models)


def _regression(name, target, predictions):
    return _series(name, [Outcomes(Problem(kind="regression"), target, one) for one in predictions])


def _waves(memory, count):
    """Standard normal series, each correlated at `memory` from one row to the next."""
    shocks = seeded("waves", memory).normal(size=(count, ROWS))
    return signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)


def drifting_errors(memory):
    target, common, *own = _waves(memory, 4)
    predictions = [3 * target + 0.8 * common + 0.6 * one for one in own]
    return _regression(f"errors correlated at {memory} in time", 3 * target, predictions)


def drifting_labels(memory):
    state, common, *own = _waves(memory, 4)
    target = (state > 0.5).astype(int)
    chances = [special.expit(2 * (state - 0.5 + 0.5 * common + 0.4 * one)) for one in own]
    models = [binary(target, one, target.mean()) for one in chances]
    return _series(f"labels correlated at {memory} in time", models)


@cache
def tracked(rows=60_000):
    """The `tracking` task: a particle filter that expects outliers, against one that does not."""
    table = tracking(rows=1000 + rows).data
    X, y = table[["radar", "sonar"]].to_numpy(), table.position.to_numpy()
    models = (ParticleFilterRegressor(df=df, random_state=0) for df in (3, 30))
    predictions = [model.fit(X[:1000], y[:1000]).predict(X[1000:]) for model in models]
    return _regression("tracking", y[1000:], predictions)


@cache
def bikes(shuffled=True):
    """Hourly rentals, on a log scale: deep against shallow boosting, fitted on one day in seven.

    Errors also drift over the seasons, which no sample shows. With weeks `shuffled` they do not.
    """
    table = pd.read_csv(DATA / "csv/bike_hour.csv")
    X = table.drop(columns=["instant", "dteday", "casual", "registered", "cnt"]).to_numpy()
    y, day = np.log(table.cnt.to_numpy(float)), pd.factorize(table.dteday)[0]
    fit = seeded("bikes").random(day.max() + 1)[day] < 1 / 7
    models = (HistGradientBoostingRegressor(max_depth=one, random_state=0) for one in (None, 3))
    rest = np.flatnonzero(~fit)
    if shuffled:
        week = day[rest] // 7
        orders = (seeded("weeks", turn).permutation(week.max() + 1) for turn in range(20))
        rest = np.concatenate([rest[np.argsort(one[week], kind="stable")] for one in orders])
    predictions = [model.fit(X[fit], y[fit]).predict(X)[rest] for model in models]
    return _regression("bike_hour" + ", weeks shuffled" * shuffled, y[rest], predictions)
