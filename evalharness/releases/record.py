"""A release on disk: a small folder beside its runs, which names each by its digest."""

import json
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import Field

from evalharness.core import InputError, Record, listed
from evalharness.core.digests import digest_of
from evalharness.core.reason import Reason
from evalharness.releases.file import Step
from evalharness.store.folder import (
    RECORD,
    RELEASE,
    read_document,
    write_atomically,
)
from evalharness.store.logs import (
    ATTEMPT,
    damaged_release,
    log_folder,
    newest_work,
    release_folders,
    run_folders,
)

FORMAT_VERSION = 1


class TaskRecord(Step):
    """A task, and what came of it."""

    state: Literal["waiting", "done", "failed", "skipped"] = "waiting"
    error: str | None = None
    run: str | None = Field(None, pattern=r"^\w[\w.-]*$")
    place: str | None = None
    """The folder of a stored run that is not beside the release."""
    digest: str | None = None
    """Of the run's record, once the task is done."""
    inputs: str = ""
    """A digest of the files that the task names."""
    evidence: list[str] = []
    """Digests of what it tests on: the data's fingerprint, and then any files of results."""
    ship: str | None = None
    """A digest of the candidate's file, weights or address."""


class Release(Record):
    format_version: int = FORMAT_VERSION
    id: str = Field(pattern=r"^\w[\w.-]*$")
    name: str
    created: datetime
    candidate: str | None = None
    baseline: str | None = None
    previous: str | None = None
    file: str
    text: str
    policy: str
    """A digest of the name and the tasks: comments and layout do not change it."""
    locked: datetime
    objections: list[Reason] = []
    """How it departs from a release that has already tested the same thing."""
    notes: list[Reason] = []
    tasks: list[TaskRecord]
    digest: str = Field("", exclude=True)
    """Of the record as stored."""
    is_unaltered: bool = Field(True, exclude=True)
    is_packed: bool = Field(False, exclude=True)
    path: Path = Field(Path(), exclude=True)

    @property
    def is_finished(self) -> bool:
        return all(task.state == "done" for task in self.tasks)

    def folder_of(self, task: TaskRecord) -> Path:
        beside = self.path.parent / (task.run or task.name)
        return (
            Path(task.place) if task.place and not (self.is_packed or beside.is_dir()) else beside
        )

    def mismatch(self, task: TaskRecord) -> str | None:
        """Unless a finished task's run is there, and is the one that was recorded."""
        folder = self.folder_of(task)
        if not (folder / RECORD).is_file():
            return f"Run {task.run} is missing."
        with suppress(InputError):
            if read_document(folder).get("digest") == task.digest:
                return None
        return (
            f"Run {task.run} is not as the release recorded it. If you have since tested, "
            "analysed or reviewed it, give `release` the same file again."
        )

    def save(self) -> None:
        document = self.model_dump(mode="json")
        self.digest = digest_of(document)
        content = json.dumps(document | {"digest": self.digest}, indent=2, ensure_ascii=False)
        write_atomically(self.path / RELEASE, content.encode())


def read_release(folder: Path) -> Release:
    try:
        document = json.loads((folder / RELEASE).read_bytes())
        if int(document["format_version"]) <= FORMAT_VERSION:
            stated, found = document.pop("digest"), digest_of(document)
            own = {"path": folder, "digest": found, "is_unaltered": stated == found}
            return Release.model_validate(document | own | {"is_packed": False})
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged_release(folder) from error
    raise InputError(f"Release {folder.name} has a newer format than this. Upgrade evalharness.")


def stored_releases(log_dir: Path | str | None = None) -> Iterator[Release]:
    """Those that can be read, newest first."""
    for folder in release_folders(log_dir):
        with suppress(InputError):
            yield read_release(folder)


def find_release(given: object, log_dir: Path | str | None = None) -> Path | None:
    """The folder of the release that is meant, or None if it is not one."""
    name, logs = str(given) if isinstance(given, str | Path) else "", log_folder(log_dir)
    for folder in (logs / name, Path(name), Path(name.removesuffix(RELEASE))):
        if name and (folder / RELEASE).is_file():
            return folder
    if name == "latest":
        return None if (logs / ATTEMPT).exists() else newest_work(logs)
    found = [one for one in release_folders(logs) if name and one.name.startswith(name)]
    rivals = [one for one in run_folders(logs) if one.name.startswith(name)] if found else []
    if len(found + rivals) > 1:
        names = listed((one.name for one in found + rivals), 4)
        raise InputError(f"{name!r} begins several ids: {names}. Type more.")
    return next(iter(found), None)
