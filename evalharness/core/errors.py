"""The errors that a user can cause, and help in wording them."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any

from pydantic import ValidationError


class InputError(ValueError):
    """A mistake in what the user gave. The message names the cause and the fix."""


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """A full disk names no file, and other errors may name a partial one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def listed(names: Iterable[object], most: int = 8) -> str:
    """Names for a sentence, cut short when there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`, `3 classes`."""
    ending = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else ending}"


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest known ones."""
    folded = {choice.casefold(): choice for choice in known}
    near = [folded[match] for match in get_close_matches(name.casefold(), folded)]
    if near:
        return InputError(f"There is no {what} {name!r}. Did you mean {' or '.join(near)}?")
    choices = f" Choose from: {listed(folded.values(), 30)}." if folded else ""
    return InputError(f"There is no {what} {name!r}.{choices}")


def require_known(what: str, names: Iterable[str], known: Collection[str]) -> None:
    for name in names:
        if name not in known:
            raise unknown(what, name, islice(known, 1000))  # finding the nearest takes time


def import_extra(module: str, package: str | None = None) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        message = f"{module} cannot be imported ({error}). Install it: pip install"
        raise InputError(f"{message} {package or module}") from error


def describe(error: BaseException) -> str:
    """One line on a failure in code that is not ours, such as a learner's."""
    text = " ".join(str(error).split())[:400]
    return text if isinstance(error, InputError) else f"{type(error).__name__}: {text}"


def invalid(what: str, error: ValidationError) -> InputError:
    """pydantic's complaints, as one sentence each."""
    complaints = [
        f"{'.'.join(map(str, found['loc']))}: {found['msg'].removeprefix('Value error, ')}"
        for found in error.errors()[:3]
    ]
    told = "; ".join(text.lstrip(": ").removesuffix(".") for text in complaints)
    return InputError(f"Invalid {what}. {told}{'.' * (not told.endswith('?'))}")
