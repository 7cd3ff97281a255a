"""Finds an Inspect task that an installed package registers."""

import sys
from collections.abc import Callable
from importlib.metadata import entry_points
from inspect import isfunction
from typing import Any

from inspect_ai.util import registry_create, registry_info

from evalharness.core import InputError, describe
from evalharness.core.task import Task


def task_name(found: Any) -> str | None:
    """The name that Inspect's `@task` gave to this function, if it is such a one."""
    try:
        info = registry_info(found) if isfunction(found) else None
    except ValueError:
        return None
    return info.name if info and info.type == "task" else None


def installed_task(name: str) -> Callable[..., Any]:
    """The function itself where a module holds it, since its signature types the arguments."""
    package, _, task = name.partition("/")
    for point in entry_points(group="inspect_ai", name=package):
        try:
            point.load()
        except Exception as error:
            raise InputError(f"Cannot load the package {package}: {describe(error)}") from error
    modules = [one for key, one in list(sys.modules.items()) if key.partition(".")[0] == package]
    held = [found for module in modules for found in vars(module).values()]

    def by_name(**arguments: Any) -> Task:
        return Task(data=registry_create("task", name, **arguments))

    by_name.__name__ = task
    return next((found for found in held if task_name(found) == name), by_name)


def package_version(name: str) -> str | None:
    points = entry_points(group="inspect_ai", name=name.partition("/")[0])
    return next((point.dist.version for point in points if point.dist), None)
