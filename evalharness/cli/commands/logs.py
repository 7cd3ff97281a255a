"""`list` and `show`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import evalharness
from evalharness.cli.app import Given, command
from evalharness.cli.printing import print_json, print_table, say


@command("core.places:Logs", "list learners")
def list_(
    options: Given,
    json: bool,
    what: Annotated[
        Literal["runs", "releases", "tasks", "learners", "scorers"],
        Argument(
            metavar="[WHAT]", help="runs (the default), releases, tasks, learners or scorers."
        ),
    ] = "runs",
) -> None:
    """List runs, releases, tasks, learners or scorers."""
    from evalharness.layout.table import table

    if what == "runs":
        _list_runs(json, **options)
        return
    if what == "releases":
        from evalharness.cli.verdicts import list_releases

        list_releases(json, **options)
        return
    entries = evalharness.catalogue(what)
    if json:
        print_json({what: [entry.model_dump() for entry in entries.entries]})
    else:
        rows = ([one.name, one.summary] for one in entries.entries)
        print_table(table(["Name", "What it is"], rows))


@command("core.places:OfRun", "show latest --models logistic")
def show(
    options: Given,
    json: bool,
    models: Annotated[
        list[str] | None, Option(metavar="A,B", help="Every figure and analysis of these models.")
    ] = None,
    every: Annotated[bool, Option("--all", help="The same, of every model.")] = False,
) -> None:
    """Show a stored run or release."""
    from evalharness.cli.model_summary import print_model
    from evalharness.cli.summary import later_looks, print_run
    from evalharness.cli.values import joined
    from evalharness.core import InputError
    from evalharness.releases.packing import opened

    with opened(options.get("run", "latest"), options.get("log_dir")) as release:
        if release and (models or every):
            raise InputError(f"{release.id} is a release. For models, name a task's run by its id.")
        if release:
            from evalharness.cli.verdicts import show_release

            show_release(release, json)
            return
    loaded = evalharness.load_run(**options)
    names = joined("--models", models) if models else []
    chosen = loaded.ranked() if every else [loaded.model(name) for name in names]
    if json or not chosen:
        print_run(loaded, json, later_looks(loaded) if loaded.ledger and not json else None)
        return
    for model in chosen:
        print_model(loaded, model)


def _list_runs(json: bool, log_dir: Path | None = None) -> None:
    from evalharness.core import figure
    from evalharness.layout.table import table
    from evalharness.store.logs import release_folders

    found = evalharness.list_runs(log_dir)
    for sentence in found.skipped:
        say(f"Skipped. {sentence}", indent=2, err=True, fg="yellow")
    if json:
        print_json(found)
    elif not found.runs:
        say("No runs yet. Try: evalharness run wine")
    else:
        rows = [
            [run.id, run.selected or "", f"{figure(run.score.value)} {run.metric}", run.scored_on]
            if run.score and run.score.value is not None
            else [run.id, "", "", "" if run.status == "complete" else run.status]
            for run in found.runs
        ]
        print_table(table(["Run, newest first", "Selected", "Score", "On"], rows))
    if not json and release_folders(log_dir):
        from evalharness.cli.verdicts import list_releases

        list_releases(json, log_dir, "Releases", found)
