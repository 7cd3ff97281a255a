"""A task: data, a split rule, learners and scorers, made by a registered factory."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator

from evalharness.core.api import checked
from evalharness.core.errors import InputError, unknown
from evalharness.core.options import Flag, Location, Options, file, several, text_or
from evalharness.core.registry import Registry
from evalharness.core.settings import Settings, SplitRule


def _named_files(given: Any) -> Any:
    """`NAME=FILE` as it is typed; a file alone is named after itself."""
    given = [given] if isinstance(given, str | Path) else given
    if not isinstance(given, list | tuple):
        return given
    pairs = [str(one).partition("=") for one in given]
    named = {name if path else Path(name).stem: path or name for name, _, path in pairs}
    if len(named) < len(pairs) or "" in named:
        raise ValueError("give each saved model a name of its own, as NAME=FILE")
    return named


Fitted = Annotated[
    dict[str, Any],
    BeforeValidator(_named_files),
    Flag("A saved model that you trust; repeatable.", "NAME=FILE", reads=True),
]
_Scorer = Annotated[Any, text_or("a name, a file or a scorer", "direction", "__call__")]
Scorers = Annotated[list[_Scorer], several("Files of your own scorers.", "FILES", "--scorer")]
Table = Annotated[Any, text_or("a path or a DataFrame", "columns")]
TestData = Annotated[Table, file("A test set of your own.")]
ModelArguments = Annotated[
    dict[str, Any], Flag("An argument for the models' provider; repeatable.", "NAME=VALUE", "-M")
]


class Tables(Options):
    heading = "The split"
    data: Any = None
    """A path, a DataFrame or an Inspect task."""
    test_data: TestData = None
    trained_on: Annotated[
        list[Table],
        Flag("Rows that fitted models saw, to leave out.", "FILES", commas=True, reads=True),
    ] = []
    name: str | None = None


class LanguageModelOptions(Options):
    heading = "Language models"
    model: Annotated[
        list[Any], several("Language models, as Inspect names them: provider/name.")
    ] = []
    model_args: ModelArguments = {}
    roles: Annotated[
        dict[str, Any], Flag("A helper, such as a grader; repeatable.", "ROLE=MODEL", "--role")
    ] = {}


class Task(Tables, Settings, LanguageModelOptions):
    """What to evaluate. Learners, scorers and models may be objects as well as names.

    >>> Task(data="patients.csv", target="outcome", split=SplitRule(group="patient")).target
    'outcome'
    """

    heading = "Models and metrics"
    learners: Annotated[
        list[Any] | None,
        several(
            "Names from `list learners`, or module:Class. [default: those that suit the table]"
        ),
    ] = None
    fitted: Fitted = {}
    scorers: Scorers = []
    policy: Annotated[Location | None, file("Lock a release policy before the test opens.")] = None
    version: int = 1

    def with_options(self, **options: Any) -> Self:
        """A copy with fields of the task, or of its split rule, replaced."""
        fields, split = dict(self), dict(options.pop("split", None) or self.split)
        for name, value in options.items():
            if name not in fields and name not in split:
                raise unknown("option", name, [*fields, *split])
            (split if name in split else fields)[name] = value
        return type(self)(**fields | {"split": SplitRule(**split)})

    @property
    def settings(self) -> Settings:
        return Settings(**{name: getattr(self, name) for name in Settings.model_fields})


Factory = TypeVar("Factory", bound=Callable[..., Task])
TASKS: Registry[Callable[..., Task]] = Registry("task")


@checked
def task(factory: Factory) -> Factory:
    """Register a function that returns a `Task`, under its name with hyphens for underscores.

    >>> @evalharness.task
    ... def my_patients(folds: int = 5) -> Task:
    ...     return Task(data="patients.csv", split=SplitRule(cv=folds))
    >>> "my-patients" in [entry.name for entry in evalharness.catalogue("tasks").entries]
    True
    """
    if not callable(factory):
        raise InputError("@task takes no arguments: the task is named after its function.")
    factory.is_task = True  # type: ignore[attr-defined]
    # A user's task never displaces a built-in one; its file reaches it.
    name = factory.__name__.replace("_", "-")
    if name not in TASKS or not TASKS[name].__module__.startswith("evalharness."):
        TASKS[name] = factory
    return factory
