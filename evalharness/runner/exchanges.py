"""The question and reply behind one row of a run's predictions."""

import json
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from evalharness.core import InputError, listed
from evalharness.core.digests import file_digest
from evalharness.core.run import Run
from evalharness.data.readers.names import folded
from evalharness.runner.importing.inspect_logs import logs_in
from evalharness.runner.language_models import KIND, file_stem
from evalharness.scoring.predictions import SLICE
from evalharness.store import file_in

if TYPE_CHECKING:
    from evalharness.llm.transcripts import Exchange

_USUAL_NAMES = {
    "question": ("question", "prompt", "input", "instruction"),
    "reply": ("reply", "response", "completion", "output", "prediction"),
    "rubric": ("rubric", "criterion", "criteria", "target"),
}


def exchanges(run: Run, model: str, samples: object) -> list["Exchange"]:
    """One for each epoch, from the row's `samples` cell. Only those samples are read.

    There are none if the item was never asked, or if its log is not at hand: a run may be shared
    without its logs, and one that `score` made leaves them where they were.
    """
    places, found = _places(samples), {}
    for log in _unchanged_logs(run, model) if places else []:
        from evalharness.llm.transcripts import read_exchange

        for uuid, id, epoch in places:
            if uuid not in found and (one := read_exchange(log, uuid, id, epoch)):
                found[uuid] = one
    # Each stage of a test numbers a lone sample's epochs from 1 again.
    found |= _search(run, model, [uuid for uuid, *_ in places if uuid not in found], brief=False)
    return [found[uuid] for uuid, *_ in places] if len(found) == len(places) else []


def first_exchanges(run: Run, model: str, cells: Sequence[object]) -> list["Exchange | None"]:
    """For a list of rows: each one's first epoch, without its transcript."""
    firsts = [next((uuid for uuid, *_ in _places(cell)), "") for cell in cells]
    found = _search(run, model, list(filter(None, firsts)), brief=True)
    return list(map(found.get, firsts))


def text_columns(columns: Iterable[str], model: str) -> dict[str, str]:
    """Of an imported table, which has no logs: its `question`, `reply` and `rubric`, if any."""
    known, found = {folded(str(name).removeprefix(SLICE)): name for name in columns}, {}
    for role, usual in _USUAL_NAMES.items():
        names = (folded(one) for name in usual for one in (f"{model}_{name}", name))
        if name := next((name for name in names if name in known), None):
            found[role] = known[name]
    return found


def logs_of(run: Run, model: str) -> list[Path]:
    """Those that are at hand."""
    if run.model(model).kind == "imported":
        return [log for path in _given(run) if path.exists() for log in logs_in(path)]
    own = (name for name in run.files if name.startswith(f"inspect/{file_stem(model)}-"))
    return [path for name in own if (path := file_in(run, name)).is_file()]


def why_unread(run: Run, model: str, is_logged: bool) -> str | None:
    """Of a row that has no exchange. `is_logged` if its model's rows have `samples` cells."""
    if run.model(model).kind == KIND and not is_logged:
        return "Replies are not shown, since this run does not say which sample each item is."
    if not is_logged:
        return None
    if run.model(model).kind == KIND:
        return f"Replies are not shown, since run {run.id} is here without its Inspect logs."
    return f"Replies are not shown, since their logs are no longer in {listed(_given(run), 3)}."


def _unchanged_logs(run: Run, model: str) -> Iterator[Path]:
    """A run has digests only of its own logs, and none of those that it imported."""
    digests = {file_in(run, name): digest for name, digest in run.files.items()}
    for log in logs_of(run, model):
        now = log.stat()
        stamp = now.st_mtime_ns, now.st_ctime_ns, now.st_size, now.st_ino
        if log in digests and _digest(log, stamp) != digests[log]:
            raise InputError(
                f"Replies are not shown, since {log.name} has changed since run {run.id} wrote it."
            )
        yield log


@lru_cache(256)
def _digest(log: Path, stamp: tuple[int, ...]) -> str:
    return file_digest(log)


def _given(run: Run) -> list[Path]:
    return list(map(Path, run.source.overrides.get("files", [])))


def _places(cell: object) -> list[tuple[str, int | str, int]]:
    """Each sample's uuid, id and epoch."""
    return json.loads(cell) if isinstance(cell, str) else []


def _search(run: Run, model: str, uuids: list[str], brief: bool) -> dict[str, "Exchange"]:
    found: dict[str, Exchange] = {}
    for log in _unchanged_logs(run, model) if uuids else []:
        from evalharness.llm.transcripts import read_exchanges

        if wanted := [uuid for uuid in uuids if uuid not in found]:
            found |= read_exchanges(log, wanted, brief)
    return found
