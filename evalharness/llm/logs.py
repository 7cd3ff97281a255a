"""Reads logs that Inspect wrote elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from inspect_ai.log import EvalLog, read_eval_log

from evalharness.core import InputError, Problem, describe
from evalharness.core.secrets import without_secrets
from evalharness.data.keys import cell_hashes, numbered
from evalharness.llm.eval_call import UNREAD
from evalharness.llm.figure_names import Wanted, name_figures
from evalharness.llm.figures import figures_in
from evalharness.llm.grades import answers_in, has_labels
from evalharness.llm.models import shaping
from evalharness.llm.questions import Unit, answer_text, has_trials, metadata_columns, question_keys
from evalharness.scoring.predictions import SLICE

PREVIEW = "preview"
"""The tag of an exported log that holds only some of its samples."""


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


def read_log(path: Path, wanted: Wanted) -> Logged:
    log = open_log(path)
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
    questions = cell_hashes(pd.Series(question_keys(samples), dtype="str"))
    targets = pd.Series([answer_text(sample, sample.target) for sample in samples], dtype="str")
    items = pd.DataFrame(
        {
            "item": numbered(questions, np.arange(len(units)) * are_trials, cell_hashes(targets)),
            "group": [f"q{key:x}" for key in questions],
            "id": [unit.id for unit in units],
            "target": targets,
        }
    )
    slices = metadata_columns(samples).astype("str").add_prefix(SLICE)
    return Logged(
        path=path,
        model=log.eval.model,
        task=log.eval.task,
        epochs=epochs,
        items=items.join([answers_in(log, units, scored.scorer, labelled), scored.columns, slices]),
        absent=[id for id in planned if id not in ids],
        has_labels=labelled,
        problem=scored.problem,
        identity=identity_in(log) | {"score": scored.scorer},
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
