"""How items are put to a model: a table's rows as questions, prompts, and worked examples."""

from collections.abc import Callable, Iterable
from string import ascii_uppercase

import inspect_ai
import numpy as np
import pandas as pd
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from evalharness.core import InputError
from evalharness.data import Dataset
from evalharness.data.labels import label_of
from evalharness.llm.items import question_text
from evalharness.llm.scorers import label

PLACEHOLDER = "{question}"
BRIEF = {"brief_answers": True}
"""A task's metadata, where a few words answer each question."""


def table_task(dataset: Dataset, rows: np.ndarray) -> inspect_ai.Task:
    """These rows of a classification table, as an ordinary Inspect task."""
    classes = dataset.problem.classes
    if not dataset.problem.type.predicts_classes or dataset.image_shape:
        held = "images" if dataset.image_shape else f"a {dataset.problem.kind} problem"
        raise InputError(
            f"A language model can be asked to classify rows, but {dataset.name} holds {held}. "
            "Leave out --model, or check --target and --kind."
        )
    ending = f"\n\nWhich of these is it: {', '.join(classes)}? Reply with one of them alone."
    return inspect_ai.Task(
        dataset=MemoryDataset(table_samples(dataset, rows), name=dataset.name),
        solver=[append(ending), generate()],
        scorer=label(classes),
        name=dataset.name,
        metadata=BRIEF,
    )


def table_samples(dataset: Dataset, rows: np.ndarray) -> list[Sample]:
    """A lone text stands as it is; other features are a line each. An id is the row in its file."""
    features = dataset.frame[dataset.features].take(rows)
    is_text = features.shape[1] == 1 and features.dtypes.iloc[0] == "str"
    samples = []
    for (row, *cells), code in zip(features.itertuples(name=None), dataset.y[rows], strict=True):
        lines = [
            cell if is_text else f"{name}: {label_of(cell)}"
            for name, cell in zip(features, cells, strict=True)
            if not pd.isna(cell)
        ]
        text = "\n".join(lines) or "(empty)"
        samples.append(Sample(text, target=dataset.problem.classes[code], id=int(row)))
    return samples


@solver
def append(text: str) -> Solver:
    return _rewriting(lambda state: state.user_prompt.text + text)


@solver
def list_options() -> Solver:
    """Put the choices under the question, in the order that the sample gives them."""

    def ask(state: TaskState) -> str:
        options = _lettered(one.value for one in state.choices)
        return f"{state.user_prompt.text}\n{options}\n\nReply with the letter of the right option."

    return _rewriting(ask)


@solver
def prompted(template: str) -> Solver:
    """Put the question in the template's `{question}`, or else after it."""
    whole = template if PLACEHOLDER in template else f"{template}\n\n{PLACEHOLDER}"
    return _rewriting(lambda state: whole.replace(PLACEHOLDER, state.user_prompt.text))


def shown_first(examples: dict[int | str | None, str]) -> Solver:
    """Open each sample, by its id, with worked examples."""

    @solver(name="examples")
    def make() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            state.messages.insert(0, ChatMessageSystem(content=examples[state.sample_id]))
            return state

        return solve

    return make()


def worked_examples(samples: list[Sample]) -> str:
    def worked(sample: Sample) -> str:
        target = sample.target if isinstance(sample.target, str) else next(iter(sample.target), "")
        answer = ", ".join(sample.target) if sample.choices else target
        parts = [question_text(sample), _lettered(sample.choices or []), f"ANSWER: {answer}"]
        return "\n".join(filter(None, parts))

    return "\n\n".join(["Here are some examples with their answers.", *map(worked, samples)])


def _lettered(options: Iterable[str]) -> str:
    return "\n".join(f"{a}) {option}" for a, option in zip(ascii_uppercase, options, strict=False))


def _rewriting(rewrite: Callable[[TaskState], str]) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.user_prompt.text = rewrite(state)
        return state

    return solve
