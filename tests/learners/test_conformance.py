"""What every registered learner must do."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from sklearn.pipeline import Pipeline

from evalharness.learners import LEARNERS, Shape, predict, refit, resolve_learner, with_grid
from tests.learners.tables import messy, same_output, tuned

CASES = [
    (name, kind)
    for name, entry in LEARNERS.items()
    for kind in entry.kinds
    if kind != "clustering" and entry.factory.__module__.startswith("evalharness.")
]


def made(name, workload):
    """Told, for those that ask, that `day` puts the rows in order."""
    return resolve_learner(name, replace(Shape.of(workload.features, workload.problem), time="day"))


def table_for(name, kind, **options):
    workload = messy(kind, **options)
    if name == "particle-filter":  # as under --time, every row has one
        workload.features["day"] = workload.features.day.bfill().ffill()
    return workload


def check(learner, workload, executor):
    [first] = tuned([learner], workload, executor, seed=3)
    assert [c.error for c in first.candidates if c.error] == []
    assert "explain" not in [analysis.name for analysis in first.analyses]
    assert bool(first.analyses) == bool(learner.explain)
    json.dumps([first.params, learner.describe()], allow_nan=False)
    return first


@pytest.mark.parametrize(("name", "kind"), CASES)
def test_missing_cells_unseen_categories_a_rare_class_and_a_rerun(name, kind, executor):
    workload = table_for(name, kind)
    learner = made(name, workload)
    learner = with_grid(learner, {key: [v] for key, v in learner.candidates()[0].items()})
    first = check(learner, workload, executor)
    assert same_output(first.output, check(learner, workload, executor).output)
    if first.output.probabilities is not None:
        assert first.output.probabilities.sum(axis=1) == pytest.approx(1, abs=1e-6)
        assert not first.output.probabilities[:45, 0].any()  # that fold never saw the rare class

    winner = learner.winner(first.best, first.params)
    [fitted] = refit([(learner, winner)], workload, seed=3, executor=executor)
    model, new = pickle.loads(pickle.dumps(fitted.model)), table_for(name, kind, seed=1)
    assert type(model) is Pipeline
    new.features["colour"] = new.features.colour.cat.rename_categories({"green": "unseen"})
    output = predict(model, new.features, new.problem)
    expected = output.prediction
    if kind == "classification":
        expected = np.array(new.problem.classes)[expected]
    assert model.predict(new.features).tolist() == pytest.approx(expected.tolist())


@pytest.mark.slow
@pytest.mark.parametrize(("name", "kind"), CASES)
def test_the_whole_grid_fits_and_beats_the_baseline(name, kind, executor):
    workload = table_for(name, kind, rows=200)
    best = check(made(name, workload), workload, executor)
    score = best.candidates[best.best].score
    learnt = score > (0.85 if kind == "classification" else -0.6 * workload.target.var())
    assert learnt == (name != "dummy")
