"""A run as the terminal shows it."""

import shlex
from contextlib import suppress
from pathlib import Path

from evalharness.cli.printing import print_findings, print_json, print_table, say, verbatim
from evalharness.core import InputError
from evalharness.core.analysis import LEADS, SENSITIVITY
from evalharness.core.run import Run
from evalharness.store import log_folder
from evalharness.store.folder import RECORD
from evalharness.store.logs import ledger_path
from evalharness.store.migrations import earlier_notes

_DETAILS = "show {run} --all"


def print_run(run: Run, as_json: bool, looks: int | None = None) -> None:
    if as_json:
        print_json(run.to_document())
        return
    say(f"Run {run.id}", bold=True)
    print_place(run.path.parent)
    account = run.account
    for line in account.introduction():
        say(line, indent=2)
    if run.status != "complete":
        say(f"\nThis run has no results: it is {run.status}. {run.error or ''}")
        return
    if findings := [one for one in run.findings if one.message not in account.cautions]:
        say()
        print_findings(findings)
    for table in account.tables():
        print_table(table)
    _print_prompts(run)
    say()
    for caution in (*account.cautions, *earlier_notes(run)):
        say(caution, indent=2, fg="yellow")
    if run.selection:
        say(f"Selected: {run.selection}" if run.selected else run.selection, indent=2, bold=True)
    if tested := _test_sentence(run):
        say(tested, indent=2, bold=True)
    say(account.seal_at(looks), indent=2)
    if (step := _next_step(run)) != _DETAILS:
        verbatim(f"More: {command_for(run, _DETAILS)}")
    verbatim(f"Next: {command_for(run, step)}")


def print_place(logs: Path) -> None:
    """A log folder further up is used unasked, and its ledger and `latest` with it."""
    logs = logs.resolve()
    if logs.parent in Path.cwd().parents and logs == log_folder().resolve():
        verbatim(f"Runs are kept in {logs}, above this folder.")


def later_looks(run: Run) -> int | None:
    """The ledger's count today. Reading it is slow, so one unchanged since the run is not read."""
    with suppress(OSError):
        ledger = ledger_path(None, run.path.parent)
        if ledger.stat().st_mtime_ns <= (run.path / RECORD).stat().st_mtime_ns:
            return None
    from evalharness.decide.verification.seal import looks_today

    with suppress(InputError):
        return looks_today(run)[1]
    return None


def _print_prompts(run: Run) -> None:
    for model in (model for model in run.models if model.usage):
        if (tried := len(model.candidates)) > 1 and model.status == "ok":
            say(f"{model.name}: prompt {model.best + 1} of {tried} is best.", indent=2)
        for analysis in (one for one in model.analyses if one.name not in (SENSITIVITY, LEADS)):
            say(f"{model.name}: {analysis.summary}", indent=2)


def command_for(run: Run, words: str) -> str:
    """A command on this run, as it can be typed here."""
    in_default_folder = run.path.parent.resolve() == log_folder().resolve()
    name = run.id if in_default_folder else shlex.quote(str(run.path))
    return f"evalharness {words.format(run=name)}"


def _test_sentence(run: Run) -> str:
    """The figure to quote, which is the selected model's on rows that did not select it."""
    found = run.model(run.selected).metrics.get("test", {}) if run.selected else {}
    if run.metric not in found or run.scored_splits == ["test"]:
        return ""
    return f"Result: {run.selected} has a test {run.metric} of {found[run.metric]}."


def _next_step(run: Run) -> str:
    if run.splits.get("test") and not run.openings and "test" not in run.scored_splits:
        return "test {run}"
    if run.policy:
        return "gate {run}"
    scored = [model for model in run.models if model.metrics]
    return "compare {run}" if run.isolation != "none" and len(scored) > 1 else _DETAILS
