"""With `--time`, a row's error may run on into the next, and the intervals allow for it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.signal import lfilter

import evalharness
from evalharness.decide.verification.replay import _unlike


@pytest.mark.slow
@pytest.mark.parametrize("dates", [False, True])
def test_an_interval_is_no_shorter_than_newey_and_wests(dates):
    random, hours = np.random.default_rng(0), np.arange(5000.0)
    x, errors = random.normal(size=5000), lfilter([1], [1, -0.9], random.normal(size=5000))
    when = pd.to_datetime(hours, unit="h", utc=True) if dates else hours
    table = pd.DataFrame({"when": when, "x": x, "y": 5 * x + errors}).sample(frac=1, random_state=0)
    options = {"target": "y", "time": "when", "drop": ["when"], "learners": ["linear"], "jobs": 1}
    run = evalharness.run(table, test=True, **options)
    rows = pd.read_parquet(run.path / "predictions.parquet")
    rows = rows[(rows.model == "linear") & (rows.split == "test")].sort_values("time")
    mean = sm.OLS((rows.prediction - rows.target).abs().to_numpy(), np.ones(len(rows)))
    plain = np.ptp(mean.fit().conf_int())
    serial = np.ptp(mean.fit(cov_type="HAC", cov_kwds={"maxlags": 30}).conf_int())
    found = run.model("linear").metrics["test"]["mae"]
    assert 2 * plain < serial <= found.high - found.low < 3 * serial
    assert evalharness.verify(run).ok


def test_a_replay_checks_the_time_only_of_a_run_that_kept_it():
    fresh = pd.DataFrame({"item": [1, 2], "row": [0, 1], "time": [3.0, 4.0]})
    assert _unlike(fresh.drop(columns="time"), fresh) is None
    assert _unlike(fresh.assign(time=[3.0, 5.0]), fresh) == "time differs for 1 of 2 items"
