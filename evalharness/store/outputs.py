"""The files that a user asks for. One guard stands before every command that writes one."""

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from evalharness.core import InputError, listed
from evalharness.store.folder import RECORD, RELEASE, read_document, write_atomically
from evalharness.store.logs import LEDGER, find_run, run_folders

_HEADS = {b"SQLite format 3": "a ledger or another database", b"-----BEGIN": "a key"}
_DATA = {".csv", ".tsv", ".parquet", ".pq", ".arff", ".xlsx", ".jsonl", ".gz", ".zip", ".eval"}
_CODE = {".toml", ".py", ".pkl", ".joblib"}


def check_destination(out: Path, given: dict[str, Any], is_data: bool = False) -> None:
    """Refuse a path where writing would destroy evidence or an input.

    `given` are the command's options: they name its run, its log folder and its own inputs.
    Only a command that writes data may replace a file that is named like data.
    """
    if reason := _objection(out.resolve(), given, is_data):
        raise InputError(f"{out} {reason}, so it is not written. Name another file.")


def format_of(out: Path, formats: Mapping[str, Any]) -> str:
    """The name of the format among whose `suffixes` the file's is."""
    for name, found in formats.items():
        if out.name.lower().endswith(found.suffixes):
            return name
    raise InputError(f"The name {out.name} gives no format. Add --format: {listed(formats)}.")


def write_output(out: Path, content: bytes) -> Path:
    if out.exists() and not out.is_file():  # such as /dev/stdout, which cannot be replaced
        out.write_bytes(content)
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(out.resolve() if out.is_symlink() else out, content)
    return out


def _objection(target: Path, given: dict[str, Any], is_data: bool) -> str | None:
    if target.is_dir():
        return "is a folder"
    if any((folder / RECORD).is_file() for folder in target.parents[:2]):
        return "is inside a run's own folder"
    if any((folder / RELEASE).is_file() for folder in target.parents[:2]):
        return "is inside a release's own folder"
    if target.name.startswith(LEDGER):
        return "has the name of a ledger"
    if not target.is_file():
        return None
    with target.open("rb") as file:
        head = file.read(16)
    for start, what in _HEADS.items():
        if head.startswith(start):
            return f"is {what}"
    if _is_named(target, {name: value for name, value in given.items() if name != "out"}):
        return "is an input of this command"
    for folder in _runs(given):
        with suppress(InputError):
            if _is_named(target, read_document(folder).get("source")):
                return f"is an input of run {folder.name}"
    if head and target.suffix.lower() in _CODE | (set() if is_data else _DATA):
        return "holds data, code or a policy, by its name"
    return None


def _runs(given: dict[str, Any]) -> list[Path]:
    folders = run_folders(given.get("log_dir"))
    with suppress(InputError):
        folders.insert(0, find_run(given.get("run", "latest"), given.get("log_dir")))
    return folders


def _is_named(target: Path, value: Any) -> bool:
    paths = (path for text in texts_in(value) for path in {text, text.partition(".py@")[0] + ".py"})
    return any(os.path.exists(path) and target.samefile(path) for path in paths)  # noqa: PTH110


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str | os.PathLike):
        yield str(value)
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from texts_in(inner)
