"""`score`, `review`, `export` and `predict`: predictions in, and predictions out."""

import shlex
import warnings

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_json, print_written, say, verbatim


@command("core.commands:ScoreOptions", "score old.csv new.csv --positive fraud")
def score(options: Given, json: bool) -> None:
    """Make a run from predictions produced anywhere."""
    from evalharness.cli.summary import print_run

    print_run(with_progress(evalharness.score, *options.pop("sources"), **options), json)


@command("reviews.options:ReviewOptions", "review latest --items 100 --out sheet.csv")
def review(options: Given, json: bool) -> None:
    """Correct a judge: draw replies to label, or take the labels in."""
    from evalharness.cli.summary import command_for, print_run

    run = evalharness.review(**options)
    if json or "labels" in options:
        print_run(run, json)
        return
    print_written(options["out"], json)
    say("Fill in its column `label`. Rows that are left empty count against a release.")
    score = f" --score {shlex.quote(options['score'])}" if "score" in options else ""
    sheet = shlex.quote(str(options["out"]))
    verbatim(f"Next: {command_for(run, 'review {run}')} --labels {sheet}{score}")


@command("core.commands:ExportOptions", "export latest --out predictions.csv")
def export(options: Given, json: bool) -> None:
    """Write a run's predictions for other tools."""
    print_written(evalharness.export(**options), json)


@command("core.commands:PredictOptions", "predict latest new.csv --out predictions.csv")
def predict(options: Given, json: bool) -> None:
    """Apply a run's tested model to new rows."""
    from evalharness.core import InputError

    if "out" not in options:
        raise InputError("Say where to write the predictions: --out FILE.")
    with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
        path = with_progress(evalharness.predict, **options)
    told = list(dict.fromkeys(str(one.message) for one in caught))
    for message in told:
        say(f"Warning: {message}", indent=2, err=True)
    if json:
        print_json({"path": str(path), "warnings": told})
    else:
        print_written(path, json)
