"""Checks that a test in stages asked what it should have, and stopped where it should have."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalharness.core.policy import Policy
from evalharness.core.run import Run
from evalharness.data.keys import Keys, digest_keys
from evalharness.data.stages import asking_order
from evalharness.decide.named_code import is_loaded
from evalharness.decide.stages import replayed
from evalharness.decide.verification.results import Check
from evalharness.scoring.predictions import Predictions
from evalharness.store.stages import plan_digest, read_plan, read_stage, stage_signature


def check_stages(run: Run) -> list[Check]:
    policy = Policy.parse(run.policy.text) if run.policy else None
    if not (policy and policy.is_staged and run.openings):
        return [Check.failure("stages", "its policy plans none")] if run.staging else []
    if run.staging is None:
        return [Check.failure("stages", "its policy plans some, and it records none")]
    if not all(is_loaded(run, rule.metric) for rule in policy.rules):
        return [Check.skipped("stages", "A rule's scorer is needed: name it with --scorer FILE.")]
    replayed(run)
    faults = ["their level is not the policy's"] * (run.staging.alpha != policy.alpha)
    told = f"All {len(run.staging.stages)} were replayed, and asking stopped where it should."
    return [Check.of("stages", faults, told)]


def stage_faults(run: Run, predictions: Predictions, training: Keys) -> Iterator[str]:
    """Whether the plan and each stage's answers are those that the ledger was told of."""
    assert run.staging and run.split
    staging, plan = run.staging, read_plan(run)
    totals = np.cumsum([batch.items for batch in staging.batches])
    if digest_keys(plan["item"].to_numpy()) != run.split.test_digest or totals[-1] != len(plan):
        yield "the plan of its stages is not of the test rows"
    for batch, total in zip(staging.batches, totals, strict=True):
        if batch.plan != plan_digest(plan[:total]) or not _is_in_order(
            plan[total - batch.items : total]
        ):
            yield "its items are not in the order that their keys give"
    for number, (stage, opening) in enumerate(zip(staging.stages, run.openings, strict=True), 1):
        batch, names = staging.batches[np.searchsorted(totals, stage.reach)], opening.models
        if stage_signature(run, names, training, batch, stage.reach) != opening.signature:
            yield f"the settings, models or policy are not those of stage {number}"
        if read_stage(run, number).digest(names, "test") != opening.predictions:
            yield f"the predictions of stage {number} are not those first made"
    tested = [name for name, split in predictions.blocks if split == "test"]
    if predictions.digest(tested, "test") != run.openings[len(staging.whole) - 1].predictions:
        yield "the test predictions are not those of its last whole stage"


def _is_in_order(batch: pd.DataFrame) -> bool:
    order = asking_order(batch["group"].to_numpy(), batch["item"].to_numpy())
    return bool((np.diff(order) > 0).all())
