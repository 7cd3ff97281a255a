"""Verdicts, and the releases that have them, in the terminal."""

from pathlib import Path
from typing import Any

from evalharness.cli.printing import print_json, print_table, say
from evalharness.decide.verdict import Decision
from evalharness.layout.table import table, tag
from evalharness.releases import layout
from evalharness.releases.listing import staleness, with_verdicts
from evalharness.releases.record import Release
from evalharness.releases.verdict import ReleaseVerdict
from evalharness.store.logs import RunList, runs_in


def print_rules(verdict: Decision) -> None:
    say(verdict.title)
    for note in verdict.notes:
        say(note, indent=2)
    if verdict.table.rows:
        say()
        print_table(verdict.table)


def print_conclusion(verdict: Decision, **style: Any) -> None:
    say(f"\n{verdict.headline}", bold=True, **style)
    for reason in verdict.reasons:
        say(f"- {reason}", indent=2)


def show_release(release: Release, json: bool) -> None:
    verdict = ReleaseVerdict.stored_in(release.path)
    stale = verdict and staleness(release, verdict)
    if json:
        waiting: list[dict] = [
            {"name": task.name, "run": task.run, "verdict": None, "rules": []}
            for task in release.tasks
        ]
        document = {"release": release.id, "name": release.name, "verdict": None, "tasks": waiting}
        document |= verdict.model_dump(mode="json") if verdict else {}
        print_json(document | ({"verdict": "stale", "stale": stale} if stale else {}))
        return
    if verdict:
        print_rules(verdict)
    else:
        say(f"Release {release.id}")
    print_table(layout.tasks(release, verdict))
    if verdict is None:
        say("\nIt has no verdict yet. The same `release` command carries on.", bold=True)
    elif stale:
        say(f"\nSTALE: its verdict was {verdict.verdict}. {stale}", bold=True, fg="red")
    else:
        print_conclusion(verdict)
        if release.is_packed:
            say("That is only what the file says. Check it with `verify --key`.", bold=True)
        say(f"As judged at {verdict.time:%Y-%m-%d %H:%M} UTC; `gate` judges it again.", dim=True)


def list_releases(
    json: bool, log_dir: Path | None = None, title: str = "", runs: RunList | None = None
) -> None:
    found, runs = [], runs or runs_in(log_dir)
    for release, verdict in with_verdicts(log_dir):
        is_stale = verdict and staleness(release, verdict, runs)
        word = "stale" if is_stale else verdict and verdict.verdict
        found.append({"id": release.id, "name": release.name, "verdict": word})
    if json:
        print_json({"releases": found})
    elif found:
        rows = ([one["id"], one["name"], tag(one["verdict"] or "unfinished")] for one in found)
        print_table(table(["Release, newest first", "Name", "Verdict"], rows, title=title))
    elif not title:
        say("No releases yet. Try: evalharness release example")
