"""`score`: make a run from predictions that were produced elsewhere."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from evalharness.core import InputError, Problem, listed, unknown
from evalharness.core.api import takes
from evalharness.core.commands import ScoreOptions
from evalharness.core.finding import vouched
from evalharness.core.grouping import repeated
from evalharness.core.problem import kinds
from evalharness.core.provenance import Provenance, Source
from evalharness.core.reason import Reason
from evalharness.core.run import DataSummary, ModelResult, Run
from evalharness.core.settings import Settings
from evalharness.core.task import Task
from evalharness.data.keys import cell_hashes, digest_keys, mix
from evalharness.data.readers.table import SAMPLE_WEIGHT
from evalharness.data.weights import weighted
from evalharness.runner.experiment import Attempt
from evalharness.runner.importing.cells import as_slice, as_text
from evalharness.runner.importing.classes import label_at_threshold, pair_labelled
from evalharness.runner.importing.human import judge_named, labels_in
from evalharness.runner.importing.kinds import settle
from evalharness.runner.importing.looks import record_look
from evalharness.runner.importing.pairing import Answers, stack
from evalharness.runner.importing.preferences import are_preferences, as_win_rates
from evalharness.runner.importing.sources import SOURCES, Imported, model_names
from evalharness.runner.importing.tables import read_predictions_table
from evalharness.runner.importing.units import group_repeats
from evalharness.runner.operating import check_operating_point
from evalharness.runner.recording import record_entries, timed
from evalharness.runner.tasks import scorers_of
from evalharness.scoring import find_scorer
from evalharness.scoring.predictions import SLICE, Predictions
from evalharness.scoring.results import describe_scorers
from evalharness.store import labels, log_folder, new_run_folder, save_run
from evalharness.store.attempts import about_to_start, discarded_on_error, makes_a_run
from evalharness.store.ledger import ledger_for
from evalharness.store.predictions import with_labels

Given: TypeAlias = str | Path | pd.DataFrame


@makes_a_run
@takes(ScoreOptions, "*sources")
def score(options: ScoreOptions) -> Run:
    """Score predictions made anywhere, and store them as a run whose isolation is unverified.

    Each source is a file or a DataFrame. One with no model column is a model named after its
    file, or after its key in a dictionary.

    >>> old = pd.DataFrame({"id": [1, 2, 3], "score": [3, 4, 2]})
    >>> new = pd.DataFrame({"id": [3, 2, 1], "score": [3, 4, 5]})
    >>> run = evalharness.score({"old": old, "new": new}, higher_is_better=True, bounds=(1, 5))
    >>> run.model("new").metrics["test"]["score"].value
    4.0
    """
    named, logs = _named(options.sources), log_folder(options.log_dir)
    paths = [given for _, given in named if isinstance(given, Path)]
    for kind in kinds().values():
        if made := kind.run_of_files([given for _, given in named], options):
            return made
    if options.calibration is not None:
        raise InputError("--calibration is for logs of the persuasion task. Leave it out.")
    ledger = ledger_for(options.ledger, logs)
    timings: dict[str, float] = {}
    with timed(timings, "read"):
        imported = _read(named, options)
        notes = [note for one in imported for note in one.notes]
        answers = stack({one.model: one.items for one in imported}, notes)
        problem = _settled(answers, imported, options)
        if options.weight or "weight" in answers.frame:
            problem = weighted(problem, options.weight or SAMPLE_WEIGHT, answers.notes)
            if "weight" not in answers.frame:
                raise InputError("--weight is for tables of predictions. Leave it out.")
        if options.group is None:
            group_repeats(answers, options.allow)
    is_by_cost = problem.costs and not (options.metric or options.scorers)
    metric = "expected_cost" if is_by_cost else options.metric
    scorers = scorers_of(Task(metric=metric, scorers=options.scorers), problem)
    settings = Settings(**options.model_dump(include=set(Settings.model_fields) - {"split"}))
    check_operating_point(settings, problem, scorers[0])
    if options.threshold:
        label_at_threshold(answers, problem, options.fixed_threshold)
    predictions = _as_predictions(answers, problem)
    problem.judge = judge_named(predictions, options) if problem.type.is_marked else None
    if options.baseline is not None and options.baseline not in answers.models:
        raise unknown("model", options.baseline, answers.models)
    usual = imported[0].data_name or (paths[0].name if paths else "predictions")
    data = _summary(predictions, options.name or usual)
    folder, created = new_run_folder(logs, data.name)
    with discarded_on_error(folder):
        run = Run(
            id=folder.name,
            path=folder,
            created=created,
            status="complete",
            source=Source(overrides={"files": [str(path.resolve()) for path in paths]}),
            settings=settings.model_copy(update={"by": predictions.slices}),
            problem=problem,
            data=data,
            splits={"test": data.rows},
            findings=vouched({one.message: one for one in answers.notes}.values(), options.allow),
            metric=scorers[0].name,
            metrics=describe_scorers(scorers, problem),
            baseline=options.baseline or (answers.models[0] if len(imported) > 1 else None),
            selected_by=[Reason.of("imported")],
            models=[
                ModelResult(
                    name=one.model,
                    kind="imported",
                    isolation="unverified",
                    identity=one.identity,
                    threshold=options.fixed_threshold,
                )
                for one in imported
            ],
            provenance=Provenance.current(),
            timings=timings,
        )
        files = {}
        if options.human:
            table = labels_in(run, predictions, options)
            files[labels.FILE] = table.to_parquet(index=False)
            predictions = with_labels(run, predictions, table)
            scorers = [find_scorer(name, run.problem) for name in run.metrics]
        about_to_start(run)
        with timed(run.timings, "score"):
            files |= record_entries(run, [Attempt(run.models[0], predictions)], scorers)
        record_look(run, predictions, ledger, options.name)
        save_run(run, files)
    return run


def _named(sources: list[Any]) -> list[tuple[str, Path | pd.DataFrame]]:
    """Each source, with the name that its model has if the source does not say."""
    named: list[tuple[str | None, Any]] = []
    for one in sources:
        named += one.items() if isinstance(one, Mapping) else [(None, one)]
    if not named or not all(isinstance(one, Given) for _, one in named):
        raise InputError("score takes one or more files or DataFrames of predictions.")
    given = [one if isinstance(one, pd.DataFrame) else Path(one) for _, one in named]
    of_files = iter(model_names([one for one in given if isinstance(one, Path)]))
    usual = [
        next(of_files) if isinstance(one, Path) else f"model{f'-{place}' * (len(given) > 1)}"
        for place, one in enumerate(given, start=1)
    ]
    return [
        (str(name or otherwise), one)
        for (name, _), one, otherwise in zip(named, given, usual, strict=True)
    ]


def _read(named: list[tuple[str, Path | pd.DataFrame]], options: ScoreOptions) -> list[Imported]:
    imported, claimed = [], {name: list[Path]() for name in SOURCES}
    for name, given in named:
        is_there = isinstance(given, Path) and given.exists()
        owner = next((key for key in SOURCES if is_there and SOURCES[key].claims(given)), None)
        if owner:
            claimed[owner].append(given)
        else:
            imported += read_predictions_table(given, name, options)
    if options.where and any(claimed.values()):
        raise InputError("--where is for tables of predictions. Leave it out.")
    for owner, paths in claimed.items():
        imported += SOURCES[owner].read(paths, options) if paths else []
    if twice := repeated(one.model for one in imported):
        raise InputError(
            f"The model {listed(twice)} is given more than once. Join its files into one, or "
            "give each model its own name."
        )
    return imported


def _settled(answers: Answers, imported: list[Imported], options: ScoreOptions) -> Problem:
    kind, told = _one_kind(imported), imported[0].problem
    if any(one.problem != told for one in imported):
        raise InputError("These files hold different scores. Score each tool's files apart.")
    if told and told.headline:
        if options.positive or options.numeric or options.kind not in (None, "graded", "score"):
            raise InputError("These answers are already marked. Leave out --kind and the like.")
        pair_labelled(answers)
        return told
    if are_preferences(options):
        return as_win_rates(answers, options)
    problem = settle(answers, kind, options)
    problem.classes = problem.classes or imported[0].classes
    problem.scores = told.scores if told else {}
    return problem


def _one_kind(imported: list[Imported]) -> Any:
    known = {one.kind for one in imported} - {None}
    forms = {("score" in one.items, "matches" in one.items) for one in imported}
    if len(known) > 1 or len(forms) > 1:
        raise InputError("These files hold different kinds of answer. Score each kind apart.")
    return next(iter(known), None)


def _as_predictions(answers: Answers, problem: Problem) -> Predictions:
    frame = answers.frame
    answer = frame[problem.type.answer]
    if answer.isna().all():
        raise InputError("No item has an answer. Check that the right column was saved.")
    status = pd.Categorical.from_codes(answer.isna().to_numpy(np.int8), ["ok", "unscored"])
    if "status" in frame:
        given = as_text(frame["status"])
        is_told = given.notna() & (given != "ok")
        status = given.where(is_told, status.astype("str")).astype("category")
    columns = {
        "model": pd.Categorical.from_codes(frame["model"], answers.models),
        "split": pd.Categorical.from_codes(np.zeros(len(frame), np.int8), ["test"]),
        "status": status,
    }
    columns |= {name: as_slice(frame[name]) for name in frame if name.startswith(SLICE)}
    return Predictions(frame.assign(**columns), problem)


def _summary(predictions: Predictions, name: str) -> DataSummary:
    items = predictions.block(*next(iter(predictions.blocks)))
    keys = mix(items["item"].to_numpy())
    kind = predictions.problem.type
    if kind.truth in items:
        keys = keys + cell_hashes(items[kind.truth])
    if "weight" in items:
        keys = mix(keys) + cell_hashes(items["weight"])
    classes = items["target"].value_counts(sort=False).to_dict() if kind.predicts_classes else None
    return DataSummary(name=name, rows=len(items), classes=classes, fingerprint=digest_keys(keys))
