"""`run`, `test` and `audit`."""

from contextlib import suppress

import evalharness
from evalharness.cli.app import Given, command, with_progress
from evalharness.cli.printing import print_findings, print_json, say


@command("core.commands:RunOptions", "run penguins.csv --target species --learners logistic,forest")
def run(options: Given, json: bool) -> None:
    """Tune and compare models on validation rows."""
    from evalharness.cli.summary import print_run

    if not options.keys() & {"model", "extend"}:
        _start_workers(options)
    print_run(with_progress(evalharness.run, **options), json)


@command("core.commands:TestOptions", "test latest")
def test(options: Given, json: bool) -> None:
    """Open a run's test set, which counts as a look."""
    from evalharness.cli.summary import print_run
    from evalharness.core import InputError

    with suppress(InputError):  # which `test` itself reports
        models = evalharness.load_run(options["run"], options.get("log_dir")).models
        if any(model.kind == "learner" for model in models):
            _start_workers(options)
    print_run(with_progress(evalharness.test, **options), json)


def _start_workers(options: Given) -> None:
    from evalharness.learners.execution.local import start_ahead

    if "scheduler" not in options:
        start_ahead(options.get("jobs"))


@command("core.commands:AuditOptions", "audit titanic.csv --target survived")
def audit(options: Given, json: bool) -> None:
    """Look for leakage and other faults in the data."""
    from evalharness.core.wording import data_sentence

    result = with_progress(evalharness.audit, **options)
    if json:
        print_json(result)
        return
    say(data_sentence(result.data, result.problem), indent=2)
    say()
    print_findings(result.findings)
    blockers = sum(finding.blocks for finding in result.findings)
    if blockers:
        say("\n`run` will stop until each blocker is settled, by --drop or --allow.", bold=True)
    else:
        say("\nNo blocker." if result.findings else "No findings.", bold=True)
