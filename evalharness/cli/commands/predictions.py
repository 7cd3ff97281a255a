"""`score`, `export` and `predict`: predictions in, and predictions out."""

import warnings

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_json, print_written, say


@command("core.commands:ScoreOptions", "score old.csv new.csv --positive fraud")
def score(options: Given, json: bool) -> None:
    """Make a run from predictions produced anywhere."""
    from evalharness.cli.summary import print_run

    print_run(with_progress(evalharness.score, *options.pop("sources"), **options), json)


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
