"""One run's folder. Replacing `run.json` is the single step that commits a change."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import ValidationError

from evalharness.core import InputError
from evalharness.core.digests import digest_of
from evalharness.core.errors import blaming
from evalharness.core.pending import PendingFile
from evalharness.core.run import FORMAT_VERSION, Run
from evalharness.core.secrets import redact
from evalharness.store.migrations import upgraded_run
from evalharness.store.summary import keep_summary

RECORD, RELEASE = "run.json", "release.json"
_ID = re.compile(r"\d{8}-\d{6}-\d{3}-")
_CLOCK_SLACK = 5


class DamagedRun(InputError):
    """A run's folder cannot be read as a run."""


def new_run_folder(logs: Path, name: str) -> tuple[Path, datetime]:
    """An empty folder whose name, the run's id, sorts by the time that is returned."""
    slug = re.sub(r"[^a-z0-9]+", "-", name.partition(".")[0].lower()).strip("-")[:16].strip("-")
    logs.mkdir(parents=True, exist_ok=True)
    while True:
        now = datetime.now(UTC)
        folder = logs / f"{now:%Y%m%d-%H%M%S}-{now.microsecond // 1000:03}-{slug or 'run'}"
        with suppress(FileExistsError):
            folder.mkdir()
            return folder, now


def save_run(run: Run, files: Mapping[str, bytes | PendingFile] | None = None) -> None:
    """Write the record, and any new or changed files, all or nothing.

    Files are staged under their digests and take their names after the record is replaced;
    `file_in` finds one that a crash left staged.
    """
    for name, file in (files or {}).items():
        content = file.take() if isinstance(file, PendingFile) else file
        run.files[name] = hashlib.sha256(content).hexdigest()
        write_atomically(_staged(run, name), content)
    document = stored_form(run) | {"format_version": FORMAT_VERSION}
    document["digest"] = digest_of(document)
    write_atomically(run.path / RECORD, json.dumps(document, ensure_ascii=False).encode())
    for name in run.files:
        if _staged(run, name).exists():
            (run.path / name).parent.mkdir(exist_ok=True)
            _staged(run, name).replace(run.path / name)
    keep_summary(run, run.path / RECORD)


def stored_form(run: Run) -> dict[str, Any]:
    """The record as stored, with whatever has changed in `run` since it was read.

    So a field that is newer than a run never enters it with a default that nobody worked out.
    """
    with suppress(DamagedRun, ValidationError):
        stored = upgraded_run(read_document(run.path))
        stored.pop("digest", None)
        return _changed(stored, _dumped(Run.model_validate(stored)), _dumped(run))
    return _dumped(run)


def _changed(stored: Any, read: Any, now: Any) -> Any:
    if read == now:
        return stored
    kinds = {type(one) for one in (stored, read, now)}
    if kinds == {list} and len(stored) == len(read) == len(now):
        return list(map(_changed, stored, read, now))
    if kinds != {dict}:
        return now
    kept = (key for key in now if key in stored or read.get(key, ...) != now[key])
    return {key: _changed(stored.get(key), read.get(key, ...), now[key]) for key in kept}


def file_in(run: Run, name: str) -> Path:
    """Where one of `run.files` is. A record cannot point outside its own folder."""
    path = _staged(run, name) if name in run.files and _staged(run, name).exists() else None
    path = path or run.path / name
    if not path.resolve().is_relative_to(run.path.resolve()):
        raise DamagedRun(f"Run {run.id} names a file outside its folder: {name}.")
    return path


def read_document(folder: Path) -> dict[str, Any]:
    """The record as stored, with its `digest`: that of everything else in it."""
    try:
        document = json.loads((folder / RECORD).read_bytes())
        version = int(document["format_version"])
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedRun(f"Run {folder.name} is damaged: {RECORD} cannot be read.") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"Run {folder.name} has format version {version}, which is newer than this "
            f"evalharness reads ({FORMAT_VERSION}). Upgrade evalharness."
        )
    return document


def is_unaltered(folder: Path) -> bool:
    document = read_document(folder)
    return document.pop("digest", None) == digest_of(document)


def read_run(folder: Path) -> Run:
    try:
        run = Run.model_validate(upgraded_run(read_document(folder)) | {"path": folder})
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"]))
        raise DamagedRun(f"Run {folder.name} is damaged: {RECORD} has a bad {field}.") from error
    if run.status == "running" and not _is_being_made(run):
        run.status = "interrupted"
    return run


def id_of(folder: Path) -> str:
    """The id of the run in a folder, which may have been renamed; empty if it cannot be read."""
    if _ID.match(folder.name):
        return folder.name
    with suppress(InputError):
        return str(read_document(folder).get("id", ""))
    return ""


def _is_being_made(run: Run) -> bool:
    """A process that began after the run has only been given the same number."""
    import psutil

    try:
        began = psutil.Process(run.provenance.pid).create_time()
    except (psutil.Error, ValueError):
        return False
    return bool(began <= run.created.timestamp() + _CLOCK_SLACK)


def write_atomically(path: Path, content: bytes) -> None:
    with writing(path) as file:
        file.write(content)


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is whole."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with blaming(path):
            with partial.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _staged(run: Run, name: str) -> Path:
    return run.path / f".staged-{digest_of([name, run.files[name]])[:16]}"


def _dumped(run: Run) -> dict[str, Any]:
    """Without secrets: errors and arguments are where a key could be quoted."""
    document = run.model_dump(mode="json")

    def clean(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: clean(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [clean(inner) for inner in value]
        return redact(value) if isinstance(value, str) else value

    for part in (document, *document["models"]):
        part |= {key: clean(part[key]) for key in ("error", "source", "params") if key in part}
    return document
