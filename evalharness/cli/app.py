"""The Typer application, and what every command has in common."""

import atexit
import gc
import inspect
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pkgutil import resolve_name
from typing import Annotated, Any, TypeVar

import typer
from typer.core import TyperGroup

from evalharness.cli.help import GroupedCommand

Command = Callable[..., None]
Result = TypeVar("Result")
Given = dict[str, Any]
_BUILDERS: dict[str, Callable[[], Any]] = {}
_MAKE_RUNS = ("run", "score", "study", "release")
_SECTIONS = {
    "Compare models and decide": "run score test compare gate release",
    "See the results": "show view report list",
    "Hand over and check": "predict export keygen sign pack verify",
    "Go further": "audit analyse sample-size review study calibrate",
}
_JSON = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


class _Commands(TyperGroup):
    """Builds the options of the one command that is called, which keeps starting quick."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, _, rest = super().resolve_command(ctx, args)
        if name in _MAKE_RUNS and not (
            ctx.resilient_parsing or {"-h", "--help", "--plan"} & set(rest)
        ):
            _mark_attempt(rest)
        return name, name and _BUILDERS[name](), rest

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        jobs = {name: one.get_short_help_str(limit=80) for name, one in self.commands.items()}
        width = max(map(len, jobs))
        for heading, names in _SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl([(name.ljust(width), jobs[name]) for name in names.split()])


def _mark_attempt(arguments: list[str]) -> None:
    """Before they are parsed, since a mistyped flag also leaves no run."""
    from evalharness.store.attempts import mark_attempt

    words = [word for argument in arguments for word in argument.split("=", 1)]
    mark_attempt(dict(pairwise(words)).get("--log-dir"))


app = typer.Typer(
    cls=_Commands,
    name="evalharness",
    help="Compare AI models before release, and reach a decision that can be defended.",
    epilog="Example: evalharness run wine --test",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 80},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        import evalharness

        print(evalharness.__version__)
        raise typer.Exit


@app.callback()
def _application(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def command(group: str, example: str) -> Callable[[Command], Command]:
    """Register `function(options, json, own parameters)` as the command that `example` calls.

    `group` is its `Options`, as `module:Class`. `options` are those that the user gave, as the
    Python API takes them.
    """
    name = example.split()[0]

    def register(function: Command) -> Command:
        app.command(name, help=inspect.getdoc(function))(lambda: None)
        _BUILDERS[name] = partial(_built, name, function, group, example)
        return function

    return register


def with_progress(function: Callable[..., Result], *given: Any, **options: Any) -> Result:
    from evalharness.cli.progress import progress_bar

    # Loaded libraries are then never searched for garbage, not even at exit. The user's code has
    # yet to run, so whatever it leaves open is still closed.
    if not gc.get_freeze_count():
        gc.freeze()
    gc.enable()
    with progress_bar() as observer:
        is_heard = "observer" in inspect.signature(function).parameters
        return function(*given, **options | ({"observer": observer} if is_heard else {}))


def _built(name: str, function: Command, path: str, example: str) -> Any:
    from evalharness.cli.options import parameters_of
    from evalharness.cli.values import value_of
    from evalharness.core.places import Logs

    group = resolve_name(f"evalharness.{path}")
    *_, (_, log_dir) = parameters_of(Logs)
    _, json, *own = inspect.signature(function).parameters.values()
    listed = [
        *parameters_of(group),
        *(("Options", one) for one in own),
        ("General", log_dir),
        ("General", json.replace(annotation=_JSON, default=False)),
    ]
    parameters = {one.name: one.replace(kind=one.KEYWORD_ONLY) for _, one in listed}

    def invoke(json: bool, **typed: Any) -> None:
        values = {one.name: typed.pop(one.name) for one in own}
        try:
            options = {
                key: value_of(key, group.model_fields[key], value)
                for key, value in typed.items()
                if value not in (None, []) and key in group.model_fields
            }
            function(options, json, **values)
        except Exception as error:
            raise typer.Exit(_report(error, json)) from error

    invoke.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    invoke.__annotations__ = {key: one.annotation for key, one in parameters.items()}
    grouped = type(name, (GroupedCommand,), {"headings": {one.name: to for to, one in listed}})
    alone = typer.Typer(add_completion=False, rich_markup_mode=None)
    epilog = f"\b\nExample:\n  evalharness {example}"
    alone.command(name, cls=grouped, help=inspect.getdoc(function), epilog=epilog)(invoke)
    return typer.main.get_command(alone)


def _report(error: Exception, as_json: bool) -> int:
    """Print an error without a traceback, and give the exit code."""
    from evalharness.cli.printing import print_error
    from evalharness.core import InputError, describe

    if isinstance(error, typer.Exit | BrokenPipeError) or os.environ.get("EVALHARNESS_DEBUG"):
        raise error
    if isinstance(error, InputError):
        message = str(error)
    elif isinstance(error, MemoryError):
        message = "This needs more memory than the process may use. Allow more, or use fewer rows."
    elif isinstance(error, OSError):
        message = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    else:
        message = (
            f"{describe(error)}\nThis is a fault in evalharness. "
            "EVALHARNESS_DEBUG=1 shows where it arose."
        )
    print_error(message, getattr(error, "findings", []), as_json)
    # Never 1, 3 or 4, which are a gate's verdicts.
    return 2 if isinstance(error, InputError | MemoryError | OSError) else 70


def main() -> None:
    gc.set_threshold(50_000)  # imports make many objects and no garbage
    if sys.argv[1:2] in (["run"], ["test"], ["score"]):  # which go straight to `with_progress`
        gc.disable()
    if sys.argv[1:2] in (["list"], ["show"]):  # which run no code that could leave a file open
        atexit.register(gc.freeze)
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    app(prog_name="evalharness")
