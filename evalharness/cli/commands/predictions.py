"""`score` and `export`: predictions in, and predictions out."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import evalharness
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.options import column, several
from evalharness.cli.printing import print_written


def _scoring(
    target: Annotated[str | None, column("The right answers. [default: target]")] = None,
    prediction: Annotated[str | None, column("The predictions. [default: prediction]")] = None,
    models: Annotated[list[str] | None, several("The models' columns, in a wide table.")] = None,
    id: Annotated[str | None, column("Names each item. [default: id]", "--id")] = None,
    group: Annotated[str | None, column("Items that belong together. [default: group]")] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="Rows to score, by a split column. [default: test]")
    ] = None,
    kind: Annotated[
        Literal["classification", "regression", "graded", "score"] | None,
        Option("--kind", metavar="KIND", help="classification, regression, graded or score."),
    ] = None,
    numeric: Annotated[
        bool | None, Option("--numeric", help="Grade free text by its final number.")
    ] = None,
    score: shared.ScoreName = None,
    higher_is_better: shared.Direction = None,
    bounds: shared.Bounds = None,
    positive: shared.Positive = None,
    metric: shared.Metric = None,
    scorers: shared.Scorers = None,
    baseline: shared.Baseline = None,
    calibration: Annotated[
        Path | None, Option(metavar="FILE", help="From `calibrate`, for persuasion logs.")
    ] = None,
    name: Annotated[
        str | None, Option("--name", metavar="NAME", help="What to call the data set.")
    ] = None,
) -> None: ...


@command("score", _scoring, shared.reading, example="score old.csv new.csv --positive fraud")
def score(
    files: Annotated[
        list[Path], Argument(metavar="FILE...", help="Tables, Inspect logs or COCO JSON.")
    ],
    json: bool,
    **options: Any,
) -> None:
    """Make a run from predictions produced anywhere."""
    from evalharness.cli.progress import progress_bar
    from evalharness.cli.summary import print_run

    with progress_bar():
        result = evalharness.score(*files, **options)
    print_run(result, json)


@command("export", example="export latest --out predictions.csv")
def export(
    run: shared.RunArgument,
    out: Annotated[Path, Option(metavar="PATH", help="Where to write.")],
    json: bool,
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="csv, parquet or inspect. [default: by the extension]"),
    ] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="validation or test. [default: all scored]")
    ] = None,
    **options: Any,
) -> None:
    """Write a run's predictions for other tools."""
    print_written(evalharness.export(run, out, format, split, **options), json)
