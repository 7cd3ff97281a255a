"""Inspect's objects, made small enough to keep one for each sample."""

from functools import cache
from typing import Any, TypeVar

from pydantic import BaseModel

M = TypeVar("M", bound=BaseModel)


def compact(model: M, **changes: Any) -> M:
    """A shallow copy. Each would otherwise own a set of its fields' names, larger than itself."""
    return type(model).model_construct(_names(type(model)), **vars(model) | changes)


@cache
def _names(kind: type[BaseModel]) -> set[str]:
    return set(kind.model_fields)
