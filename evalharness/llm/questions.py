"""An Inspect task's samples as a table, so that they are keyed, split and sealed as rows are."""

import copy
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from string import ascii_uppercase
from typing import Any, NamedTuple

import inspect_ai
import pandas as pd
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.log import EvalSample
from inspect_ai.util import registry_info

from evalharness.core import Finding, InputError
from evalharness.core.digests import digest_of
from evalharness.core.task import Task
from evalharness.data.readers import TypedTable

Asked = Sample | EvalSample
MOST_METADATA_COLUMNS = 50


class Unit(NamedTuple):
    """An item: a sample with all its epochs, or one epoch of a task that has only one sample."""

    id: str
    epoch: int | None = None
    metadata: dict[str, Any] | None = None
    """The sample's, by which one that has no score is still known to be of a group."""


def has_trials(samples: int, epochs: int, reducers: list[str] | None) -> bool:
    """Whether the epochs are the items."""
    return samples == 1 < epochs and reducers in (None, [], ["mean"])


@dataclass
class Questions(TypedTable):
    task: Any = None
    """The Inspect task."""
    samples: list[Sample] = field(default_factory=list)
    """One for each row. A lone sample is there once for each epoch."""
    is_graded: bool = False
    """The user says that its score means right or wrong."""

    def samples_at(self, rows: Iterable[int]) -> list[Sample]:
        return [self.samples[row] for row in rows]


def cut_down(task: inspect_ai.Task, samples: list[Sample]) -> inspect_ai.Task:
    """A copy of the task that asks just these samples."""
    task, source = copy.copy(task), task.dataset
    distinct = list({id(one): one for one in samples}.values())
    task.dataset = MemoryDataset(copy.deepcopy(distinct), source.name, source.location)
    if len(distinct) < len(samples):
        task.epochs = len(samples)
    # Each of these would swap the model, or skip samples, behind the record's back.
    task.model = task.early_stopping = None
    return task


def adopt(task: Task) -> Task:
    """A task whose data is an Inspect task, with that data laid out as a table."""
    if task.target is not None or task.test_data is not None or task.learners:
        raise InputError("--target, --test-data and --learners are for tables, not Inspect tasks.")
    questions = task.data if isinstance(task.data, Questions) else _tabulate(task)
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


def _tabulate(ours: Task) -> Questions:
    task = copy.copy(ours.data)
    task.epochs = getattr(ours, "epochs", None) or task.epochs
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
    reducers = [registry_info(one).name.rpartition("/")[2] for one in task.epochs_reducer or []]
    copies = epochs if has_trials(len(samples), epochs, reducers) else 1
    frame = pd.concat([pd.concat([frame, metadata], axis=1)] * copies, ignore_index=True)
    return Questions(
        frame,
        notes=[epochs_note(epochs)] * (epochs > copies),
        target="answer",
        annotations=tuple(metadata),
        task=task,
        samples=_with_unique_ids(samples) * copies,
        is_graded=ours.kind == "graded",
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


def epochs_note(epochs: int) -> Finding:
    return Finding(
        kind="epochs",
        severity="info",
        message=f"Each item is asked {epochs} times, and counts once: the task's reducer makes "
        "one score of its epochs.",
        evidence={"epochs": epochs},
    )
