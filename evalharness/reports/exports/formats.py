"""`export`, and the formats that it can write."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalharness.core import InputError, Registry, listed
from evalharness.core.api import takes
from evalharness.core.commands import ExportOptions
from evalharness.core.run import Run
from evalharness.scoring.predictions import FILE, Predictions
from evalharness.store import load_complete_run
from evalharness.store.outputs import check_destination, format_of, write_output
from evalharness.store.predictions import read_predictions

Writer = Callable[[Run, Predictions], bytes | dict[str, bytes]]
"""Gives a file's content, or the files of a folder by name."""
TableWriter = Callable[[Any], bytes]


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    write: Writer
    table: TableWriter | None = None
    """How it writes a plain table, such as a study's rows, if it can."""


FORMATS: Registry[Format] = Registry("export format")


def export_format(
    name: str, *suffixes: str, table: TableWriter | None = None
) -> Callable[[Writer], Writer]:
    def register(write: Writer) -> Writer:
        FORMATS[name] = Format(suffixes, write, table)
        return write

    return register


@takes(ExportOptions, "run", "out", "format", "split")
def export(options: ExportOptions) -> Path:
    """Write a run's predictions to `out`, in the format that its extension names by default.

    A sealed test set has no predictions, so nothing of it is written.

    >>> run = evalharness.run("wine", learners=["logistic"], test=True)
    >>> evalharness.export(run, "predictions.csv").name
    'predictions.csv'
    """
    record = load_complete_run(options.run, options.log_dir)
    out, split = Path(options.out), options.split
    chosen = FORMATS[options.format or format_of(out, FORMATS)]
    if FILE not in record.files and record.account.has_items:
        raise InputError(f"Run {record.id} holds no predictions to export.")
    if split and split not in record.scored_splits:
        sealed = split == "test" and record.splits.get("test")
        raise InputError(
            f"The test set of run {record.id} is sealed. `evalharness test` opens it."
            if sealed
            else f"Run {record.id} has no {split} predictions, only {listed(record.scored_splits)}."
        )
    content = _content(record, chosen, split)
    files = {out: content} if isinstance(content, bytes) else {out / n: content[n] for n in content}
    for path in files:
        check_destination(path, dict(options), is_data=True)
    for path, data in files.items():
        write_output(path, data)
    return out


def _content(run: Run, chosen: Format, split: str | None) -> bytes | dict[str, bytes]:
    account = run.account
    if account.has_items:
        return chosen.write(run, read_predictions(run, split=split))
    if chosen.table is None:
        has_logs = any(name.endswith(".eval") for name in run.files)
        logs = f" Inspect's logs are in {run.path / 'inspect'}." * has_logs
        raise InputError(f"A {account.label} is exported as csv or parquet.{logs}")
    return chosen.table(account.exported())
