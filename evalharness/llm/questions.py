"""An Inspect task's samples as a table, so that they are keyed, split and sealed as rows are."""

import copy
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any

import inspect_ai
import pandas as pd
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalSample

from evalharness.core import Finding, InputError
from evalharness.core.digests import digest_of
from evalharness.core.task import Task
from evalharness.data.readers import TypedTable

Asked = Sample | EvalSample
MOST_METADATA_COLUMNS = 50


@dataclass
class Questions(TypedTable):
    task: Any = None
    """The Inspect task."""
    samples: list[Sample] = field(default_factory=list)
    """One for each row. An item that is asked for several epochs has a row for each."""

    def samples_at(self, rows: Iterable[int]) -> list[Sample]:
        return [self.samples[row] for row in rows]


def cut_down(task: inspect_ai.Task, samples: list[Sample]) -> inspect_ai.Task:
    """A copy of the task that asks just these samples, once each."""
    task, source = copy.copy(task), task.dataset
    task.dataset = MemoryDataset(copy.deepcopy(samples), source.name, source.location)
    # Each of these would swap the model, or repeat or skip samples, behind the record's back.
    task.model = task.epochs = task.epochs_reducer = task.early_stopping = None
    return task


def adopt(task: Task) -> Task:
    """A task whose data is an Inspect task, with that data laid out as a table."""
    if task.target is not None or task.test_data is not None or task.learners:
        raise InputError("--target, --test-data and --learners are for tables, not Inspect tasks.")
    questions = task.data if isinstance(task.data, Questions) else _tabulate(task.data)
    if questions.frame["question"].nunique() < 3 and task.split.test_share < 1:
        raise InputError(
            "This task has fewer than 3 different questions, too few to split. "
            "Run it whole with --all-items."
        )
    return task.with_options(
        data=questions,
        name=task.name or questions.task.name.rpartition("/")[2],
        kind="graded" if task.higher_is_better is None else "score",
        # Pooled folds would send the training items to the model too.
        cv=task.split.cv or 0,
    )


def question_keys(samples: Sequence[Asked]) -> list[str]:
    """Each sample's question and sorted choices: what it is, whatever its id or shuffle."""
    keys = ["\n".join([question_text(one), *sorted(one.choices or [])]) for one in samples]
    firsts = [key for key, one in zip(keys, samples, strict=True) if getattr(one, "epoch", 1) == 1]
    if 2 * len(set(firsts)) > len(firsts):
        return keys
    # Agent tasks often share one instruction, and differ in what surrounds it.
    return [
        f"{key}\n{digest_of([one.metadata or {}, sorted(one.files or []), one.setup])}"
        for key, one in zip(keys, samples, strict=True)
    ]


def question_text(sample: Asked) -> str:
    """The sample's own messages. A system message is a prompt, not part of the question."""
    if isinstance(sample.input, str):
        return sample.input.strip()
    messages = [message for message in sample.input if message.role != "system"] or sample.input
    media = [
        digest_of(part.model_dump())
        for message in messages
        if not isinstance(message.content, str)
        for part in message.content
        if part.type != "text"
    ]
    return "\n".join([*(message.text.strip() for message in messages), *media])


def answer_text(sample: Asked, answers: str | list[str]) -> str:
    """Answers with letters replaced by the choices that they stand for."""
    choices = dict(zip(ascii_uppercase, sample.choices or [], strict=False))
    if isinstance(answers, str):
        letters = [letter.strip() for letter in answers.split(",")]
        answers = letters if all(letter in choices for letter in letters) else [answers]
    return " | ".join(sorted(choices.get(answer, answer) for answer in answers))


def _tabulate(task: inspect_ai.Task) -> Questions:
    if task.sample_source is not None:
        raise InputError(
            "This task makes its samples as it runs, so none can be sealed. Run it with "
            "`inspect eval`, and give the logs to `evalharness score`."
        )
    samples, epochs = list(task.dataset), task.epochs or 1
    frame = pd.DataFrame(
        {
            "question": pd.array(question_keys(samples), dtype="str"),
            "answer": pd.Categorical([answer_text(one, one.target) for one in samples]),
        }
    )
    metadata = metadata_columns(samples)
    frame = pd.concat([pd.concat([frame, metadata], axis=1)] * epochs, ignore_index=True)
    return Questions(
        frame,
        notes=[_epochs_note(epochs)] * (epochs > 1),
        target="answer",
        annotations=tuple(metadata),
        task=task,
        samples=_with_unique_ids(samples * epochs),
    )


def metadata_columns(samples: Sequence[Asked]) -> pd.DataFrame:
    """Metadata that is one plain value, for --by and --group."""
    found = pd.DataFrame(
        {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in (sample.metadata or {}).items()
            if isinstance(value, str | int | float)
            and name.casefold() not in ("question", "answer")
        }
        for sample in samples
    )
    return found.iloc[:, :MOST_METADATA_COLUMNS].astype("category")


def _with_unique_ids(samples: list[Sample]) -> list[Sample]:
    ids = [row + 1 if sample.id is None else sample.id for row, sample in enumerate(samples)]
    if len({str(id) for id in ids}) < len(ids):
        ids = [f"{id}#{row + 1}" for row, id in enumerate(ids)]
    return [one.model_copy(update={"id": id}) for one, id in zip(samples, ids, strict=True)]


def _epochs_note(epochs: int) -> Finding:
    return Finding(
        kind="epochs",
        severity="info",
        message=f"Each question is asked {epochs} times. Figures are means over all the answers, "
        "whichever reducer the task names.",
        evidence={"epochs": epochs},
    )
