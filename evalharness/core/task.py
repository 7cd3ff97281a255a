"""A task: data, a split rule, learners and scorers, made by a registered factory."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, Self, TypeVar, get_origin

from pydantic import ValidationError, field_validator

from evalharness.core.errors import InputError, invalid, unknown
from evalharness.core.registry import Registry
from evalharness.core.settings import Settings, SplitRule


class Task(Settings):
    """What to evaluate. It also takes every field of `Settings`.

    >>> Task(data="patients.csv", target="outcome", split=SplitRule(group="patient")).target
    'outcome'
    """

    data: Any = None
    """A path, a DataFrame or an Inspect task."""
    test_data: Any = None
    learners: list[Any] | None = None
    """Names, `module:Class`, estimators or `Learner`s. By default, those that suit the table."""
    scorers: list[Any] = []
    """Names or scorers to report beside the built-in metrics. The first one selects the model."""
    fitted: dict[str, Any] = {}
    """Models fitted elsewhere, by name: a saved file or the model itself."""
    trained_on: list[Any] = []
    """Tables that the fitted models were trained on."""
    model: list[Any] = []
    """Language models: Inspect's names for them, or its `Model`s."""
    model_args: dict[str, Any] = {}
    """Arguments for each language model's provider. Keys among them are never stored."""
    roles: dict[str, Any] = {}
    """Language models that help, such as a `grader`, by role."""
    policy: Path | None = None
    name: str | None = None
    version: int = 1

    @field_validator("fitted", mode="before")
    @classmethod
    def _named_files(cls, given: Any) -> Any:
        """`NAME=FILE` as it is typed; a file alone is named after itself."""
        given = [given] if isinstance(given, str | Path) else given
        if not isinstance(given, list | tuple):
            return given
        pairs = [str(one).partition("=") for one in given]
        named = {name if file else Path(name).stem: file or name for name, _, file in pairs}
        if len(named) < len(pairs) or "" in named:
            raise ValueError("give each saved model a name of its own, as NAME=FILE")
        return named

    def with_options(self, **options: Any) -> Self:
        """A copy with fields of the task, or of its split rule, replaced."""
        fields, split = dict(self), dict(self.split)
        for name, value in options.items():
            if name not in fields and name not in split:
                raise unknown("option", name, [*fields, *split])
            if name in _LISTS and not isinstance(value, list | tuple | None):
                value = [value]
            (split if name in split else fields)[name] = value
        try:
            return type(self)(**{**fields, "split": options.get("split") or SplitRule(**split)})
        except ValidationError as error:
            raise invalid("option", error) from error

    @property
    def settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})


_LISTS = {"learners"} | {
    name for name, field in Task.model_fields.items() if get_origin(field.annotation) is list
}

Factory = TypeVar("Factory", bound=Callable[..., Task])
TASKS: Registry[Callable[..., Task]] = Registry("task")


def task(factory: Factory) -> Factory:
    """Register a function that returns a `Task`, under its name with hyphens for underscores."""
    if not callable(factory):
        raise InputError("@task takes no arguments: the task is named after its function.")
    factory.is_task = True  # type: ignore[attr-defined]
    # A user's task never displaces a built-in one; its file reaches it.
    name = factory.__name__.replace("_", "-")
    if name not in TASKS or not TASKS[name].__module__.startswith("evalharness."):
        TASKS[name] = factory
    return factory
