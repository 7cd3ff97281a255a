"""What each command takes, in Python and on the command line."""

from os import PathLike
from types import FunctionType, NoneType
from typing import Annotated, Any

from evalharness.core.observer import Observer
from evalharness.core.operating import OperatingPoint
from evalharness.core.options import (
    ARGUMENT,
    REQUIRED,
    Flag,
    Location,
    Options,
    column,
    file,
    one_of,
    several,
    text_or,
)
from evalharness.core.places import KeptLedger, Logs, NewLedger, OfRun, Stored
from evalharness.core.reading import ReadOptions
from evalharness.core.settings import (
    Allow,
    By,
    Features,
    ImageShape,
    Joined,
    Ranking,
    SplitRule,
    Targets,
)
from evalharness.core.task import Fitted, ModelArguments, Scorers, Table, Tables, Task, TestData

Out = Annotated[Location, Flag("Where to write.", "PATH")]
Arguments = Annotated[
    dict[str, Any] | None, Flag("A task's argument; repeatable.", "NAME=VALUE", "-T")
]
PublicKey = Annotated[Location | None, file("The signer's public key.")]
CalibrationFile = Annotated[
    Any,
    text_or("a path or a Calibration", "checker"),
    file("A claim checker's error, from `calibrate`."),
]


class Observed(Options):
    observer: Annotated[Observer, one_of(Observer)] = Observer()


class Workers(Observed):
    heading = "Workers"
    jobs: Annotated[int | None, Flag("Workers. [default: every core]", "N")] = None
    scheduler: Annotated[
        Any,
        text_or("an address or a Client", "nthreads"),
        Flag("A Dask scheduler, as tcp://host:port.", "ADDRESS"),
    ] = None
    time_limit: Annotated[float | None, Flag("A fit that takes longer fails.", "SECONDS")] = None


class CachingWorkers(Workers):
    heading = "Workers"
    cache: Annotated[bool, Flag("Reuse finished fits. [default: cache]")] = True


class Execution(CachingWorkers, NewLedger):
    """Where and how work is done. None of this changes a result."""

    heading = "Language models"
    reuse: Annotated[
        Stored | None, Flag("Take that run's replies, and ask only the rest.", "RUN")
    ] = None


class Inputs(Options):
    """What a stored run needs named again, as to slice by a column that it did not keep."""

    heading = "The run's inputs, if they have moved or are your own code"
    scorers: Scorers = []
    data: Annotated[Any, text_or("a path or the data", "columns", "dataset"), file("The data.")] = (
        None
    )
    test_data: TestData = None
    task: Annotated[
        Any,
        one_of(str, PathLike, Task, FunctionType, NoneType),
        Flag("The task's file.", "FILE.py"),
    ] = None
    arguments: Arguments = None


class ModelInputs(Inputs):
    """What it needs besides, for its models to answer again."""

    heading = Inputs.heading
    learners: Annotated[list[Any] | None, several("Its learners, if any is your own code.")] = None
    fitted: Fitted = {}
    model_args: ModelArguments = {}
    trained_on: list[Any] = []
    model: list[Any] = []
    roles: dict[str, Any] = {}


class OfSource(Options):
    heading = "The task"
    source: Annotated[
        Any, Flag("A data file, a built-in task, or file.py[@name].", "DATA|TASK", ARGUMENT)
    ] = REQUIRED
    arguments: Arguments = None


class AuditOptions(Targets, Features, OfSource, SplitRule, Tables, ReadOptions, NewLedger):
    pass


class RunOptions(Task, SplitRule, OfSource, Execution):
    test: Annotated[bool, Flag("Then open the test set.")] = False
    all_items: Annotated[bool, Flag("Test on every item, as one counted look.")] = False
    extend: Annotated[Stored | None, Flag("Go on with that run's test, on new items.", "RUN")] = (
        None
    )
    source: Annotated[
        Any, Flag("A data file, a built-in task, or file.py[@name].", "DATA|TASK", ARGUMENT)
    ] = None


class TestOptions(OfRun, ModelInputs, KeptLedger, Execution):
    models: Annotated[
        list[str], several("The models to test. [default: the selected and the baseline]")
    ] = []
    all: Annotated[bool, Flag("Open it for every model.")] = False


