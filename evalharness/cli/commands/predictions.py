"""`score` and `export`: predictions in, and predictions out."""

import evalharness
from evalharness.cli.app import Given, command
from evalharness.cli.printing import print_written


@command(
    "score",
    "core.commands:ScoreOptions",
    "sources",
    example="score old.csv new.csv --positive fraud",
)
def score(options: Given, json: bool) -> None:
    """Make a run from predictions produced anywhere."""
    from evalharness.cli.progress import progress_bar
    from evalharness.cli.summary import print_run

    with progress_bar():
        result = evalharness.score(*options.pop("sources"), **options)
    print_run(result, json)


@command(
    "export", "core.commands:ExportOptions", "run", example="export latest --out predictions.csv"
)
def export(options: Given, json: bool) -> None:
    """Write a run's predictions for other tools."""
    print_written(evalharness.export(**options), json)
