"""`score` and `export`: predictions in, and predictions out."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import evalharness
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.options import column, commas, parsed
from evalharness.cli.printing import print_json, verbatim


def _scoring(
    target: Annotated[str | None, column("The right answers. [default: target]")] = None,
    prediction: Annotated[str | None, column("The predictions. [default: prediction]")] = None,
    models: Annotated[
        str | None, Option(metavar="A,B", help="The models' columns, in a wide table.")
    ] = None,
    id: Annotated[str | None, column("Names each item. [default: id]", "--id")] = None,
    group: Annotated[str | None, column("Items that belong together. [default: group]")] = None,
    split: Annotated[
        str | None, Option(metavar="NAME", help="Of a split column. [default: test]")
    ] = None,
    kind: Annotated[
        Literal["classification", "regression", "graded", "score"] | None,
        Option("--kind", metavar="KIND", help="classification, regression, graded or score."),
    ] = None,
    numeric: Annotated[
        bool | None, Option("--numeric", help="Grade free text by its final number.")
    ] = None,
    higher_is_better: Annotated[
        bool | None, Option("--higher-is-better/--lower-is-better", help="A score's direction.")
    ] = None,
    score: Annotated[
        str | None, Option(metavar="NAME", help="Which of an Inspect log's scores to read.")
    ] = None,
    bounds: Annotated[str | None, Option(metavar="LOW,HIGH", help="A score's range.")] = None,
    positive: shared.Positive = None,
    metric: shared.Metric = None,
    scorers: shared.Scorers = None,
    baseline: shared.Baseline = None,
    name: Annotated[str | None, Option("--name", metavar="NAME", help="Of the data set.")] = None,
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
    from evalharness.cli.summary import print_run

    options |= {key: commas(options[key]) for key in ("models", "bounds") if key in options}
    print_run(evalharness.score(*files, **parsed(options)), json)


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
    path = evalharness.export(run, out, format, split, **options)
    if json:
        print_json({"path": str(path)})
    else:
        verbatim(f"Wrote {path}")
