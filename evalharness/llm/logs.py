"""Reads logs that Inspect wrote elsewhere."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from inspect_ai.log import EvalLog, read_eval_log

from evalharness.core import InputError, describe
from evalharness.core.secrets import without_secrets
from evalharness.data.keys import cell_hashes, numbered
from evalharness.llm.eval_call import UNREAD
from evalharness.llm.grades import Reading
from evalharness.llm.models import shaping
from evalharness.llm.questions import answer_text, metadata_columns, question_keys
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
    """A row for each sample and epoch, with `item` from its content."""
    absent: list[str]
    """For each answer that the log planned and does not hold, the sample's id."""
    has_labels: bool
    identity: dict[str, Any]


def read_log(path: Path, score: str | None, graded: bool) -> Logged:
    log = open_log(path)
    samples, epochs = log.samples or [], log.eval.config.epochs or 1
    reading = Reading.of(log, score, graded)
    grades = [reading.grade(sample) for sample in samples]
    questions = cell_hashes(pd.Series(question_keys(samples), dtype="str"))
    targets = pd.Series([answer_text(sample, sample.target) for sample in samples], dtype="str")
    epoch = np.array([sample.epoch for sample in samples])
    marks = [(sample.scores or {}).get(reading.scorer) for sample in samples]
    has_labels = all("label" in (mark.metadata or {}) for mark in marks if mark) and any(marks)
    items = pd.DataFrame(
        {
            "item": numbered(questions, epoch, cell_hashes(targets)),
            "group": [f"q{key:x}" for key in questions],
            "id": [str(sample.id) for sample in samples],
            "target": targets,
            "prediction": pd.array([g.label if has_labels else g.answer for g in grades], "str"),
            "score": [grade.score for grade in grades],
            "status": [grade.status for grade in grades],
        }
    ).join(metadata_columns(samples).astype("str").add_prefix(SLICE))
    held = items["id"].value_counts()
    planned = map(str, log.eval.dataset.sample_ids or [])
    return Logged(
        path=path,
        model=log.eval.model,
        task=log.eval.task,
        epochs=epochs,
        items=items,
        absent=[id for id in planned for _ in range(epochs - held.get(id, 0))],
        has_labels=has_labels,
        identity=identity_in(log)
        | {"score": ".".join(filter(None, [reading.scorer, reading.part]))},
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
