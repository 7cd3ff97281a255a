"""Finding and reading the JSON that harnesses write."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from evalharness.core import InputError
from evalharness.core.reading import ReadOptions
from evalharness.data.readers.json_records import documents
from evalharness.data.readers.source import is_visible, open_source

_OPENING = 2**20


def files_with(path: Path, pattern: str, *keys: str) -> list[Path]:
    """JSON files with these keys near their start: this one, or those of that name below it."""
    if path.is_dir():
        below = sorted(file for file in path.rglob(pattern) if file.is_file())
        files = [file for file in below if is_visible(file.relative_to(path).as_posix())]
    else:
        files = [path] * (path.suffix.lower() in (".json", ".jsonl"))
    return [file for file in files if _has_keys(file, keys)]


def _has_keys(file: Path, keys: tuple[str, ...]) -> bool:
    with file.open("rb") as stream:
        opening = stream.read(_OPENING).replace(b"\0", b"")  # also in UTF-16
    return all(f'"{key}"'.encode() in opening for key in keys)


def values_in(file: Path) -> Iterator[Any]:
    """Each line's value in JSON Lines, or else the one value of the file."""
    try:
        yield from documents(open_source(file, ReadOptions(), None).text)
    except (ValueError, InputError) as error:
        raise InputError(f"{file} is cut short or damaged ({error}). Copy it again.") from None


def records_in(file: Path) -> Iterator[dict[str, Any]]:
    """Whether they are a list, or one to a line."""
    for value in values_in(file):
        yield from value if isinstance(value, list) else [value]
