"""A function of items, as a number for each."""

import numpy as np
import pytest
from scipy import stats

from evalharness.core import Problem
from evalharness.core.problem import NamedScore
from evalharness.scoring import Outcomes, find_scorer
from evalharness.stats.shares import shares

PROBLEM = Problem(kind="score", headline="own", scores={"own": NamedScore()})


def outcomes_of(function, values):
    def figures(items):
        return {"own": float(function(values[items]))}

    n = len(values)
    found = shares(figures, n, figures(np.arange(n)))["own"]
    columns = {"score:own": found.values}
    if found.slack is not None:
        columns |= {"among:own": np.full(n, n), "slack:own": np.full(n, found.slack)}
    return Outcomes(PROBLEM, np.zeros(n), found.values, scores=columns)


def test_a_mean_in_other_units_is_found_to_be_one():
    values = np.random.default_rng(0).integers(1, 6, 50)
    found = outcomes_of(lambda some: 100 * np.mean(some >= 3), values).scores
    assert list(found) == ["score:own"] and list(found["score:own"]) == list(100 * (values >= 3))


@pytest.mark.parametrize("function", [np.std, np.median])
def test_intervals_are_near_scipys_bootstrap_and_no_narrower(function):
    random, own = np.random.default_rng(1), find_scorer("own", PROBLEM)
    ours = random.normal(size=400)
    theirs = ours + random.normal(size=400) / 2
    models = [outcomes_of(function, values) for values in (ours, theirs)]
    cases = [
        (own.estimate(models[0]), (ours,), function),
        (own.difference(*models), (ours, theirs), lambda a, b: function(a) - function(b)),
    ]
    for found, data, statistic in cases:
        options = {"paired": True, "n_resamples": 500, "method": "percentile", "rng": 0}
        low, high = stats.bootstrap(data, statistic, **options).confidence_interval
        assert found.value == pytest.approx(statistic(*data))
        assert 0.9 < (found.high - found.low) / (high - low) < (1.4 if function is np.std else 4)
