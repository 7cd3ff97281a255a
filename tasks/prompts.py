# evalharness run tasks/prompts.py --model mockllm/model
"""Two prompts compared on validation items, after three examples from the training items."""

from evalharness import Task, task
from evalharness.llm.tasks import arithmetic


@task
def prompts(digits: int = 2) -> Task:
    return Task(
        data=arithmetic(questions=50, digits=digits),
        prompts=["{question}", "Work it out step by step. {question}"],
        shots=3,
    )
