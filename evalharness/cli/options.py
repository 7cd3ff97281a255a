"""Options that several commands share, so that each means the same everywhere."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

from evalharness.cli.help import names_of, run_ids


def commas(text: str | None) -> list[str]:
    return [piece.strip() for piece in (text or "").split(",") if piece.strip()]


def _is_file(entry: str) -> bool:
    return len(entry) < 256 and Path(entry).is_file()


def _joined(given: list[str] | None) -> list[str]:
    found = [one for text in given or [] for one in ([text] if _is_file(text) else commas(text))]
    if given and not found:  # An unset shell variable must not stand for the default.
        raise BadParameter("it is empty. Name something, or leave the option out.")
    return found


def several(help: str, *names: str, metavar: str = "A,B", **more: Any) -> Any:
    """A list, given with commas or by repeating the option. A file's name may hold a comma."""
    return Option(*names, metavar=metavar, help=help, callback=_joined, **more)


def column(help: str, *names: str) -> Any:
    return Option(*names, metavar="COLUMN", help=help)


def columns(help: str) -> Any:
    """These are split at commas later, by whatever knows if a column's name holds one."""
    return Option(metavar="COLUMNS", help=help)


RunArgument = Annotated[
    str,
    Argument(
        metavar="RUN",
        help="An id, the start of one, a run's folder, or `latest`.",
        autocompletion=run_ids,
    ),
]
SourceArgument = Annotated[
    str, Argument(metavar="DATA|TASK", help="A data file, a built-in task, or file.py[@name].")
]
Metric = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="The metric to rank by; see `list scorers`.",
        autocompletion=names_of("scorers"),
    ),
]
Baseline = Annotated[str | None, Option(metavar="MODEL", help="The model to compare against.")]
Positive = Annotated[
    str | None, Option(metavar="CLASS", help="The positive class. [default: the rarer]")
]
By = Annotated[list[str] | None, columns("Slice the results by these.")]
Scorers = Annotated[
    list[str] | None, several("Files of your own scorers.", "--scorer", metavar="FILES")
]
PublicKey = Annotated[Path | None, Option(metavar="FILE", help="The signer's public key.")]
ScoreName = Annotated[str | None, Option(metavar="NAME", help="Which of Inspect's scores to read.")]
Direction = Annotated[
    bool | None,
    Option("--higher-is-better/--lower-is-better", help="For a score that is not a grade."),
]
Bounds = Annotated[list[str] | None, several("The range of such a score.", metavar="LOW,HIGH")]
Fitted = Annotated[
    list[str] | None,
    Option(metavar="NAME=FILE", help="A saved model that you trust; repeatable."),
]
TestData = Annotated[Path | None, Option(metavar="FILE", help="A test set of your own.")]


def own_scorers(scorers: Scorers = None) -> None:
    """The run's inputs, if they have moved or are your own code"""


def reading(
    names: Annotated[list[str] | None, several("Column names, for a file with no header.")] = None,
    header: Annotated[bool | None, Option(help="If row 1 holds names. [default: detected]")] = None,
    sheet: Annotated[str | None, Option(metavar="NAME", help="A workbook's sheet.")] = None,
    dates: Annotated[
        Literal["dmy", "mdy"] | None, Option(help="Whether 01/02/2024 is day or month first.")
    ] = None,
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None,
    encoding: Annotated[str | None, Option(metavar="NAME", help="The text encoding.")] = None,
) -> None:
    """Reading the file"""


def data(
    target: Annotated[str | None, column("What to predict: a name, or a position from 1.")] = None,
    kind: Annotated[
        Literal["classification", "regression", "clustering"] | None,
        Option("--kind", metavar="KIND", help="classification, regression or clustering."),
    ] = None,
    positive: Positive = None,
    drop: Annotated[list[str] | None, columns("Leave out of the features.")] = None,
    allow: Annotated[list[str] | None, columns("Keep, whatever the audit says.")] = None,
    text: Annotated[list[str] | None, columns("Read as free text.")] = None,
    categorical: Annotated[list[str] | None, columns("Read as categories.")] = None,
    id: Annotated[str | None, column("Names each row.", "--id")] = None,
    arguments: Annotated[
        list[str] | None, Option("-T", metavar="NAME=VALUE", help="A task's argument; repeatable.")
    ] = None,
) -> None:
    """The task"""


def splitting(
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
) -> None:
    """The split"""


def ledger(
    ledger: Annotated[
        Path | None,
        Option(
            metavar="FILE", help="The ledger. [default: $EVALHARNESS_LEDGER or in the log folder]"
        ),
    ] = None,
) -> None:
    """General"""


def execution(
    jobs: Annotated[int | None, Option(metavar="N", help="Workers. [default: every core]")] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler, as tcp://host:port.")
    ] = None,
    time_limit: Annotated[
        float | None, Option(metavar="SECONDS", help="A fit that takes longer fails.")
    ] = None,
) -> None:
    """Workers"""


def moved(
    data: Annotated[Path | None, Option(metavar="FILE", help="The data.")] = None,
    test_data: TestData = None,
    task: Annotated[str | None, Option(metavar="FILE.py", help="The task's file.")] = None,
    fitted: Fitted = None,
    arguments: Annotated[
        list[str] | None, Option("-T", metavar="NAME=VALUE", help="A task's secret argument.")
    ] = None,
) -> None:
    """The run's inputs, if they have moved or are your own code"""


def pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    from evalharness.core import InputError

    found: dict[str, str] = {}
    for text in given or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise InputError(f"{flag} takes NAME=VALUE, but was given {text!r}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name} twice. Give it once.")
    return found


def parsed(options: dict[str, Any]) -> dict[str, Any]:
    """The shared options as the API takes them."""
    if "arguments" in options:
        options["arguments"] = pairs("-T", options["arguments"])
    return options
