"""`run`, `test` and `audit`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

import evalharness
from evalharness.cli import language
from evalharness.cli import options as shared
from evalharness.cli.app import command
from evalharness.cli.help import names_of
from evalharness.cli.options import pairs, several
from evalharness.cli.printing import print_findings, print_json, say


def _models(
    learners: Annotated[
        list[str] | None,
        several(
            "Names from `list learners`, or module:Class. [default: those that suit the table]",
            autocompletion=names_of("learners"),
        ),
    ] = None,
    grid: Annotated[
        list[str] | None,
        Option(metavar="L.PARAM=A,B", help="Replaces a learner's grid; repeatable."),
    ] = None,
    fitted: shared.Fitted = None,
    trained_on: Annotated[
        list[str] | None, several("Rows that the fitted models saw, to leave out.", metavar="FILES")
    ] = None,
    metric: shared.Metric = None,
    scorers: shared.Scorers = None,
    baseline: shared.Baseline = None,
    by: shared.By = None,
    seed: Annotated[int | None, Option(metavar="N", help="For learners, never the split.")] = None,
    policy: Annotated[
        Path | None, Option(metavar="FILE", help="Lock a release policy before the test opens.")
    ] = None,
    test: Annotated[bool, Option("--test", help="Then open the test set.")] = False,
    cache: Annotated[bool, Option(help="Reuse finished fits.")] = True,
) -> None:
    """Models and metrics"""


@command(
    "run",
    _models,
    shared.data,
    shared.splitting,
    shared.reading,
    language.asking,
    shared.execution,
    shared.ledger,
    example="run penguins.csv --target species --learners logistic,forest",
)
def run(source: shared.SourceArgument, json: bool, **options: Any) -> None:
    """Tune and compare models on validation rows."""
    from evalharness.cli.progress import progress_bar
    from evalharness.cli.summary import print_run

    if "grid" in options:
        options["grid"] = _grid(options["grid"])
    with progress_bar() as observer:
        result = evalharness.run(source, observer=observer, **language.understood(options))
    print_run(result, json)


@command(
    "test", shared.moved, language.keys, shared.execution, shared.ledger, example="test latest"
)
def test(
    run: shared.RunArgument,
    json: bool,
    models: Annotated[
        list[str] | None, several("The models to test. [default: the selected and the baseline]")
    ] = None,
    every: Annotated[bool, Option("--all", help="Open it for every model.")] = False,
    **options: Any,
) -> None:
    """Open a run's test set, which counts as a look."""
    from evalharness.cli.progress import progress_bar
    from evalharness.cli.summary import print_run

    with progress_bar() as observer:
        result = evalharness.test(
            run, models=models or (), all=every, observer=observer, **language.understood(options)
        )
    print_run(result, json)


@command(
    "audit",
    shared.data,
    shared.splitting,
    shared.reading,
    shared.ledger,
    example="audit titanic.csv --target survived",
)
def audit(source: shared.SourceArgument, json: bool, **options: Any) -> None:
    """Look for leakage and other faults in the data."""
    from evalharness.cli.progress import progress_bar
    from evalharness.cli.summary import print_data

    with progress_bar():
        result = evalharness.audit(source, **options)
    if json:
        print_json(result)
        return
    print_data(result.data, result.problem)
    say()
    print_findings(result.findings)
    blockers = sum(finding.blocks for finding in result.findings)
    if blockers:
        say("\n`run` will stop until each blocker is settled, by --drop or --allow.", bold=True)
    else:
        say("\nNo blocker." if result.findings else "No findings.", bold=True)


def _grid(given: list[str]) -> dict[str, dict[str, list[Any]]]:
    from evalharness.core import InputError
    from evalharness.core.values import parse_values

    grid: dict[str, dict[str, list[Any]]] = {}
    for key, values in (pair for text in given for pair in pairs("--grid", [text]).items()):
        learner, _, parameter = key.rpartition(".")
        if not learner:
            raise InputError(f"--grid reads like knn.n_neighbors=1,3,5, but was given {key!r}.")
        parameters = grid.setdefault(learner.rpartition(":")[2], {})
        parameters.setdefault(parameter, []).extend(parse_values(values))
    return grid
