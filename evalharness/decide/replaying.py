"""Refits a run's learners from the data, and compares their predictions with those stored."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.core.provenance import Provenance
from evalharness.core.run import Run
from evalharness.decide.named_code import check_learners_are_named, check_task_is_named, scorer_of
from evalharness.decide.recomputing import disagreements
from evalharness.decide.verification import Check
from evalharness.runner.experiment import Entry, Execution, Experiment
from evalharness.runner.learners import Learners
from evalharness.runner.reopening import reopen
from evalharness.scoring.predictions import Predictions
from evalharness.store.predictions import read_predictions

TOLERANCE = 1e-6


def check_replay(run: Run, **options: Any) -> list[Check]:
    """Touches neither the ledger nor the run: only models already tested see the test rows."""
    others = [model.name for model in run.models if model.kind != "learner"]
    if len(others) == len(run.models):
        raise InputError(f"Run {run.id} trained no model, so there is nothing to refit.")
    execution = replace(Execution.taken_from(options), cache=False)
    check_task_is_named(run, options)
    check_learners_are_named(run, options)
    # The scorer that tunes is one that the user has loaded, and no saved model is read.
    again = {"scorers": [scorer_of(run, run.metric)], "fitted": {}, "trained_on": []} | options
    scratch = Run.model_validate(run.model_dump() | {"path": run.path})
    scratch._task = run._task
    with reopen(scratch, execution, **again) as experiment:
        learners = Learners(experiment)
        entries = _refit(run, experiment, learners)
        faults = ["the data's summary is not as stored"] * (
            experiment.dataset.summary().classes != run.data.classes
        )
    faults += _differences(run, entries)
    count = sum(len(entry.predictions.frame) for entry in entries if entry.predictions)
    check = Check.of("replay", faults, f"Refitting gave the same {count:,} predictions.")
    check.reason += _environment(run, learners)
    skipped = Check.skipped("other models", f"Not trained here, so not refitted: {listed(others)}.")
    return [check, skipped] if others else [check]


def _refit(run: Run, experiment: Experiment, learners: Learners) -> list[Entry]:
    entries = learners.validate()
    tested = {model.name for model in run.models if "test" in model.metrics}
    if again := [one for one in learners.models if one.name in tested and one.status == "ok"]:
        entries += learners.ready(again)(experiment.split.test_rows(run.openings[0]))
    return entries


def _differences(run: Run, entries: list[Entry]) -> Iterator[str]:
    stored = read_predictions(run)
    fresh = Predictions.join([one.predictions for one in entries if one.predictions], run.problem)
    refitted = {entry.model.name: entry.model for entry in entries}
    for name, split in stored.blocks:
        if run.model(name).kind != "learner":
            continue
        if (name, split) not in fresh.blocks:
            yield f"{name} gave no {split} predictions this time"
        elif fault := _unlike(stored.block(name, split), fresh.block(name, split)):
            yield f"{name} on {split}: {fault}"
        elif split != "test":
            tuning = {"params", "candidates", "best"}
            models = (run.model(name), refitted[name])
            before, now = (one.model_dump(mode="json", include=tuning) for one in models)
            yield from disagreements(before, now, name)


def _unlike(stored: pd.DataFrame, fresh: pd.DataFrame) -> str | None:
    if not np.array_equal(stored["item"], fresh["item"]):
        return "the items differ"
    # A row's place in its file may change; what it says may not.
    for name in fresh.columns.drop("row"):
        ours, theirs = stored.get(name, pd.Series(np.nan, stored.index)), fresh[name]
        if ours.dtype.kind == theirs.dtype.kind == "f":
            same = np.isclose(ours, theirs, rtol=TOLERANCE, atol=TOLERANCE, equal_nan=True)
        else:
            same = (ours.astype(object) == theirs.astype(object)) | (ours.isna() & theirs.isna())
        if not same.all():
            return f"{name} differs for {(~same).sum():,} of {len(same):,} items"
    return None


def _environment(run: Run, learners: Learners) -> str:
    def facts(one: Provenance) -> dict[str, str]:
        return {"Python": one.python, "the platform": one.platform, **one.packages}

    before, now = facts(run.provenance), facts(Provenance.current())
    changes = [
        f"{name} was {value} and is {now.get(name, 'absent')}"
        for name, value in before.items()
        if now.get(name) != value
    ]
    identities = {model.name: model.identity for model in run.models}
    if code := [one.name for one in learners.models if one.identity != identities.get(one.name)]:
        changes.append(f"the code behind {listed(code)} has changed")
    return f" Since the run: {'; '.join(changes)}." if changes else " The environment is the same."