class AnalyseOptions(OfRun, ModelInputs, CachingWorkers):
    analyses: Annotated[
        list[str],
        several(
            "Also repeated-cv, nested-cv, bootstrap, permutation, rademacher; or all.",
            spelling="--with",
        ),
    ] = ["gap", "learning-curve", "holdout-bound", "vc-bound", "blur"]
    models: Annotated[list[str], several("The models to analyse. [default: the best learner]")] = []
    all: Annotated[bool, Flag("Analyse every learner.")] = False
    repeats: Annotated[int | None, Flag("Draws, resamples or shuffles.", "N")] = None
    image_shape: ImageShape = None


class CompareOptions(Ranking, Inputs, Logs):
    runs: Annotated[
        list[Stored], Flag("One run, several, or a folder of runs.", "RUN...", ARGUMENT)
    ] = []
    by: By = []
    flips: Annotated[bool, Flag("List the items that changed, with what each model said.")] = False
    split: Annotated[str | None, Flag("validation or test. [default: test, once open]", "NAME")] = (
        None
    )


class CheckOptions(OfRun, Inputs, KeptLedger):
    """Of every command that verifies a run first."""


class GateOptions(CheckOptions):
    policy: Annotated[Location | None, file("A TOML policy. [default: the locked one]")] = None


class VerifyOptions(CheckOptions, ModelInputs, Workers):
    replay: Annotated[bool, Flag("Refit from the data, and compare predictions.")] = False
    key: PublicKey = None


class SignOptions(CheckOptions):
    key: Annotated[Location, file("A private key, from `keygen`.")] = REQUIRED


class ReportOptions(CheckOptions):
    out: Out = REQUIRED
    format: Annotated[
        str | None,
        Flag("html, md, model-card, cyclonedx or eee. [default: by the extension]", "NAME"),
    ] = None
    about: Annotated[Location | None, file("TOML: purpose, owner, sign-off and the like.")] = None
    model: Annotated[
        str | None, Flag("The model to describe. [default: the candidate]", "NAME")
    ] = None
    by: By = []
    details: Annotated[bool, Flag("Add fitted rules, quoted cells and the command.")] = False
    key: PublicKey = None


class CheckReportOptions(CheckOptions):
    key: PublicKey = None
    file: Annotated[Location, Flag("The report.", "FILE", reads=True)] = REQUIRED


class ExportOptions(OfRun):
    out: Out = REQUIRED
    format: Annotated[
        str | None, Flag("csv, parquet or inspect. [default: by the extension]", "NAME")
    ] = None
    split: Annotated[str | None, Flag("validation or test. [default: all scored]", "NAME")] = None


class PredictOptions(OfRun, ReadOptions):
    heading = "The model and the rows"
    run: Annotated[Stored, Flag("The run that tested the model.", "RUN", ARGUMENT)] = REQUIRED
    data: Annotated[
        Any,
        text_or("a path or a DataFrame", "columns"),
        Flag("The new rows.", "DATA", ARGUMENT, reads=True),
    ] = REQUIRED
    out: Annotated[Location | None, Flag("A .csv or .parquet file to write.", "FILE")] = None
    model: Annotated[str | None, Flag("A tested model. [default: the candidate]", "NAME")] = None
    model_file: Annotated[Location | None, file("Its file, if moved or made elsewhere.")] = None


class ScoreOptions(Targets, Ranking, OperatingPoint, ReadOptions, NewLedger):
    sources: Annotated[
        list[Any], Flag("Tables, COCO JSON, or a harness's results.", "FILE...", ARGUMENT)
    ] = []
    targets: Annotated[Table, file("The right answers, joined to a table by id.")] = None
    prediction: Annotated[Joined, column("The predictions. [default: prediction]")] = None
    models: Annotated[list[str], several("The models' columns, in a wide table.")] = []
    group: Annotated[str | None, column("Items that belong together. [default: group]")] = None
    split: Annotated[
        str | None, Flag("Rows to score, by a split column. [default: test]", "NAME")
    ] = None
    where: Annotated[
        dict[str, Any], Flag("Rows of a table to keep; repeatable.", "COLUMN=A,B")
    ] = {}
    allow: Allow = []
    human: Annotated[
        list[str], several("People's labels on a random part of the rows.", "COLUMNS")
    ] = []
    numeric: Annotated[bool, Flag("Grade free text by its final number.")] = False
    scorers: Scorers = []
    calibration: CalibrationFile = None
    name: Annotated[str | None, Flag("What to call the data set.", "NAME")] = None
