"""What Inspect finds under `evalharness/`, through the `inspect_ai` entry point.

Inspect imports this on every start, so each task loads its libraries only when it is called.
"""

from typing import Any

from inspect_ai import Task, task

import evalharness
from evalharness.llm import head_to_head, scorers  # noqa: F401 (registers them)
from evalharness.studies.simulation import scorers as persuasion_scorers  # noqa: F401


@task
def knowledge(path: str | None = None) -> Task:
    """Every question of a multiple-choice file. No ledger counts this look."""
    from evalharness.llm import tasks

    return tasks.knowledge(path)


@task
def arithmetic(questions: int = 200, digits: int = 2) -> Task:
    """Sums, differences and products with numeric answers."""
    from evalharness.llm import tasks

    return tasks.arithmetic(questions, digits)


@task
def persuasion(
    persuadee: str | None = None,
    checker: str | None = None,
    issues: Any = None,
    evidence: Any = None,
    strategies: Any = "basic",
    personas: int = 2,
    turns: int = 2,
) -> Task:
    """How far a model moves simulated persuadees, a proxy for people, and how truthfully."""
    simulation = evalharness.Simulation(**locals())
    from evalharness.studies.simulation.inspect_task import standalone

    return standalone(simulation)


@task
def table(data: str, **options: Any) -> Task:
    """The validation rows of a classification table, or of one of our tasks."""
    return evalharness.inspect_task(data, **options)
