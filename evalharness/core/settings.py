"""Every choice that can change a result. A run stores them, and a replay starts from them."""

from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import (
    BeforeValidator,
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    field_validator,
)

from evalharness.core.operating import OperatingPoint, Probability
from evalharness.core.options import Flag, Options, column, columns, several
from evalharness.core.problem import KindName
from evalharness.core.reading import ReadOptions
from evalharness.core.secrets import without_secrets
from evalharness.core.values import written

By = Annotated[list[str], columns("Slice the results by these.")]
Allow = Annotated[list[str], columns("Vouch for a column or finding, whatever the audit says.")]
Joined = Annotated[
    str | None,
    BeforeValidator(lambda given: ",".join(map(str, given)) if isinstance(given, list) else given),
]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
PREVIOUS = "previous"
"""The name under which an earlier run's model enters."""
ImageShape = Annotated[tuple[int, ...] | None, Flag("When the features are pixels.", "H W")]


def _place_of(run: Any) -> Any:
    folder = getattr(run, "path", run)
    return str(folder) if isinstance(folder, PathLike) else folder


class SplitRule(Options):
    """How rows are divided. With no arguments: 60/20/20 by content, stratified by target."""

    heading = "The split"
    group: Annotated[str | None, column("Keep each group's rows on one side.")] = None
    time: Annotated[str | None, column("Test on the latest rows.")] = None
    cv: Annotated[int | None, Field(ge=0), Flag("Folds, or 0 for a holdout.", "K")] = None
    split_seed: Annotated[Seed, Flag("Draws another split.", "N")] = 0
    test_share: Annotated[float, Field(ge=0, le=1), Flag("Of the rows; 0 for none.", "SHARE")] = 0.2
    split_column: Annotated[str | None, column("Says train, validation or test.")] = None
    fresh_test: Annotated[bool, Flag("Test only on rows that were never used.")] = False
    limit: Annotated[
        int | None, Field(ge=1), Flag("Score only the first N items by hash.", "N")
    ] = None


class Targets(Options):
    heading = "The task"
    target: Annotated[
        Joined, column("The right answers: a name, a position from 1, or one for each label.")
    ] = None
    kind: Annotated[
        KindName | None,
        Flag("classification, regression, multilabel, clustering, graded or score.", "KIND"),
    ] = None
    positive: Annotated[
        str | None, Flag("The positive class. [default: 1, yes or the like]", "CLASS")
    ] = None
    id: Annotated[str | None, column("Names each item.")] = None
    weight: Annotated[str | None, column("Weighs each row. [default: sample_weight]")] = None
    score: Annotated[Joined, Flag("A task's scores to put first; the first ranks.", "NAMES")] = None
    higher_is_better: Annotated[
        bool | None,
        Flag("For a score that is not a grade.", spelling="--higher-is-better/--lower-is-better"),
    ] = None
    bounds: Annotated[
        tuple[float, float] | None, several("The range of such a score.", "LOW,HIGH")
    ] = None


class Features(Options):
    heading = "The task"
    drop: Annotated[list[str], columns("Leave out of the features.")] = []
    allow: Allow = []
    image_shape: ImageShape = None
    split: SplitRule = Field(default_factory=SplitRule)


class Ranking(Options):
    heading = "Models and metrics"
    metric: Annotated[str | None, Flag("The metric to rank by; see `list scorers`.", "NAME")] = None
    baseline: Annotated[str | None, Flag("The model to compare against.", "MODEL")] = None


class Prompting(Options):
    heading = "Language models"
    generate: Annotated[
        dict[str, Any], Flag("A setting such as max_tokens=50; repeatable.", "NAME=VALUE", "-G")
    ] = {}
    prompts: Annotated[
        list[str], Flag("A template around {question}; repeatable.", "TEXT|FILE", "--prompt")
    ] = []
    reorder: Annotated[bool, Flag("Also ask validation items with their options moved.")] = False
    shots: Annotated[int, Field(ge=0), Flag("Training items to show as examples.", "N")] = 0
    epochs: Annotated[PositiveInt | None, Flag("Times to ask each item.", "N")] = None
    prices: Annotated[
        dict[str, tuple[NonNegativeFloat, NonNegativeFloat]],
        Flag("Dollars for a million tokens; repeatable.", "MODEL=IN,OUT", "--price"),
    ] = {}

    @field_validator("generate")
    @classmethod
    def _no_keys(cls, generate: dict[str, Any]) -> dict[str, Any]:
        headers = generate.get("extra_headers")
        if isinstance(headers, dict) and without_secrets(headers) != headers:
            raise ValueError("these settings are stored, so give a key with -M or the environment")
        return generate


