"""Finds an Inspect task that an installed package registers."""

from collections.abc import Callable
from importlib.metadata import entry_points
from typing import Any

from inspect_ai._util.registry import registry_lookup

from evalharness.core import InputError


def installed_task(name: str) -> Callable[..., Any]:
    found = registry_lookup("task", name)
    if not callable(found):
        package, _, task = name.partition("/")
        raise InputError(f"The package {package} has no Inspect task called {task!r}.")
    return found


def package_version(name: str) -> str | None:
    points = entry_points(group="inspect_ai", name=name.partition("/")[0])
    return next((point.dist.version for point in points if point.dist), None)
