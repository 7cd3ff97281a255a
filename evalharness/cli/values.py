"""From what was typed after a flag to the value that the Python API takes."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

from evalharness.core import InputError
from evalharness.core.options import flag_of, type_of
from evalharness.core.values import parse_values


def value_of(name: str, field: FieldInfo, typed: Any) -> Any:
    flag = flag_of(field)
    spelling = (flag and flag.spelling) or f"--{name.replace('_', '-')}"
    if name in _FORMS:
        return _FORMS[name](spelling, typed)
    if type_of(field) is dict:
        return _pairs(spelling, typed)
    return joined(spelling, typed) if flag and flag.commas else typed


def _commas(text: str) -> list[str]:
    return [piece.strip() for piece in text.split(",") if piece.strip()]


def joined(flag: str, given: list[str]) -> list[str]:
    """A file's name may hold a comma."""
    found = [one for text in given for one in ([text] if os.path.isfile(text) else _commas(text))]  # noqa: PTH113
    if not found:  # An unset shell variable must not stand for the default.
        raise InputError(f"{flag} is empty. Name something, or leave the option out.")
    return found


def _pairs(flag: str, given: list[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in given:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} takes NAME=VALUE, but was given {text!r}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} twice. Give it once.")
    return found


def _settings(flag: str, given: list[str]) -> dict[str, Any]:
    found: dict[str, Any] = _pairs(flag, given)
    for name, text in found.items():
        with suppress(ValueError):
            found[name] = json.loads(text.lower() if text in ("True", "False") else text)
    return found


def _template(given: str) -> str:
    """A mistyped file name must not pass for a prompt, so the suffix decides."""
    if given.endswith((".txt", ".md", ".prompt")) and "{question}" not in given:
        return Path(given).read_text(encoding="utf-8-sig").strip()
    return given


def _grid(flag: str, given: list[str]) -> dict[str, dict[str, list[Any]]]:
    grid: dict[str, dict[str, list[Any]]] = {}
    for key, values in (pair for text in given for pair in _pairs(flag, [text]).items()):
        learner, _, parameter = key.rpartition(".")
        if not learner:
            raise InputError(f"{flag} reads like knn.n_neighbors=1,3,5, but was given {key!r}.")
        parameters = grid.setdefault(learner.rpartition(":")[2], {})
        parameters.setdefault(parameter, []).extend(parse_values(values))
    return grid


def _conditions(flag: str, given: list[str]) -> dict[str, list[str]]:
    found = _pairs(flag, given)
    if len(found) < len(given):
        raise InputError(f"{flag} names a column twice. List its values as COLUMN=A,B.")
    return {name: _commas(values) or [""] for name, values in found.items()}


def _factor(flag: str, text: str) -> tuple[str, dict[str, list[str]]]:
    name, colon, condition = text.partition(":")
    if not (name and colon and "=" in condition):
        raise InputError(f"{flag} reads like rm:training=rm,both, not {text!r}.")
    return name, _conditions(flag, [condition])


_FORMS: dict[str, Callable[[str, list[str]], Any]] = {
    "costs": lambda flag, given: _pairs(flag, joined(flag, given)),
    "factors": lambda flag, given: dict(_factor(flag, text) for text in given),
    "fitted": lambda flag, given: given,
    "fitted_classes": lambda flag, given: {k: _commas(v) for k, v in _pairs(flag, given).items()},
    "generate": _settings,
    "grid": _grid,
    "model_args": _settings,
    "prices": lambda flag, given: {k: v.split(",") for k, v in _pairs(flag, given).items()},
    "prompts": lambda flag, given: list(map(_template, given)),
    "solver_args": _settings,
    "where": _conditions,
}
"""The options that have a notation of their own."""
