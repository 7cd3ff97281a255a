"""Where a run came from: its data, split, looks, code and files."""

import json
from typing import Any

from evalharness.core.wording import split_sizes
from evalharness.layout.table import NOTES
from evalharness.viewer.page import Page
from evalharness.viewer.pages.frame import open_run


def provenance(page: Page) -> str:
    run = open_run(page, "Provenance").run
    origin, split, ledger = run.provenance, run.split, run.ledger
    facts = {
        "Command": origin.command,
        "Task": run.source.task and f"{run.source.task}, version {run.source.version}",
        **{f"Argument {name}": value for name, value in run.source.arguments.items()},
        **{name.replace("_", " ").capitalize(): v for name, v in run.source.overrides.items()},
        "Fingerprint": run.data.fingerprint,
        "Split": split and split.rule,
        "Rows": split_sizes(run),
        "Seeds": split
        and f"{run.settings.seed} for learners, {run.settings.split.split_seed} for the split",
        "Ledger": ledger and f"{ledger.id}, kept since {ledger.created:%Y-%m-%d %H:%M} UTC",
        "Git commit": origin.git_commit
        and origin.git_commit + ", with changes" * bool(origin.git_dirty),
        "Platform": f"Python {origin.python} on {origin.platform}",
        "Packages": ", ".join(f"{name} {version}" for name, version in origin.packages.items()),
        "Timings": ", ".join(f"{step} {took:,.1f} s" for step, took in run.timings.items()),
    }
    page.table(
        "origin",
        ["Fact", "Value"],
        ([k, _text(v)] for k, v in facts.items() if v not in (None, "")),
    )
    page.table(
        "looks",
        ["Entry", "Opened (UTC)", "For", "Looks", NOTES],
        (
            [one.entry, one.time, ", ".join(one.models), one.looks, "a replay" * one.replay]
            for one in run.openings
        ),
    )
    page.paged(
        "columns",
        ["Column", "Type", "Role", "Missing"],
        run.data.columns,
        lambda column: [column.name, column.type, column.role, column.missing],
    )
    page.table("files", ["File", "SHA-256"], map(list, run.files.items()))
    return "provenance.html"


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