class Solving(Options):
    """As in `inspect eval`. Each replaces the task's own."""

    heading = "Language models"
    message_limit: Annotated[PositiveInt | None, Flag("Messages for each sample.", "N")] = None
    token_limit: Annotated[PositiveInt | None, Flag("Tokens for each sample.", "N")] = None
    turn_limit: Annotated[PositiveInt | None, Flag("Replies for each sample.", "N")] = None
    sample_time_limit: Annotated[PositiveInt | None, Flag("For each sample.", "SECONDS")] = None
    working_limit: Annotated[PositiveInt | None, Flag("The same, less waits.", "SECONDS")] = None
    cost_limit: Annotated[PositiveFloat | None, Flag("For each sample.", "DOLLARS")] = None
    solver: Annotated[str | None, Flag("A solver or agent, or FILE[@NAME].", "NAME")] = None
    solver_args: Annotated[
        dict[str, JsonValue], Flag("An argument for --solver; repeatable.", "NAME=VALUE", "-S")
    ] = {}
    sandbox: Annotated[str | None, Flag("Such as docker or local.", "TYPE[:FILE]")] = None

    @field_validator("solver_args")
    @classmethod
    def _no_solver_keys(cls, arguments: dict[str, Any]) -> dict[str, Any]:
        if without_secrets(arguments) != arguments:
            raise ValueError("these arguments are stored, so give a key in the environment")
        return arguments


class Probabilities(OperatingPoint):
    heading = OperatingPoint.heading
    calibrate: Annotated[bool, Flag("Calibrate each learner's probabilities.")] = False
    fitted_thresholds: Annotated[
        dict[str, Probability],
        Flag("The threshold that a saved model runs at.", "NAME=P", "--fitted-threshold"),
    ] = {}


class Settings(Ranking, Probabilities, Targets, Features, ReadOptions, Prompting, Solving):
    heading = "Models and metrics"
    grid: Annotated[
        dict[str, dict[str, list[Any]]],
        Flag("Replaces a learner's grid; repeatable.", "L.PARAM=A,B"),
    ] = {}
    search: Annotated[
        Literal["grid", "random", "evolution"],
        Flag("grid, or random or evolution, which take ranges such as 1..50.", "HOW"),
    ] = "grid"
    trials: Annotated[
        int | None,
        Field(ge=1, le=10_000),
        Flag("Candidates to draw for each learner. [default: 40]", "N"),
    ] = None
    race: Annotated[bool, Flag("Drop settings and learners that fall clearly behind.")] = True
    select_features: Annotated[bool, Flag("Search for a subset of the columns too.")] = False
    fitted_classes: Annotated[
        dict[str, list[str]], Flag("What a saved model's 0, 1, ... stand for.", "NAME=A,B")
    ] = {}
    previous: Annotated[
        str | None,
        BeforeValidator(_place_of),
        Flag("That run's tested model enters as the baseline.", "RUN"),
    ] = None
    by: By = []
    seed: Annotated[Seed, Flag("For learners, never the split.", "N")] = 0

    @field_validator("grid", mode="before")
    @classmethod
    def _storable_grid(cls, grid: Any) -> Any:
        if not isinstance(grid, dict) or not all(isinstance(one, dict) for one in grid.values()):
            raise ValueError('it reads like {"knn": {"n_neighbors": [1, 3, 5]}}')
        return {
            name: {key: _as_tuple(_plain(values)) for key, values in parameters.items()}
            for name, parameters in grid.items()
        }


def _as_tuple(value: Any) -> tuple:
    return value if isinstance(value, tuple) else (value,)


def _plain(value: Any) -> Any:
    """The value as it will come back from JSON, so that a stored run fits the same models."""
    value = value.tolist() if hasattr(value, "tolist") else written(value)
    if isinstance(value, list | tuple | range):
        return tuple(map(_plain, value))
    if value is None or isinstance(value, str | int | float):
        return value
    raise ValueError(f"{value!r} cannot be stored; give it as Learner(name, estimator, grid=...)")
