"""`test`: open the test set, through the ledger."""

from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

import numpy as np
import pandas as pd

from evalharness.core import InputError, listed
from evalharness.core.api import takes
from evalharness.core.commands import ModelInputs, TestOptions
from evalharness.core.digests import digest_of
from evalharness.core.pending import Files
from evalharness.core.policy import VERDICT_FILE
from evalharness.core.run import ModelResult, Run
from evalharness.layout.racing import why_dropped
from evalharness.runner.elsewhere import looks_elsewhere, note_looks_elsewhere
from evalharness.runner.entrants import enter
from evalharness.runner.experiment import Answerer, Attempt, Entrants, Experiment
from evalharness.runner.locking import DEFEATED, UNDECIDABLE, policy_models, require_settled
from evalharness.runner.measuring import measure
from evalharness.runner.named_code import is_own
from evalharness.runner.recording import record_entries, require_answers, timed
from evalharness.runner.reopening import reopen
from evalharness.runner.retries import earlier_tests
from evalharness.runner.stages import ask_in_stages, require_stageable
from evalharness.scoring.predictions import Predictions
from evalharness.store import save_run
from evalharness.store.attempts import releasing
from evalharness.store.gists import gists_of
from evalharness.store.ledger import Ledger, ledger_of
from evalharness.store.logs import editing
from evalharness.store.neighbours import LOOKED_ELSEWHERE
from evalharness.store.recognition import Identity
from evalharness.store.sheets import Sheet
from evalharness.store.signature import opening_signature

_NOTHING = sha256().hexdigest()
"""The digest of no predictions at all."""


@takes(TestOptions, "run")
def test(options: TestOptions) -> Run:
    """Open a run's test set: for the selected model and the baseline, for `models`, or for `all`.

    Models already opened are not opened again, and a locked policy's models are always opened.

    >>> run = evalharness.run("wine", learners=["logistic"])
    >>> evalharness.test(run).test_looks
    1
    """
    with editing(options.run, options.log_dir) as record:
        if record.split is None:
            raise InputError(f"Run {record.id} was made from results, so nothing in it is sealed.")
        if not record.splits.get("test"):
            raise InputError(f"Run {record.id} has no test set to open.")
        names = (
            [m.name for m in record.models if m.status == "ok"] if options.all else options.models
        )
        if not _still_sealed(record, names):
            return record
        ledger = ledger_of(record, options.ledger)
        if ledger is None:
            raise InputError(
                f"Run {record.id} was recorded in ledger {record.ledger and record.ledger.id}, "
                "which is not at hand. Name it with --ledger."
            )
        named = options.given(ModelInputs)
        if is_own(record) and (recorded := record.source.overrides.get("fitted")):
            named["fitted"] = recorded | options.fitted
        with reopen(record, options, named) as experiment:
            field = enter(experiment)
            open_test(experiment, field, ledger, ledger.recognise(experiment.dataset), names)
    return record


test.__test__ = False  # type: ignore[attr-defined]  # or pytest would collect it from users' tests


def open_test(
    experiment: Experiment,
    field: list[Entrants],
    ledger: Ledger,
    identity: Identity,
    names: Sequence[str] = (),
) -> None:
    run = experiment.run
    require_settled(run)
    if experiment.is_staged:
        require_stageable(run)
    chosen = _still_sealed(run, names)
    require_unchanged(run, chosen, [model for entrants in field for model in entrants.models])
    for finding in run.findings:
        if finding.kind in (DEFEATED, UNDECIDABLE):
            experiment.execution.observer.announce(f"Warning: {finding.message}")
    dataset, sealed = experiment.dataset, experiment.split.sealed
    for seen in looks_elsewhere(ledger, lambda other: other.looks_at_rows(dataset, sealed)):
        replay = " Only an exact replay adds none." * (seen.kind == LOOKED_ELSEWHERE)
        experiment.execution.observer.announce(f"Warning: {seen.message}{replay}")
    if not run.openings:
        run.findings += earlier_tests(run, ledger, identity)
    with timed(run.timings, "test"):
        # Refitting comes first, so that a failure or Ctrl-C there costs no look.
        answerers = [
            entrants.ready(theirs)
            for entrants in field
            if (theirs := [m for m in chosen if m.name in {e.name for e in entrants.models}])
        ]
        names = [model.name for model in chosen]
        if experiment.is_staged:
            entries, files = None, open_in_stages(experiment, answerers, names, ledger, identity)
        else:
            entries, files = _open_whole(experiment, answerers, names, ledger, identity)
    (run.path / VERDICT_FILE).unlink(missing_ok=True)
    save_run(run, files)
    if entries is not None:  # only now, so that the run shows the look that it has spent
        require_answers(entries)


