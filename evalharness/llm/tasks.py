"""Our tasks for language models, as ordinary Inspect tasks."""

import operator
from pathlib import Path

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.solver import generate

from evalharness.core import InputError
from evalharness.core.digests import digest_of
from evalharness.llm.head_to_head import CRITERION, head_to_head
from evalharness.llm.prompts import BRIEF, append, list_options
from evalharness.llm.quiz import read_questions, read_quiz
from evalharness.llm.scorers import number, option

SAMPLE_QUIZ = Path(__file__).with_name("general_knowledge.csv")
MOST_SUMS = 100_000
_OPERATIONS = {"plus": operator.add, "minus": operator.sub, "times": operator.mul}


def knowledge(path: str | None = None) -> Task:
    file = Path(path) if path else SAMPLE_QUIZ
    return Task(
        dataset=MemoryDataset(read_quiz(file), name=file.name),
        solver=[list_options(), generate()],
        scorer=option(),
        name="knowledge",
        metadata=BRIEF,
    )


def win_rate(path: str, criterion: str | None = None) -> Task:
    return Task(
        dataset=MemoryDataset(read_questions(Path(path)), name=Path(path).name),
        scorer=head_to_head(criterion or CRITERION),
        name="win-rate",
    )


def arithmetic(questions: int = 200, digits: int = 2) -> Task:
    """More questions extend the set, and leave the earlier ones as they were."""
    if not 1 <= digits <= 7:
        raise InputError("arithmetic takes numbers of 1 to 7 digits. Change -T digits.")
    numbers = range(10 ** (digits - 1), 10**digits)
    if not 1 <= questions <= (most := min(MOST_SUMS, 2 * len(numbers) ** 2)):
        raise InputError(f"arithmetic has 1 to {most:,} such questions. Change -T questions.")
    samples: dict[str, Sample] = {}
    draw = 0
    while len(samples) < questions:
        bits, draw = int(digest_of(draw), 16), draw + 1
        left, right = numbers[bits % len(numbers)], numbers[(bits >> 64) % len(numbers)]
        name, operation = list(_OPERATIONS.items())[(bits >> 128) % len(_OPERATIONS)]
        text = f"What is {left} {name} {right}?"
        answer = str(operation(left, right))
        samples[text] = Sample(text, target=answer, metadata={"operation": name})
    return Task(
        dataset=list(samples.values()),
        solver=[append(" End your reply with the number."), generate()],
        scorer=number(),
        name="arithmetic",
        metadata=BRIEF,
    )
