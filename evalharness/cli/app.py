"""The Typer application, and what every command has in common."""

import inspect
import os
import sys
import warnings
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from evalharness.cli.help import GroupedCommand
from evalharness.cli.options import parsed

Command = Callable[..., None]

app = typer.Typer(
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


def _common(
    log_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            file_okay=False,
            help="Where runs are kept. [default: $EVALHARNESS_LOG_DIR or logs]",
        ),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON document.")] = False,
) -> None:
    """General"""


def command(name: str, *groups: Command, example: str) -> Callable[[Command], Command]:
    """Register `function(own parameters, json, **options)` as a command.

    Each group is a function whose parameters are options, and whose docstring is their heading
    in `--help`. Those that the user gave arrive in `options`, `log_dir` among them, named as
    the API names them.
    """

    def register(function: Command) -> Command:
        own = {
            key: parameter
            for key, parameter in inspect.signature(function).parameters.items()
            if key != "json" and parameter.kind is not parameter.VAR_KEYWORD
        }
        shared: dict[str, inspect.Parameter] = {}
        headings = dict.fromkeys(own, "Options")
        for group in (*groups, _common):
            shared |= (found := inspect.signature(group).parameters)
            headings |= dict.fromkeys(found, group.__doc__ or "Options")

        @wraps(function)
        def invoke(**values: Any) -> None:
            given = {k: v for k, v in values.items() if k in own or v not in (None, [])}
            try:
                function(**parsed(given))
            except Exception as error:
                raise typer.Exit(_report(error, values["json"])) from error

        parameters = own | shared
        invoke.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
        invoke.__annotations__ = {key: one.annotation for key, one in parameters.items()}
        grouped = type(name, (GroupedCommand,), {"headings": headings})
        app.command(name, cls=grouped, epilog=f"\b\nExample:\n  evalharness {example}")(invoke)
        return function

    return register


def _report(error: Exception, as_json: bool) -> int:
    """Print an error without a traceback, and give the exit code."""
    from evalharness.cli.printing import print_error
    from evalharness.core import InputError, describe

    if isinstance(error, typer.Exit | BrokenPipeError) or os.environ.get("EVALHARNESS_DEBUG"):
        raise error
    if isinstance(error, InputError):
        message = str(error)
    elif isinstance(error, OSError):
        message = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    else:
        message = (
            f"{describe(error)}\nThis is a fault in evalharness. "
            "EVALHARNESS_DEBUG=1 shows where it arose."
        )
    print_error(message, getattr(error, "findings", []), as_json)
    # Never 1, 3 or 4, which are a gate's verdicts.
    return 2 if isinstance(error, InputError | OSError) else 70


def main() -> None:
    if not sys.warnoptions:
        warnings.simplefilter("ignore")
    app(prog_name="evalharness")
