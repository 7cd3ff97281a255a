"""An Inspect task's samples as a table, so that they are keyed, split and sealed as rows are."""

import copy
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from string import ascii_uppercase
from typing import Any, NamedTuple

import inspect_ai
import pandas as pd
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.util import registry_info

from evalharness.core import Finding, InputError
from evalharness.core.task import Task
from evalharness.data.identifiers import ALIAS
from evalharness.data.readers import TypedTable
from evalharness.llm.compact import compact
from evalharness.llm.items import ONE_SCENARIO, Asked, task_items
from evalharness.llm.metrics import cluster_note, cluster_of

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
    """A copy of the task that asks just these samples. Inspect copies each as it is asked."""
    task, source = copy.copy(task), task.dataset
    distinct = list({id(one): one for one in samples}.values())
    task.dataset = MemoryDataset(distinct, source.name, source.location)
    if len(distinct) < len(samples):
        task.epochs = len(samples)
    task.model = None  # it would swap the model behind the record's back
    return task


def adopt(task: Task) -> Task:
    """A task whose data is an Inspect task, with that data laid out as a table."""
    if task.target is not None or task.test_data is not None or task.learners:
        raise InputError("--target, --test-data and --learners are for tables, not Inspect tasks.")
    questions = task.data if isinstance(task.data, Questions) else _tabulate(task)
    is_one_scenario = ONE_SCENARIO in questions.notes
    different = questions.frame.filter(["question", "variant"]).drop_duplicates()
    if (is_one_scenario or len(different) < 3) and task.split.test_share < 1:
        raise InputError(
            "This task has fewer than 3 different questions, too few to split. "
            "Run it whole with --all-items."
        )
    cluster = None if task.split.group else cluster_of(questions.task)
    if cluster and cluster in questions.annotations and cluster not in task.allow:
        questions = replace(questions, notes=[*questions.notes, cluster_note(cluster)])
        task = task.with_options(group=cluster)
    return task.with_options(
        data=questions,
        name=task.name or questions.task.name.rpartition("/")[2],
        kind="graded" if task.higher_is_better is None else "score",
        # Pooled folds would send the training items to the model too.
        cv=task.split.cv or 0,
    )


def answer_text(sample: Asked, answers: str | list[str]) -> str:
    """Answers with letters replaced by the choices that they stand for."""
    choices = dict(zip(ascii_uppercase, sample.choices or [], strict=False))
    if isinstance(answers, str):
        letters = [letter.strip() for letter in answers.split(",")]
        answers = letters if all(letter in choices for letter in letters) else [answers]
    return " | ".join(sorted(choices.get(answer, answer) for answer in answers))


def _tabulate(ours: Task) -> Questions:
    task = copy.copy(ours.data)
    task.epochs = ours.epochs or task.epochs
    if task.sample_source is not None:
        raise InputError(
            "This task makes its samples as it runs, so none can be sealed. Run it with "
            "`inspect eval`, and give the logs to `evalharness score`."
        )
    if task.early_stopping is not None:
        raise stopped_early("This task", type(task.early_stopping).__name__)
    samples, epochs = _with_unique_ids(list(task.dataset)), task.epochs or 1
    reducers = [registry_info(one).name.rpartition("/")[2] for one in task.epochs_reducer or []]
    copies = epochs if has_trials(len(samples), epochs, reducers) else 1
    keys, notes = task_items(samples, copies)
    samples *= copies
    frame = pd.DataFrame(keys, dtype="str")
    frame["answer"] = pd.Categorical([answer_text(one, one.target) for one in samples])
    metadata = metadata_columns(samples).drop(columns=list(keys), errors="ignore")
    if ours.id == "id" and "id" not in metadata:
        metadata["id"] = pd.Categorical([str(one.id) for one in samples])
    return Questions(
        frame.join(metadata),
        notes=notes + [epochs_note(epochs)] * (epochs > copies),
        target="answer",
        annotations=(*metadata, *keys.keys() & {ALIAS}),
        task=task,
        samples=samples,
        is_graded=ours.kind == "graded",
    )


def stopped_early(what: str, manager: str) -> InputError:
    return InputError(
        f"{what} has early stopping ({manager}), which skips samples by each model's own results, "
        "so models cannot be compared. Run it as task_with(task, early_stopping=None)."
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
    return [compact(one, id=id) for one, id in zip(samples, ids, strict=True)]


def epochs_note(epochs: int) -> Finding:
    return Finding(
        kind="epochs",
        severity="info",
        message=f"Each item is asked {epochs} times, and counts once: the task's reducer makes "
        "one score of its epochs.",
        evidence={"epochs": epochs},
    )
