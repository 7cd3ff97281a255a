"""Tasks for language models."""

from evalharness.core.task import Task, task


@task
def knowledge(path: str | None = None) -> Task:
    """Multiple choice, for language models: -T path=FILE, or 40 model-written samples."""
    from evalharness.llm.tasks import knowledge

    return Task(data=knowledge(path))


@task
def win_rate(path: str, criterion: str | None = None) -> Task:
    """Open questions (-T path=FILE): a judge compares each reply with the baseline's."""
    from evalharness.llm.tasks import win_rate

    return Task(data=win_rate(path, criterion))


@task
def arithmetic(questions: int = 200, digits: int = 2) -> Task:
    """Sums, differences and products with numeric answers, for language models."""
    from evalharness.llm.tasks import arithmetic

    return Task(data=arithmetic(questions, digits))
