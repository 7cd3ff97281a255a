"""How an option is declared: as one field, from which its flag, keyword and stored value come."""

from collections.abc import Iterator, Set
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, ClassVar, TypeVar, Union, get_args, get_origin

from pydantic import AfterValidator, ConfigDict, GetPydanticSchema, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import core_schema

from evalharness.core.base import Record
from evalharness.core.errors import InputError, invalid, require_known
from evalharness.core.frames import as_pandas

Group = TypeVar("Group", bound="Options")
ARGUMENT = "(by position)"
REQUIRED: Any = ...
"""The default of a field that must be given. Type checkers then let it be given by position."""


@dataclass(frozen=True)
class Flag:
    """A field's form on the command line. A field without one is for Python alone."""

    help: str
    metavar: str | None = None
    spelling: str | None = None
    """By default the field's name, with hyphens. `ARGUMENT` is for one that takes no flag."""
    commas: bool = False
    """Whether a list may be given with commas, as well as by repeating the flag."""
    reads: bool = False
    """Whether it names files, which must then exist even if this call has no need of them."""


def column(help: str) -> Flag:
    return Flag(help, "COLUMN")


def columns(help: str) -> Flag:
    """These are split at commas later, by whatever knows if a column's name holds one."""
    return Flag(help, "COLUMNS")


def several(help: str, metavar: str = "A,B", spelling: str | None = None) -> Flag:
    return Flag(help, metavar, spelling, commas=True)


def file(help: str) -> Flag:
    return Flag(help, "FILE", reads=True)


def one_of(*classes: type) -> GetPydanticSchema:
    """Takes an instance as it is, with one complaint in place of one for each class."""
    names = " or ".join(one.__name__ for one in classes)
    return GetPydanticSchema(lambda *_: core_schema.is_instance_schema(classes, cls_repr=names))


def text_or(what: str, *attributes: str) -> AfterValidator:
    """Knows an object by one of its attributes, where its class is too slow to import."""

    def check(value: Any) -> Any:
        if isinstance(value, str | PathLike | None) or any(hasattr(value, a) for a in attributes):
            return value
        raise ValueError(f"Input should be {what}")

    return AfterValidator(check)


Location = Annotated[Path | str, one_of(str, PathLike)]


def flag_of(field: FieldInfo) -> Flag | None:
    return next((one for one in field.metadata if isinstance(one, Flag)), None)


def type_of(field: FieldInfo) -> Any:
    """The field's type, or the first of several, without its parameters."""
    is_union = get_origin(field.annotation) in (Union, UnionType)
    first = get_args(field.annotation)[0] if is_union else field.annotation
    return get_origin(first) or first


class Options(Record):
    """A group of options. Groups combine by inheritance, and a mistake raises `InputError`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    heading: ClassVar[str]
    """In `--help`, over the fields that this very class declares."""

    def __init__(self, /, **given: Any) -> None:
        fields, given = type(self).model_fields, as_pandas(given)
        require_known("option", given, fields)
        for name, value in given.items():
            if type_of(fields[name]) is list:
                given[name] = _as_list(value)
            elif type_of(fields[name]) in (int, float) and isinstance(value, bool):
                raise InputError(f"Invalid option. {name}: Input should be a number.")
        try:
            super().__init__(**given)
        except ValidationError as error:
            raise invalid("option", error) from error

    def given(self, *groups: type["Options"]) -> dict[str, Any]:
        """The options of these groups that were given, as opposed to left at their defaults."""
        wanted = {name for group in groups for name in group.model_fields} & self.model_fields_set
        return {name: value for name, value in self if name in wanted}

    def part(self, group: type[Group]) -> Group:
        return group(**self.given(group))


def _as_list(value: Any) -> Any:
    """One value stands for a list of one. An estimator may be iterable, and is still one."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return value if isinstance(value, list | tuple | Set | Iterator | None) else [value]
