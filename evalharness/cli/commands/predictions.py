"""`score` and `export`: predictions in, and predictions out."""

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_written


@command("core.commands:ScoreOptions", "score old.csv new.csv --positive fraud")
def score(options: Given, json: bool) -> None:
    """Make a run from predictions produced anywhere."""
    from evalharness.cli.summary import print_run

    print_run(with_progress(evalharness.score, *options.pop("sources"), **options), json)


@command("core.commands:ExportOptions", "export latest --out predictions.csv")
def export(options: Given, json: bool) -> None:
    """Write a run's predictions for other tools."""
    print_written(evalharness.export(**options), json)
