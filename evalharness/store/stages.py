"""The files of a test that was asked in stages, and the conditions that its ledger entries name."""

import io

import pandas as pd

from evalharness.core.digests import digest_of
from evalharness.core.run import Run
from evalharness.core.staging import Batch
from evalharness.data.keys import Keys, digest_keys, row_keys
from evalharness.scoring.predictions import Predictions
from evalharness.store.predictions import intact
from evalharness.store.signature import opening_signature

PLAN = "stages/plan.parquet"
"""Every test item in asking order, asked or not: `item`, `group`, and its slice in each `by:`."""


def plan_file(plan: pd.DataFrame) -> dict[str, bytes]:
    buffer = io.BytesIO()
    plan.to_parquet(buffer, index=False)
    return {PLAN: buffer.getvalue()}


def read_plan(run: Run) -> pd.DataFrame:
    return pd.read_parquet(intact(run, PLAN))


def plan_digest(plan: pd.DataFrame) -> str:
    return digest_keys(row_keys(plan, {name: name for name in plan}))


def stage_file(number: int) -> str:
    """Each holds all the answers so far, since a task's own figure is one of a whole set."""
    return f"stages/{number}.parquet"


def read_stage(run: Run, number: int) -> Predictions:
    return Predictions.read(intact(run, stage_file(number)), run.problem)


def stage_signature(run: Run, models: list[str], training: Keys, batch: Batch, reach: int) -> str:
    """An extension changes the table, so each stage is signed with the table of its own day."""
    assert run.split
    data = run.data.model_copy(update={"fingerprint": batch.data})
    split = run.split.model_copy(update={"test_digest": batch.test})
    then = run.model_copy(update={"data": data, "split": split})
    return digest_of([opening_signature(then, models, training), batch.plan, reach])
