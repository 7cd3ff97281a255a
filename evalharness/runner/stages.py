"""Opens a test set in stages. Each is a ledger entry for its own rows, so all are one look.

A stage holds every later row until it is judged. Otherwise whoever disliked the first stages could
stop the run, and start again on other rows with `--fresh-test`.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.core.pending import Files
from evalharness.core.policy import Policy
from evalharness.core.run import Run
from evalharness.core.staging import Batch, Staging
from evalharness.data.readers.names import find_column
from evalharness.data.slices import slice_labels
from evalharness.data.stages import asking_order
from evalharness.runner.experiment import Answerer, Attempt, Experiment
from evalharness.runner.measuring import measure
from evalharness.runner.recording import record_entries
from evalharness.runner.stand_ins import note_stand_ins
from evalharness.scoring.predictions import SLICE, Predictions
from evalharness.store.ledger import Ledger
from evalharness.store.recognition import Identity
from evalharness.store.stages import (
    plan_digest,
    plan_file,
    read_plan,
    read_stage,
    stage_file,
    stage_signature,
)

if TYPE_CHECKING:
    from evalharness.decide.stages import Referee

MOST_SHOWN = 4


def require_stageable(run: Run) -> None:
    assert run.policy
    policy = Policy.parse(run.policy.text)
    if run.staging:
        raise InputError(
            f"Run {run.id} was tested in stages, on the items that its own models needed, so no "
            "other model can join it. Make a new run."
        )
    if (policy.candidate or run.selected) in (None, policy.baseline):
        raise InputError(
            'A test in stages needs its candidate beforehand. Add candidate = "NAME" to the '
            "policy, and make a new run."
        )


def ask_in_stages(
    experiment: Experiment,
    answerers: list[Answerer],
    names: list[str],
    ledger: Ledger,
    identity: Identity,
) -> tuple[Predictions, Files]:
    """Ask the test rows that no earlier batch held. Gives all answers, and the files to save."""
    run = experiment.run
    plan, rows = _plan(experiment)
    referee: Referee = resolve_name(run.problem.type.referee)(run, plan)
    staging, course, ahead = referee.staging, referee.course, experiment.ahead
    files: Files = {**plan_file(plan)}
    referee.replay()
    earlier = [read_stage(run, len(staging.stages))] if staging.stages else []
    old, training = course.asked.copy(), experiment.split.development
    fair = answers = None
    spent = np.arange(0)
    for step in referee.steps:
        conditions = (experiment.dataset.items[training], staging.batches[-1], step.reach)
        signature = stage_signature(run, names, *conditions)
        after = run.openings[-1] if run.openings else None
        held = np.setdiff1d(np.arange(step.new[0], len(rows)), spent)
        opening = ledger.open(run.id, identity, rows[held], names, signature, after)
        early = step.ahead if ahead.finish else spent[:0]
        ahead.rows = rows[early]
        try:
            if earlier and answers is None:
                _require_fresh(opening.looks, referee.policy)
            due = experiment.split.test_rows(opening)
            entries = _whole_stage(answerers, due[np.isin(due, rows[course.asked & ~old])])
        except InputError:
            if answers is None:
                ledger.withdraw(opening)
            raise
        measure(experiment, entries)
        answers = _joined([*earlier, *(one.predictions for one in entries if one.predictions)], run)
        ledger.complete(opening, answers.digest(names, "test"))
        staging.stages.append(stage := referee.hear(step, answers))
        experiment.execution.observer.announce(_progress(referee))
        # What was asked ahead and is no longer wanted has still been opened.
        unwanted = early[~course.wanted[early]]
        stage.unjudged, spent = len(unwanted), np.append(spent, unwanted)
        run.openings.append(ledger.narrow(opening, identity, rows[np.append(step.new, unwanted)]))
        files |= {name: content for one in entries for name, content in one.files.items()}
        files[stage_file(len(staging.stages))] = answers.to_parquet()
        fair = answers if stage.asked == stage.reach else fair
    if answers is None:
        raise InputError("No new item is in a slice that is still open. Add rows of those slices.")
    files |= ahead.finish() if ahead.finish else {}
    scored = fair or read_stage(run, len(staging.whole))
    figures = record_entries(run, [Attempt(run.model(names[0]), scored)], experiment.scorers)
    note_stand_ins(run, [answers])  # later stages of a slice are in no figure of the run
    return answers, files | figures


def _plan(experiment: Experiment) -> tuple[pd.DataFrame, np.ndarray]:
    """Note the new batch in the run. Gives every test item in asking order, and its row."""
    run, dataset = experiment.run, experiment.dataset
    assert run.policy and run.split
    policy = Policy.parse(run.policy.text)
    known = read_plan(run) if run.staging else pd.DataFrame({"item": [], "group": []}, dtype="u8")
    old = pd.Index(dataset.items).get_indexer(known["item"])
    new = np.setdiff1d(np.flatnonzero(experiment.split.sealed), old)
    new = new[asking_order(dataset.units[new], dataset.items[new])]
    run.staging = run.staging or Staging(alpha=policy.alpha, batches=[])
    first = run.staging.batches[0].items if len(old) else len(new)
    rows, groups = np.append(old, new), np.append(known["group"], dataset.units[new])
    plan = pd.DataFrame({"item": dataset.items[rows], "group": groups})
    for name in dict.fromkeys(name for rule in policy.rules for name in rule.columns):
        values = dataset.frame[find_column(name, dataset.frame)]
        plan[SLICE + name] = slice_labels(values, name, rows[:first])[rows]
        if len(old) and list(plan[SLICE + name][: len(old)]) != list(known[SLICE + name]):
            raise InputError(
                f"The new rows give {name} so many values that it would be sliced in another way. "
                "Make a new run."
            )
    digests = {"data": run.data.fingerprint, "test": run.split.test_digest}
    run.staging.batches.append(Batch(run=run.id, items=len(new), plan=plan_digest(plan), **digests))
    return plan, rows


def _require_fresh(looks: int, policy: Policy) -> None:
    if looks > policy.max_test_looks:
        raise InputError(
            "Another run has tested, trained or tuned on some of the new rows, so a gate would "
            "refuse them. Add only rows that no run has used, or make a new run with --fresh-test."
        )


def _whole_stage(answerers: list[Answerer], rows: np.ndarray) -> list[Attempt]:
    entries = [entry for answer in answerers for entry in answer(rows)]
    if failed := [one.model for one in entries if one.predictions is None]:
        raise InputError(
            f"{listed(f'{one.name} failed {one.error}' for one in failed)}. This stage was not "
            "judged. Once that is mended, `test`, or the same --extend, goes on from it."
        )
    return entries


def _joined(parts: list[Predictions], run: Run) -> Predictions:
    frame = Predictions.join(parts, run.problem).frame
    return Predictions(frame.sort_values(["model", "item"], ignore_index=True), run.problem)


def _progress(referee: "Referee") -> str:
    """The intervals closing in: the rules that have failed, then those still open."""
    staging, order = referee.staging, ("fail", "inconclusive", "pass")
    results = sorted(referee.results, key=lambda one: order.index(one.outcome))
    lines = [
        f"{one.name}: {one.estimate}, {one.outcome.replace('inconclusive', 'open')}"
        for one in results[:MOST_SHOWN]
    ]
    lines += [f"and {len(results) - MOST_SHOWN} more"] * (len(results) > MOST_SHOWN)
    head = f"Stage {len(staging.stages)}, {staging.stages[-1].asked:,} of {staging.items:,} items."
    return (" " if len(lines) == 1 else "\n  ").join([head, *lines])
