"""Labels as a user's scorer sees them, so that `target == 1` is never quietly false."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from evalharness.core import InputError, listed


class Labels(np.ndarray):
    """Compares equal to a class however it is written, and refuses to be compared with no class."""

    spelt: dict[Any, Any]
    """Each class's element, by its name and by the number that it stands for."""

    @classmethod
    def of(cls, classes: list[str], as_numbers: bool = False) -> Self:
        numbers = numbers_of(classes) or []
        elements: list = numbers if as_numbers else classes
        # With a single class, a wrong answer is one of the two blanks at the end.
        made = np.array(elements if as_numbers else [*elements, "", ""]).view(cls)
        made.spelt = dict(zip([*classes, *numbers], elements * 2, strict=False))
        return made

    def __array_finalize__(self, source: Any) -> None:
        is_same = getattr(source, "dtype", None) == self.dtype
        self.spelt = getattr(source, "spelt", {}) if is_same else {}

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is worked out from labels is no label."""
        return np.asarray(array)[()]

    def __eq__(self, other: Any) -> Any:
        if self.spelt and np.isscalar(other):
            if other not in self.spelt:
                known = listed(repr(name) for name in self.spelt if isinstance(name, str))
                raise InputError(f"it compares labels with {other!r}, but the classes are {known}")
            other = self.spelt[other]
        return np.asarray(self) == other

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)


def numbers_of(classes: list[str]) -> list[float] | None:
    """The classes as pandas would read them, if that is as distinct numbers or booleans."""
    if sorted(map(str.casefold, classes)) == ["false", "true"]:
        return [name.casefold() == "true" for name in classes]
    try:
        numbers = [float(name) for name in classes]
    except ValueError:
        return None
    is_whole = all(number.is_integer() and abs(number) < 2**53 for number in numbers)
    numbers = [*map(int, numbers)] if is_whole else numbers
    return numbers if len(set(numbers)) == len(classes) else None


def labels_for(ask: Callable[[np.ndarray], np.ndarray], classes: list[str]) -> Labels:
    """Text, unless the scorer's answers show that it was written for numbers.

    A loop or `np.isin` gets past `Labels`. A scorer that is blind to the text, though, answers
    just as it does under names that mean nothing.
    """
    text = Labels.of(classes)
    if numbers_of(classes) is None or len(classes) < 2:
        return text

    def answer(labels: np.ndarray) -> np.ndarray | None:
        try:
            return ask(labels)
        except InputError:
            return None

    numbers = Labels.of(classes, as_numbers=True)
    on_text, on_numbers, blind = map(answer, (text, numbers, np.strings.add("?", np.asarray(text))))
    if on_numbers is None or _agree(on_numbers, on_text) or _agree(on_numbers, blind):
        return text
    if on_text is None or _agree(on_text, blind):
        return numbers
    raise InputError(
        "it gives one answer when labels are text and another when they are numbers. "
        f"Write every label in it as text, like {classes[-1]!r}"
    )


def _agree(one: np.ndarray, other: np.ndarray | None) -> bool:
    return other is not None and np.allclose(one, other, rtol=1e-12, atol=0, equal_nan=True)