def open_in_stages(
    experiment: Experiment,
    answerers: list[Answerer],
    names: list[str],
    ledger: Ledger,
    identity: Identity,
) -> Files:
    with experiment.while_open:
        answers, files = ask_in_stages(experiment, answerers, names, ledger, identity)
    _keep_answers(experiment, answers, ledger, identity)
    return files


def _open_whole(
    experiment: Experiment,
    answerers: list[Answerer],
    names: list[str],
    ledger: Ledger,
    identity: Identity,
) -> tuple[list[Attempt], Files]:
    run, split = experiment.run, experiment.split
    signature = opening_signature(run, names, split.dataset.items[split.development])
    opening = ledger.open(run.id, identity, np.flatnonzero(split.sealed), names, signature)
    try:
        with experiment.while_open:
            entries = [entry for answer in answerers for entry in answer(split.test_rows(opening))]
    except InputError:
        ledger.withdraw(opening)
        raise
    made = [entry.predictions for entry in entries if entry.predictions]
    measure(experiment, entries)
    files = record_entries(run, entries, experiment.scorers) if made else {}
    digest = Predictions.join(made, run.problem).digest(names, "test") if made else _NOTHING
    run.openings.append(ledger.complete(opening, digest))
    if made:
        _keep_answers(experiment, Predictions.join(made, run.problem), ledger, identity)
    return entries, files


def _keep_answers(
    experiment: Experiment, predictions: Predictions, ledger: Ledger, identity: Identity
) -> None:
    run, dataset = experiment.run, experiment.dataset
    items = predictions.frame["item"].to_numpy()[next(iter(predictions.blocks.values()))]
    rows = pd.Index(dataset.items).get_indexer(items)
    sheet, opening = _sheet(experiment, predictions, rows), run.openings[-1]
    note_looks_elsewhere(run, ledger, lambda other: other.looks_at_rows(dataset, rows, sheet))
    if not opening.replay:
        first, release = np.where(rows < 0, items, identity.keys[rows, 0]), releasing.get()
        looks = ledger.keep(opening, sheet, first, release.runs() if release else ())
        run.openings[-1] = opening.model_copy(update={"looks": max(looks, opening.looks)})


def _sheet(experiment: Experiment, predictions: Predictions, rows: np.ndarray) -> Sheet:
    source, frame = experiment.run.source, experiment.dataset.frame
    if not predictions.problem.type.is_marked:
        return Sheet.of_predictions(predictions)
    is_named = source.task and not source.withheld
    task = [digest_of([source.task, source.arguments])] if is_named else []
    sheet = Sheet.of_predictions(predictions, task)
    if "question" not in frame:
        return sheet
    return replace(sheet, gists=gists_of(map(str, frame["question"]), rows))


def require_unchanged(run: Run, recorded: list[ModelResult], rebuilt: list[ModelResult]) -> None:
    current = {model.name: model.identity for model in rebuilt}
    if changed := [model.name for model in recorded if current.get(model.name) != model.identity]:
        raise InputError(
            f"The code, file or library behind {listed(changed)} has changed since run {run.id}, "
            "so its validation scores no longer describe it. Make a new run."
        )


def _still_sealed(run: Run, names: Sequence[str]) -> list[ModelResult]:
    """Of the named models, or else of those that the run was made to test.

    A locked policy's models are always among them, since opening them later would cost a look.
    """
    required = policy_models(run)
    for model in map(run.model, names):
        if model.status == "dropped":
            raise InputError(why_dropped(run, model))
    if failed := [name for name in (*names, *required) if run.model(name).status != "ok"]:
        raise InputError(f"{listed(failed)} failed in this run, and so cannot be tested.")
    if not names:
        is_unranked = not run.splits["train"] or run.metrics[run.metric].higher_is_better is None
        untuned = [m.name for m in run.models if m.kind == "fitted" or is_unranked]
        usual = (run.baseline,) if required else (run.selected, run.baseline)
        names = [name for name in (*usual, *untuned) if name]
    return [
        model
        for model in run.models
        if model.name in (*names, *required)
        and model.status == "ok"
        and "test" not in model.metrics
    ]
