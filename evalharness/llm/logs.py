"""Reads logs that Inspect wrote elsewhere."""

from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd
from inspect_ai.log import EvalLog, read_eval_log

from evalharness.core import Finding, InputError, Problem, describe
from evalharness.core.secrets import without_secrets
from evalharness.data.keys import cell_hashes, numbered
from evalharness.llm.events import delivery_notes
from evalharness.llm.figure_names import Wanted, name_figures
from evalharness.llm.figures import figures_in
from evalharness.llm.grades import answers_in, has_labels
from evalharness.llm.items import ONE_SCENARIO, Names, logged_items, named_items
from evalharness.llm.models import shaping
from evalharness.llm.questions import Unit, answer_text, has_trials, metadata_columns, stopped_early
from evalharness.llm.spending import note_calls, spending_in
from evalharness.scoring.predictions import SLICE

PREVIEW = "preview"
"""The tag of an exported log that holds only some of its samples."""
UNREAD = {"events", "messages", "attachments", "store", "timelines", "events_data"}
"""The bulk of a sample, which no grade depends on."""


@dataclass(frozen=True, eq=False)
class Logged:
    path: Path
    model: str
    task: str
    epochs: int
    items: pd.DataFrame
    """A row for each sample, with `item` from its content."""
    absent: list[str]
    """The ids of the samples that the log planned and does not hold."""
    has_labels: bool
    problem: Problem
    identity: dict[str, Any]
    notes: list[Finding]


def read_logs(headers: dict[Path, EvalLog], wanted: Wanted, id: str | None) -> list[Logged]:
    """One task's logs at a time, since they must agree on what an item is."""
    tasks, read = defaultdict(list), {}
    for path, header in headers.items():
        tasks[header.eval.task].append(path)
    ran = {(header.eval.model, header.eval.task) for header in headers.values()}
    are_pooled = len(ran) > len(dict(ran))
    for task, paths in tasks.items():
        logs = list(map(open_log, paths))
        names, notes = ([named_items(log, id) for log in logs], []) if id else logged_items(logs)
        if id and are_pooled:  # each task numbers its samples from the start
            names = [{key: f"{task} {name}" for key, name in named.items()} for named in names]
        is_alone = len({name for named in names for name in named.values()}) == 1
        for path, log, named in zip(paths, logs, names, strict=True):
            one = _read(path, log, named, wanted)
            if is_alone:
                one.items["group"] = [f"q{key:x}" for key in one.items["item"]]
            read[path] = replace(one, notes=notes + [ONE_SCENARIO] * is_alone + one.notes)
    return [read[path] for path in headers]


def _read(path: Path, log: EvalLog, names: Names, wanted: Wanted) -> Logged:
    if (stopping := log.results and log.results.early_stopping) and stopping.early_stops:
        raise stopped_early(f"The task of {path.name}", stopping.manager)
    config, planned = log.eval.config, [str(id) for id in log.eval.dataset.sample_ids or []]
    epochs, samples = config.epochs or 1, sorted(log.samples or [], key=lambda one: one.epoch)
    ids = {str(one.id) for one in samples}
    if are_trials := has_trials(len(ids | set(planned)), epochs, config.epochs_reducer):
        samples = samples[:1] * epochs
    else:
        samples = list({str(one.id): one for one in reversed(samples)}.values())[::-1]
    units = [
        Unit(str(one.id), place if are_trials else None, one.metadata)
        for place, one in enumerate(samples, start=1)
    ]
    scored = name_figures(figures_in(log, units), wanted)
    labelled = epochs == 1 and has_labels(log, scored.scorer)
    questions = cell_hashes(pd.Series([names[unit.id] for unit in units], dtype="str"))
    targets = pd.Series([answer_text(sample, sample.target) for sample in samples], dtype="str")
    items = pd.DataFrame(
        {
            "item": numbered(questions, cell_hashes(targets)),
            "group": [f"q{key:x}" for key in questions],
            "id": [unit.id for unit in units],
            "target": targets,
        }
    )
    note_calls(log)
    spent = spending_in(log, units, {})
    slices = metadata_columns(samples).astype("str").add_prefix(SLICE)
    return Logged(
        path=path,
        model=log.eval.model,
        task=log.eval.task,
        epochs=epochs,
        items=items.join(
            [answers_in(log, units, scored.scorer, labelled), scored.columns, slices, spent]
        ),
        absent=[id for id in planned if id not in ids],
        has_labels=labelled,
        problem=scored.problem,
        identity=identity_in(log) | {"score": scored.scorer},
        notes=delivery_notes(log),
    )


def identity_in(log: EvalLog) -> dict[str, Any]:
    settings = log.eval.model_generate_config.merge(log.plan.config)
    # Inspect logs a request's extra headers as they were given, with any key.
    return without_secrets({"model": log.eval.model, "generate": shaping(settings)})


def open_log(path: Path, header_only: bool = False) -> EvalLog:
    try:
        log = read_eval_log(path, header_only, exclude_fields=None if header_only else UNREAD)
    except Exception as error:
        raise InputError(f"{path} cannot be read as an Inspect log: {describe(error)}") from error
    if PREVIEW in (log.eval.tags or []) and "evalharness" in (log.eval.metadata or {}):
        raise InputError(f"{path} is a preview, with only some of its samples. Export as CSV.")
    if not (log.samples or header_only):
        raise InputError(f"{path} holds no samples. Leave it out, or run it with samples logged.")
    return log
