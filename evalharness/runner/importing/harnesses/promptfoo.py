"""promptfoo: the JSON or JSON Lines of `promptfoo eval --output`."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import InputError
from evalharness.core.commands import ScoreOptions
from evalharness.core.digests import digest_of
from evalharness.core.errors import counted
from evalharness.core.grouping import grouped
from evalharness.data.readers.table import assumed
from evalharness.runner.importing.harnesses.files import files_with, records_in
from evalharness.runner.importing.harnesses.naming import Figure
from evalharness.runner.importing.harnesses.sheets import Sheet, harness, slices_of
from evalharness.scoring.named import APART

_ERROR = 2
"""Its `failureReason` for a call that failed, where 1 is for an assertion."""
Row = dict[str, Any]


def _outputs(path: Path) -> list[Path]:
    return [] if path.is_dir() else files_with(path, "", "namedScores", "provider", "success")


@harness("promptfoo", _outputs)
def read_output(file: Path, options: ScoreOptions) -> Iterator[Sheet]:
    """A model is one of its columns: a provider with a prompt."""
    rows, summary = list(records_in(file)), Row()
    if "success" not in rows[0]:
        summary = rows[0]["results"] if isinstance(rows[0]["results"], dict) else rows[0]
        rows = summary["results"]
    heads = summary.get("prompts") or summary.get("table", {}).get("head", {}).get("prompts", [])
    rows.sort(key=lambda row: (row.get("promptIdx", 0), row.get("testIdx", 0)))
    columns = grouped(((row.get("promptIdx"), *_label(row)), row) for row in rows)
    _check_totals(file, rows, summary.get("stats"))
    prompts, uses = list(dict.fromkeys(key[2] for key in columns)), Counter(k[1:] for k in columns)
    for (place, provider, prompt), theirs in columns.items():
        is_short = 0 < len(prompt) <= 30 and prompt.isprintable()
        label = prompt if is_short else f"prompt {prompts.index(prompt) + 1}"
        name = f"{provider}: {label}" if len(prompts) > 1 else provider
        name += f" #{place + 1}" if place is not None and uses[provider, prompt] > 1 else ""
        alike = [
            one for one in heads if (one.get("provider"), one.get("label")) == (provider, prompt)
        ]
        head = heads[place] if heads and place is not None else next(iter(alike), Row())
        yield _sheet(name, file, theirs, head.get("metrics") or {})


def _label(row: Row) -> tuple[str, str]:
    return row["provider"].get("label") or row["provider"]["id"], row["prompt"].get("label") or ""


def _check_totals(file: Path, rows: list[Row], stats: Row | None) -> None:
    found = sum(bool(row["success"]) for row in rows), len(rows)
    if stats is not None:
        stated = (
            stats["successes"],
            sum(stats.get(n, 0) for n in ("successes", "failures", "errors")),
        )
        if found != stated:
            raise InputError(
                "{} holds {} passes in {} results, but its summary says {} in {}. Export it again, "
                "with no filter.".format(file, *found, *stated)
            )


def _sheet(name: str, file: Path, rows: list[Row], totals: Row) -> Sheet:
    failed = np.array([row.get("failureReason") == _ERROR for row in rows])

    def values(cells: Iterator[Any]) -> np.ndarray:
        return np.where(failed, np.nan, np.array(list(cells), float))

    def mean(total: str) -> float | None:
        return totals[total] / (~failed).sum() if total in totals and not failed.all() else None

    figures = [
        Figure(
            ("pass_rate",), values(r["success"] for r in rows), mean("testPassCount"), True, True
        ),
        Figure(("mean_score",), values(r.get("score") for r in rows), mean("score"), True),
    ]
    named = [row.get("namedScores") or {} for row in rows]
    for metric in dict.fromkeys(
        key for one in (*named, totals.get("namedScores", {})) for key in one
    ):
        figure = Figure((metric,), values(one.get(metric, APART) for one in named), is_rate=True)
        # It weighs a test by its assertions, and a derived metric has no value for a test.
        weights = totals.get("namedScoreWeights") or totals.get("namedScoresCount") or {}
        stated = (
            totals["namedScores"][metric] / weights[metric] if weights.get(metric) else math.nan
        )
        is_mean = math.isclose(figure.mean, stated, rel_tol=1e-6)
        figures.append(figure if is_mean else Figure((metric,), why=_why(totals)))
    tests = [row.get("testCase") or {} for row in rows]
    asked = [
        test.get("vars") or row.get("vars") or {} for test, row in zip(tests, rows, strict=True)
    ]
    items = {
        "id": [str(row.get("testIdx", place)) for place, row in enumerate(rows)],
        "content": [
            digest_of([one, test.get("assert")]) for one, test in zip(asked, tests, strict=True)
        ],
        "group": [digest_of(one) for one in asked],
        "status": np.where(failed, "error", "ok"),
    }
    unchecked = sum(bool(test) and not test.get("assert") for test in tests)
    message = f"With no assertion, {counted(unchecked, 'result')} of each model cannot fail."
    slices = slices_of([test.get("metadata") or {} for test in tests])
    notes = [assumed(message, severity="warning")] * bool(unchecked)
    return Sheet(
        name, "promptfoo", file, pd.DataFrame(items | slices), figures, file.stem, notes=notes
    )


def _why(totals: Row) -> str:
    return "it is not shown to be a mean of the tests' values" + ", without the JSON" * (not totals)
