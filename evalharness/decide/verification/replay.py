"""Makes a run's predictions again from the data, and compares them with those stored."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed, unknown
from evalharness.core.commands import Execution, ModelInputs, VerifyOptions, Workers
from evalharness.core.provenance import Provenance
from evalharness.core.run import Run
from evalharness.decide.named_code import scorer_of
from evalharness.decide.verification.disagreements import disagreements
from evalharness.decide.verification.results import Check
from evalharness.runner.experiment import Attempt, Entrants, Experiment
from evalharness.runner.fitted import FittedModels
from evalharness.runner.learners import Learners
from evalharness.runner.named_code import check_learners_are_named, check_task_is_named
from evalharness.runner.reopening import reopen
from evalharness.store.predictions import read_predictions

TOLERANCE = 1e-6


def check_replay(run: Run, options: VerifyOptions) -> list[Check]:
    """Touches neither the ledger nor the run: only models already tested see the test rows."""
    named = options.fitted
    saved = [model.name for model in run.models if model.kind == "fitted"]
    for name in named.keys() - saved:
        raise unknown("model fitted elsewhere called", name, saved)
    others = [m.name for m in run.models if m.kind != "learner" and m.name not in named]
    advice = " Name each saved model again, as --fitted NAME=FILE." * (len(named) < len(saved))
    if len(others) == len(run.models):
        raise InputError(f"Run {run.id} trained no model, so there is nothing to refit.{advice}")
    execution, inputs = Execution(cache=False, **options.given(Workers)), options.given(ModelInputs)
    check_task_is_named(run, inputs)
    check_learners_are_named(run, inputs)
    # The scorer that tunes, and any saved model that is read, is one that the user has named.
    inputs = {"trained_on": []} | inputs | {"scorers": [scorer_of(run, run.metric)], "fitted": {}}
    with reopen(run.draft(), execution, inputs) as experiment:
        experiment = replace(experiment, task=experiment.task.with_options(fitted=named))
        learners, fitted = Learners(experiment), FittedModels(experiment)
        if swapped := [m.name for m in fitted.models if m.identity != run.model(m.name).identity]:
            return [Check.failure("replay", f"the run was given another {listed(swapped)}")]
        entries = [*_repeat(run, experiment, learners), *_repeat(run, experiment, fitted)]
        faults = ["the data's summary is not as stored"] * (
            experiment.dataset.summary().classes != run.data.classes
        )
    faults += _differences(run, entries, others)
    count = sum(len(entry.predictions.frame) for entry in entries if entry.predictions)
    check = Check.of("replay", faults, f"The models gave the same {count:,} predictions again.")
    check.reason += _environment(run, learners)
    reason = f"Not trained here, so not refitted: {listed(others)}.{advice}"
    return [check, Check.skipped("other models", reason)] if others else [check]


def _repeat(run: Run, experiment: Experiment, entrants: Entrants) -> list[Attempt]:
    entries = entrants.validate()
    tested = {model.name for model in run.models if "test" in model.metrics}
    if again := [one for one in entrants.models if one.name in tested and one.status == "ok"]:
        rows = experiment.split.test_rows(run.openings[0])
        if run.staging:  # what was never asked stays unopened
            asked = read_predictions(run, split="test").frame["item"].to_numpy()
            rows = rows[np.isin(experiment.dataset.items[rows], asked)]
        entries += entrants.ready(again)(rows)
    return entries


def _differences(run: Run, entries: list[Attempt], others: list[str]) -> Iterator[str]:
    stored = read_predictions(run)
    tables = [entry.predictions for entry in entries if entry.predictions]
    made = {block: table for table in tables for block in table.blocks}
    refitted = {entry.model.name: entry.model for entry in entries}
    for name, split in stored.blocks:
        if name in others:
            continue
        if (name, split) not in made:
            yield f"{name} gave no {split} predictions this time"
        elif fault := _unlike(stored.block(name, split), made[name, split].block(name, split)):
            yield f"{name} on {split}: {fault}"
        elif split != "test":
            tuning = {"params", "candidates", "best", "threshold"}
            models = (run.model(name), refitted[name])
            before, now = (one.model_dump(mode="json", include=tuning) for one in models)
            yield from disagreements(before, now, name)


def _unlike(stored: pd.DataFrame, fresh: pd.DataFrame) -> str | None:
    if not np.array_equal(stored["item"], fresh["item"]):
        return "the items differ"
    # A row's place in its file may change; what it says may not.
    # Runs of 0.1.0 kept no time.
    for name in fresh.columns.difference(["row", *{"time"} - set(stored)], sort=False):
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
