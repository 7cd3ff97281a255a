"""Labels as a user's scorer sees them, so that `target == 1` is never quietly false."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from difflib import get_close_matches
from itertools import islice
from types import CodeType, FunctionType
from typing import Any, Self

import numpy as np

from evalharness.core import InputError, listed

_MOST_CLASSES, _MOST_TEXTS, _LONGEST = 20, 30, 60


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
                raise _no_class(other, [name for name in self.spelt if isinstance(name, str)])
            other = self.spelt[other]
        return np.asarray(self) == other

    def __ne__(self, other: Any) -> Any:
        return ~(self == other)


def _no_class(label: object, classes: list[str]) -> InputError:
    known = listed(map(repr, classes))
    return InputError(f"it compares labels with {label!r}, but the classes are {known}")


def check_spelling(
    function: Callable, ask: Callable[[np.ndarray], np.ndarray], labels: Labels, classes: list[str]
) -> None:
    """A loop, a dict or pandas gets a mistyped label past `Labels`.

    So a class whose name the scorer ignores is tried under the other texts in the scorer's code.
    If the answer changes, the scorer was waiting for that text.
    """
    strays = sorted(set(_texts_in(inspect.unwrap(function))) - {"", *classes})
    if labels.dtype.kind != "U" or not strays or len(classes) > _MOST_CLASSES:
        return
    if (usual := _answer(ask, labels)) is None:
        return

    def matters(name: str, as_text: str) -> bool:
        return not _agree(usual, _answer(ask, _renamed(labels, classes.index(name), as_text)))

    ignored = [name for name in classes if not matters(name, name + "?")]
    plain = {name.casefold(): name for name in classes}
    for stray in strays[:_MOST_TEXTS]:
        # A scorer that knows some class may list other tables' labels too, so there it takes a
        # near miss.
        alike = [plain[one] for one in get_close_matches(stray.casefold(), plain, 1)]
        for name in ignored if ignored == classes else set(alike).intersection(ignored):
            if matters(name, stray) and not matters(name, stray + "?"):
                raise _no_class(stray, classes)


def _renamed(labels: Labels, at: int, name: str) -> np.ndarray:
    names = labels.tolist()
    return np.array([*names[:at], name, *names[at + 1 :]])


def _texts_in(thing: object, depth: int = 6) -> Iterator[str]:
    """The strings in a function's code, and in the constants and helpers that it names."""
    inner: Iterable[object] = ()
    if isinstance(thing, str) and len(thing) <= _LONGEST:
        yield thing
    elif isinstance(thing, FunctionType):
        found = inspect.getclosurevars(thing)
        named = (thing.__globals__.get(name) for name in _names_in(thing.__code__))
        inner = [thing.__code__, thing.__defaults__, *found.nonlocals.values(), *named]
        inner = [
            one
            for one in inner
            if not isinstance(one, FunctionType) or one.__globals__ is thing.__globals__
        ]
    elif isinstance(thing, CodeType):
        inner = thing.co_consts
    elif isinstance(thing, dict | list | tuple | set | frozenset):
        inner = islice(thing, 100)
    for one in inner if depth else ():
        yield from _texts_in(one, depth - 1)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names_in(inner)


def _answer(ask: Callable[[np.ndarray], np.ndarray], labels: np.ndarray) -> np.ndarray | None:
    try:
        return ask(labels)
    except InputError:
        return None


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
    numbers = Labels.of(classes, as_numbers=True)
    ways = (text, numbers, np.strings.add("?", np.asarray(text)))
    on_text, on_numbers, blind = (_answer(ask, way) for way in ways)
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
