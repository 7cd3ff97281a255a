"""Polars and Arrow tables give what the same DataFrame gives."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import evalharness

random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "size": random.normal(size=120),
        "rooms": pd.array(random.choice([1, 2, 3, None], 120), "Int64"),
        "colour": pd.Categorical(random.choice(["red", "blue", None], 120)),
        "built": pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(900, size=120), "D"),
        "is_new": pd.array(random.choice([True, False, None], 120), "boolean"),
        "target": random.choice(["yes", "no"], 120),
    }
)
FORMS = [pl.from_pandas, lambda table: pa.table(table).replace_schema_metadata()]


@pytest.mark.parametrize("form", FORMS)
def test_run_predict_and_the_saved_model(form):
    options = {"learners": ["logistic"], "jobs": 1, "test": True}
    usual = evalharness.run(TABLE[:90], test_data=TABLE[90:], **options)
    run = evalharness.run(form(TABLE[:90]), test_data=form(TABLE[90:]), **options)
    assert run.data == usual.data
    assert run.model("logistic").metrics == usual.model("logistic").metrics
    said = evalharness.predict(run, form(TABLE))
    pd.testing.assert_frame_equal(said, evalharness.predict(usual, TABLE))
    saved = pickle.loads((run.path / run.model(run.selected).file).read_bytes())
    assert list(saved.predict(form(TABLE))) == list(said["prediction"])


@pytest.mark.parametrize("form", FORMS)
def test_score(form):
    ids = 2**60 + np.arange(120)
    said = pd.DataFrame({"id": ids, "prediction": TABLE["target"].to_numpy()[::-1]})
    truth = pd.DataFrame({"id": ids, "target": TABLE["target"]})[::-1].reset_index(drop=True)
    run = evalharness.score({"new": form(said)}, targets=form(truth))
    expected = (said["prediction"] == TABLE["target"]).mean()
    assert run.model("new").metrics["test"]["accuracy"].value == pytest.approx(expected)
