"""Populations of real predictions: models fitted on some rows of a public table, on the rest."""

from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from statsmodels.datasets import randhie

from benchmarks.coverage.retrains import binary
from benchmarks.coverage.worlds import World, seeded
from benchmarks.processes import DATA
from evalharness.core import Problem
from evalharness.scoring import Outcomes

TABLES = {
    "randhie": lambda: (randhie.load_pandas().data, "mdvis"),
    "wine": lambda: (pd.read_csv(DATA / "csv/winequality-red.csv", sep=";"), "alcohol"),
    "Caravan": lambda: (pd.read_csv(DATA.parent / "imbalanced/Caravan.csv.gz"), "Purchase"),
    "Default": lambda: (pd.read_csv(DATA.parent / "imbalanced/Default.csv.gz"), "default"),
    "bank": lambda: (pd.read_csv(DATA / "csv/bank.csv", sep=";"), "y"),
}
FLIGHT = ["month", "hour", "distance", "carrier", "origin", "dep_delay", "arr_delay"]
OTHER_TABLES = {
    "flights": lambda: (
        pd.read_csv(DATA / "csv/flights.csv.zip", usecols=FLIGHT).dropna(),
        "arr_delay",
    ),
    "adult": lambda: (pd.read_csv(DATA / "csv/adult.data", header=None), 14),
    "digits": lambda: (pd.read_csv(DATA / "csv/mnist_5k.csv.gz", header=None), 784),
}


def _halves(name):
    """Features and targets to train on, and those of the population."""
    table, column = TABLES[name]()
    table = table.iloc[seeded(name).permutation(len(table))]
    X, y = pd.get_dummies(table.drop(columns=column)).to_numpy(float), table[column]
    y = y.to_numpy(float) if y.dtype.kind in "if" else (y.str.lower() == "yes").to_numpy(int)
    half = len(y) // 2
    return X[:half], y[:half], X[half:], y[half:]


def _world(name, models):
    return World(name, "none", np.ones(len(models[0]), int), *models)


@cache
def regression(name):
    """Boosting against a linear model."""
    X, y, rest, target = _halves(name)
    learners = HistGradientBoostingRegressor(random_state=0), LinearRegression()
    predictions = (learner.fit(X, y).predict(rest) for learner in learners)
    return _world(name, [Outcomes(Problem(kind="regression"), target, one) for one in predictions])


@cache
def retrain(name, learner):
    """A model against itself as it was with a tenth fewer rows."""
    X, y, rest, target = _halves(name)
    model = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "boosting": HistGradientBoostingClassifier(max_depth=3, max_iter=50, random_state=0),
    }[learner]
    sizes = len(y), len(y) * 9 // 10
    chances = [model.fit(X[:size], y[:size]).predict_proba(rest)[:, 1] for size in sizes]
    return _world(f"{name}, {learner}", [binary(target, one, y.mean()) for one in chances])


@cache
def forests(name):
    """A random forest against extra trees, both fitted on 2,500 rows."""
    table, column = OTHER_TABLES[name]()
    table = table.iloc[seeded(name).permutation(len(table))[:40_000]]
    X, y = pd.get_dummies(table.drop(columns=column)).to_numpy(float), table[column].to_numpy()
    fit, rest, settings = slice(2500), slice(2500, None), {"min_samples_leaf": 3, "random_state": 0}
    if y.dtype.kind == "f":
        models = (
            kind(30, **settings).fit(X[fit], y[fit])
            for kind in (RandomForestRegressor, ExtraTreesRegressor)
        )
        problem = Problem(kind="regression")
        return _world(name, [Outcomes(problem, y[rest], one.predict(X[rest])) for one in models])
    y, classes = pd.factorize(y, sort=True)
    labels = [str(code) for code in range(len(classes))]
    problem = Problem(
        kind="classification", classes=labels, positive="1" if len(labels) == 2 else None
    )
    chances = (
        kind(30, **settings).fit(X[fit], y[fit]).predict_proba(X[rest])
        for kind in (RandomForestClassifier, ExtraTreesClassifier)
    )
    return _world(name, [Outcomes(problem, y[rest], one.argmax(1), one) for one in chances])


def mmlu_pro(candidate="Meta-Llama-3_1-70B", baseline="Meta-Llama-3-70B"):
    """Two releases of one language model, with the letter chosen as the predicted class."""
    table = pd.read_csv(DATA.parent / "results/mmlu_pro/answers.csv.gz")
    problem = Problem(kind="classification", classes=list("ABCDEFGHIJ"))
    target, *chosen = (
        pd.Index(problem.classes).get_indexer(table[column])
        for column in ("answer", candidate, baseline)
    )
    return _world("MMLU-Pro", [Outcomes(problem, target, one) for one in chosen])
