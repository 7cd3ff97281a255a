"""Named things that users add to: tasks, learners, scorers and formats."""

from typing import TypeVar

from evalharness.core.errors import unknown

T = TypeVar("T")


class Registry(dict[str, T]):
    """A dictionary that answers a mistyped name with the nearest ones."""

    def __init__(self, noun: str) -> None:
        super().__init__()
        self.noun = noun

    def __missing__(self, name: str) -> T:
        raise unknown(self.noun, name, self)
