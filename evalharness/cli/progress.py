"""A progress bar on stderr."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TaskID, TimeElapsedColumn

from evalharness.cli.printing import say
from evalharness.core.observer import Observer


class _Bar(Observer):
    def __init__(self, progress: Progress) -> None:
        self.progress = progress
        self.steps: dict[str, TaskID] = {}

    def announce(self, message: str) -> None:
        say(message, err=True)

    def advance(self, step: str, done: int, total: int) -> None:
        if step not in self.steps:
            self.steps[step] = self.progress.add_task(step.replace("[", "("))
        self.progress.update(self.steps[step], completed=done, total=total)


@contextmanager
def progress_bar() -> Iterator[Observer]:
    """Whatever a task or a learner prints goes to stderr too, which keeps `--json` clean."""
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn(), TimeElapsedColumn())
    bar = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    with redirect_stdout(sys.stderr), bar:
        yield _Bar(bar)
