"""Options that several commands share, so that each means the same everywhere."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

RunArgument = Annotated[
    str, Argument(metavar="RUN", help="An id, the start of one, a run's folder, or `latest`.")
]
SourceArgument = Annotated[
    str, Argument(metavar="DATA|TASK", help="A data file, a built-in task, or file.py[@name].")
]
Metric = Annotated[
    str | None, Option(metavar="NAME", help="The metric to rank by; see `list scorers`.")
]
Baseline = Annotated[str | None, Option(metavar="MODEL", help="The model to compare against.")]
Positive = Annotated[
    str | None, Option(metavar="CLASS", help="The positive class. [default: the rarer]")
]
By = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="A column to slice results by; repeatable.")
]
Scorers = Annotated[
    list[str] | None,
    Option("--scorer", metavar="FILE.py", help="A file of your own scorers; repeatable."),
]
Fitted = Annotated[
    list[str] | None,
    Option(metavar="NAME=FILE", help="A saved model that you trust; repeatable."),
]
TestData = Annotated[Path | None, Option(metavar="FILE", help="A test set of your own.")]


def column(help: str, *names: str) -> Any:
    return Option(*names, metavar="COLUMN", help=help)


def reading(
    names: Annotated[
        str | None, Option(metavar="A,B,C", help="Column names, for a file with no header.")
    ] = None,
    header: Annotated[
        bool | None, Option(help="Whether the first row holds names. [default: detected]")
    ] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet.")] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="Whether 01/02/2024 is day or month first.")
    ] = None,
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text encoding.")] = None,
) -> None: ...


def data(
    target: Annotated[str | None, column("What to predict: a name, or a position from 1.")] = None,
    kind: Annotated[
        Literal["classification", "regression", "clustering"] | None,
        Option(metavar="KIND", help="classification, regression or clustering."),
    ] = None,
    positive: Positive = None,
    drop: Annotated[list[str] | None, column("Leave out of the features; repeatable.")] = None,
    allow: Annotated[list[str] | None, column("Keep, whatever the audit says; repeatable.")] = None,
    text: Annotated[list[str] | None, column("Read as free text; repeatable.")] = None,
    categorical: Annotated[list[str] | None, column("Read as categories; repeatable.")] = None,
    id: Annotated[str | None, column("Names each row.", "--id")] = None,
    group: Annotated[str | None, column("Keep each group's rows on one side.")] = None,
    time: Annotated[str | None, column("Test on the latest rows.")] = None,
    split_column: Annotated[str | None, column("Says train, validation or test.")] = None,
    test_data: TestData = None,
    test_share: Annotated[
        float | None, Option(metavar="SHARE", help="Of the rows; 0 for none. [default: 0.2]")
    ] = None,
    fresh_test: Annotated[
        bool | None, Option("--fresh-test", help="Test only on rows that were never used.")
    ] = None,
    cv: Annotated[int | None, Option(metavar="K", help="Folds, or 0 for a holdout.")] = None,
    split_seed: Annotated[int | None, Option(metavar="N", help="Draws another split.")] = None,
    arguments: Annotated[
        list[str] | None, Option("-T", metavar="NAME=VALUE", help="A task's argument; repeatable.")
    ] = None,
) -> None: ...


def ledger(
    ledger: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="The ledger. [default: $EVALHARNESS_LEDGER or in the log folder]"
        ),
    ] = None,
) -> None: ...


def execution(
    jobs: Annotated[int | None, Option(metavar="N", help="Workers. [default: every core]")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, as tcp://host:port.")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="A fit that takes longer fails.")
    ] = None,
) -> None: ...


def moved(
    data: Annotated[Path | None, Option(metavar="FILE", help="The data, if it moved.")] = None,
    test_data: TestData = None,
    task: Annotated[
        str | None, Option(metavar="FILE.py", help="The task's file, if it moved.")
    ] = None,
    fitted: Fitted = None,
) -> None: ...


def commas(text: str | None) -> list[str]:
    return [piece.strip() for piece in (text or "").split(",") if piece.strip()]


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    from evalharness.core import InputError

    for text in given or []:
        if "=" not in text:
            raise InputError(f"{flag} takes NAME=VALUE, but was given {text!r}.")
    return dict(text.split("=", 1) for text in given or [])


def parsed(options: dict[str, Any]) -> dict[str, Any]:
    """The shared options as the API takes them."""
    if "names" in options:
        options["names"] = commas(options["names"])
    if "arguments" in options:
        options["arguments"] = pairs("-T", options["arguments"])
    return options
