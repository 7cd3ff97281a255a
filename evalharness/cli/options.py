"""A group of options as Typer's parameters."""

from collections.abc import Iterator
from inspect import Parameter, get_annotations
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Argument, Option

from evalharness.cli.help import names_of, run_ids
from evalharness.core.options import ARGUMENT, Flag, Options, flag_of, type_of

_COMPLETIONS: dict[str, Any] = {
    "learners": names_of("learners"),
    "metric": names_of("scorers"),
    "run": run_ids,
    "runs": run_ids,
}


def parameters_of(group: type[Options]) -> Iterator[tuple[str, Parameter]]:
    """Each field that has a flag, with its heading. One that is not given arrives as None."""
    for name, field in sorted(group.model_fields.items(), key=lambda one: _place(group, one[0])):
        if (flag := flag_of(field)) is None:
            continue
        shown: dict[str, Any] = {"metavar": flag.metavar, "autocompletion": _COMPLETIONS.get(name)}
        if flag.spelling == ARGUMENT:
            form = Argument(help=flag.help, **shown)
        else:
            form = Option(_spelling(name, field, flag), help=_help(field, flag), **shown)
        is_needed = field.is_required() or (flag.spelling == ARGUMENT and field.default is not None)
        default = Parameter.empty if is_needed else None
        annotation = Annotated[_typed(field, flag), form]  # type: ignore[valid-type]
        heading = vars(group.__mro__[_place(group, name)]).get("heading", "Options")
        yield (
            heading,
            Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation),
        )


def _place(group: type[Options], name: str) -> int:
    """How far among its bases the group that declares a field is."""
    declared = map(get_annotations, group.__mro__)
    return next(place for place, names in enumerate(declared) if name in names)


def _spelling(name: str, field: FieldInfo, flag: Flag) -> str:
    word = name.replace("_", "-")
    can_be_denied = type_of(field) is bool and field.default is not False
    return flag.spelling or (f"--{word}/--no-{word}" if can_be_denied else f"--{word}")


def _help(field: FieldInfo, flag: Flag) -> str:
    default = ",".join(field.default) if isinstance(field.default, list) else field.default
    is_worth_saying = default and type(default) in (str, int, float)
    return f"{flag.help} [default: {default}]" if is_worth_saying else flag.help


def _typed(field: FieldInfo, flag: Flag) -> Any:
    """As much of the type as the command line can tell. The group checks the rest."""
    kind = type_of(field)
    if flag.metavar == "H W":
        return tuple[int, int]
    if kind in (list, tuple, dict):
        return list[str]
    if kind is Literal:
        choices = field.annotation
        return choices if get_origin(choices) is Literal else get_args(choices)[0]
    if flag.metavar in ("FILE", "DIR", "PATH"):
        return Path
    return kind if kind in (bool, int, float) else str
