"""What stands between a user's call and a public function: a wrong argument is an error."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, ParamSpec, Protocol, TypeVar, cast

from pydantic import TypeAdapter, ValidationError

from evalharness.core.errors import InputError, require_known
from evalharness.core.options import Group, Options, flag_of

P = ParamSpec("P")
R = TypeVar("R", covariant=True)
_NAMES_CODE = ("task", "learners", "scorers")
_CODE = re.compile(r"(.+\.py)(?:[@:]\w[\w-]*)?")


class Public(Protocol[P, R]):
    """Python's types cannot join two signatures, so positions are checked only at run time."""

    def __call__(
        self, a: Any = ..., b: Any = ..., c: Any = ..., d: Any = ..., e: Any = ..., f: Any = ..., /,
        *args: P.args, **kwargs: P.kwargs,
    ) -> R: ...  # fmt: skip


def takes(
    group: Callable[P, Group], *positions: str
) -> Callable[[Callable[[Group], R]], Public[P, R]]:
    """Make `function(options)` a public function whose keywords are the fields of `group`.

    Those named in `positions` may also be given in that order; `*name` takes any number.
    """
    model = cast(type[Group], group)

    def decorate(function: Callable[[Group], R]) -> Public[P, R]:
        shape = _signature(model, positions, signature(function).return_annotation)

        @wraps(function)
        def call(*args: Any, **kwargs: Any) -> R:
            options = model(**_bound(function.__name__, shape, args, kwargs))
            _require_files(options)
            return function(options)

        call.__signature__ = shape  # type: ignore[attr-defined]
        return call

    return decorate


def checked(function: Callable[P, R]) -> Callable[P, R]:
    """The same errors for a public function that spells out its few parameters."""
    shape = signature(function)

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        for name, value in _bound(function.__name__, shape, args, kwargs).items():
            if not _is_instance(value, wanted := shape.parameters[name].annotation):
                said = wanted.__name__ if isinstance(wanted, type) else wanted
                raise InputError(f"Invalid option. {name}: Input should be {said}.")
        return function(*args, **kwargs)

    return call


def _is_instance(value: Any, wanted: Any) -> bool:
    """pydantic is asked only about generic types, since asking it takes time."""
    with suppress(TypeError):
        return isinstance(wanted, TypeVar) or isinstance(value, wanted)
    with suppress(ValidationError):
        TypeAdapter(wanted).validate_python(value)
        return True
    return False


def _signature(model: type[Options], positions: tuple[str, ...], returns: Any) -> Signature:
    parameters = []
    for name in dict.fromkeys(one.lstrip("*") for one in positions) | model.model_fields:
        field = model.model_fields[name]
        kind = Parameter.POSITIONAL_OR_KEYWORD if name in positions else Parameter.KEYWORD_ONLY
        default = ... if field.is_required() or field.default_factory else field.default
        parameters.append(
            Parameter(name, Parameter.VAR_POSITIONAL)
            if f"*{name}" in positions
            else Parameter(name, kind, default=default, annotation=field.annotation)
        )
    return Signature(parameters, return_annotation=returns)


def _bound(function: str, shape: Signature, args: tuple, kwargs: dict[str, Any]) -> dict[str, Any]:
    keywords = [name for name, one in shape.parameters.items() if one.kind != one.VAR_POSITIONAL]
    require_known("option", kwargs, keywords)
    try:
        return shape.bind(*args, **kwargs).arguments
    except TypeError as error:
        raise InputError(f"Invalid call of {function}: {error}.") from None


def _require_files(options: Options) -> None:
    for name, value in options.given(type(options)).items():
        flag = flag_of(type(options).model_fields[name])
        value = list(value.values()) if isinstance(value, dict) else value
        for one in value if isinstance(value, list) else [value]:
            if name in _NAMES_CODE and (code := _CODE.fullmatch(str(one))):
                path = code[1]
            elif flag and flag.reads and isinstance(one, str | os.PathLike):
                path = str(one)
            else:
                continue
            if not os.path.exists(path):  # noqa: PTH110  (Path takes an empty name for this folder)
                raise InputError(f"There is no file {path!r}, which was given as {name}.")
