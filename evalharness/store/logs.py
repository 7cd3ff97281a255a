"""The log folder: finding runs, and listing them."""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from evalharness.core import InputError, Result, listed, unknown
from evalharness.core.api import checked
from evalharness.core.run import Run
from evalharness.store.folder import (
    RECORD,
    RELEASE,
    DamagedRun,
    id_of,
    is_unaltered,
    read_document,
    read_run,
)
from evalharness.store.summary import RunSummary, summary_of

RunRef = Run | str | Path
"""A run, its id, a unique start of its id, `latest`, or the path of its folder."""
LEDGER = "ledger.sqlite"
ATTEMPT = ".attempt"
"""Left in the log folder by a command that made no run: see `store.attempts`."""
is_attempting = ContextVar("is_attempting", default=False)


class RunList(Result):
    runs: list[RunSummary]
    """Newest first."""
    skipped: list[str]
    """A sentence on each run that could not be read."""

    def rows(self) -> list[dict[str, Any]]:
        return [dict(run) | {"score": run.score and run.score.value} for run in self.runs]


def log_folder(log_dir: Path | str | None = None) -> Path:
    logs = Path(log_dir or os.environ.get("EVALHARNESS_LOG_DIR") or _project_logs())
    if logs.is_file():
        raise InputError(f"{logs} is a file. Give --log-dir the folder that holds the runs.")
    return logs


def ledger_path(ledger: Path | str | None, logs: Path) -> Path:
    path = Path(ledger or os.environ.get("EVALHARNESS_LEDGER") or logs / LEDGER)
    return path / LEDGER if path.is_dir() else path


def _project_logs() -> Path:
    """The nearest `logs` of ours, here or above, within the repository if there is one."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        with suppress(OSError):
            if _is_ours(folder / "logs"):
                return Path("logs") if folder == here else folder / "logs"
            if (folder / ".git").exists():
                break
    return Path("logs")


def _is_ours(logs: Path) -> bool:
    """It holds a ledger or a run, and is no stranger's in a folder that anyone may write to."""
    is_public = logs.parent.stat().st_mode & stat.S_ISVTX and logs.parent != Path.cwd()
    if is_public or not logs.is_dir():
        return False
    with suppress(OSError), (logs / LEDGER).open("rb") as ledger:
        if b"CREATE TABLE row_sets" in ledger.read(1 << 16):
            return True
    for record in logs.glob(f"*/{RECORD}"):
        with suppress(InputError):
            if {"provenance", "problem"} <= read_document(record.parent).keys():
                return True
    return False


def run_folders(log_dir: Path | str | None = None) -> list[Path]:
    """Newest first."""
    logs = log_folder(log_dir)
    found = [one for one in logs.iterdir() if not one.name.startswith(".")] if logs.is_dir() else []
    return sorted(filter(_is_run, found), key=lambda one: (id_of(one), one.name), reverse=True)


@checked
def list_runs(log_dir: Path | str | None = None) -> RunList:
    """Every run in the log folder. One that cannot be read is named and skipped.

    >>> run = evalharness.run("wine", learners=["logistic"])
    >>> [one.id for one in evalharness.list_runs().runs] == [run.id]
    True
    """
    return runs_in(log_dir, keep=True)


def runs_in(log_dir: Path | str | None, keep: bool = False) -> RunList:
    """Writes nothing, unless it is to `keep` the summaries that the cache lacked."""
    found = RunList(runs=[], skipped=[])
    for folder in run_folders(log_dir):
        try:
            found.runs.append(summary_of(folder / RECORD, read_run, keep))
        except InputError as error:
            found.skipped.append(str(error))
    return found


@checked
def load_run(run: RunRef = "latest", log_dir: Path | str | None = None) -> Run:
    """A stored run, as it now stands on disk.

    >>> run = evalharness.run("wine", learners=["logistic"])
    >>> evalharness.load_run("latest").id == run.id
    True
    """
    if isinstance(run, Run):
        loaded = read_run(run.path)
        loaded._task = run._task
        return loaded
    return read_run(find_run(run, log_dir))


def find_run(run: RunRef, log_dir: Path | str | None = None) -> Path:
    if isinstance(run, Run):
        return run.path
    name = str(run)
    for folder in (log_folder(log_dir) / name, Path(name), Path(name.removesuffix(RECORD))):
        if name and (folder / RECORD).is_file():
            return folder
        if name and (folder / RELEASE).is_file():
            raise _name_a_run(folder)
    if Path(name).is_file():
        raise InputError(
            f"{name} is a file, and a run is a folder with a {RECORD} in it. To check a report "
            f"against its run: evalharness report RUN --check {name}"
        )
    folders = {folder.name: folder for folder in run_folders(log_dir)}
    if not folders:
        raise InputError(
            f"There are no runs in {log_folder(log_dir)}. Make one with `evalharness run`, "
            "or name another folder with --log-dir."
        )
    if name == "latest":
        return _latest(next(iter(folders.values())))
    matches = [n for n in folders if n.startswith(name)]
    matches = matches or [n for n, folder in folders.items() if id_of(folder).startswith(name)]
    if len(matches) > 1:
        raise InputError(f"{name!r} begins several runs' ids: {listed(matches, 4)}. Type more.")
    if not matches:
        for release in (one for one in release_folders(log_dir) if one.name.startswith(name)):
            raise _name_a_run(release)
        raise unknown("run", name, list(folders)[:200])
    return folders[matches[0]]


def _latest(newest: Path) -> Path:
    """Whatever its state: an older run must not stand in for one that failed or was refused."""
    with suppress(FileNotFoundError):
        # An empty mark is one that a full disk cut short.
        before = (newest.parent / ATTEMPT).read_text()
        if not is_attempting.get() and (not before or id_of(newest) <= before):
            raise InputError(
                "There is no latest run: the last command that should have made one was refused "
                "or stopped, or is still reading its data. Correct and repeat it, or name the "
                f"run before it by its id, {newest.name}."
            )
    if not (release := newest_work(newest.parent)):
        return newest
    # Of several tasks, the newest run is whichever happened to start last.
    runs = list(_runs_of(release).values())
    if len(runs) != 1 or not runs[0]:
        raise _name_a_run(release)
    return find_run(runs[0], newest.parent)


def release_folders(log_dir: Path | str | None = None) -> list[Path]:
    """Newest first."""
    return sorted((one.parent for one in log_folder(log_dir).glob(f"*/{RELEASE}")), reverse=True)


def newest_work(logs: Path) -> Path | None:
    """The newest release, unless a run that is none of its own has been made since."""
    for folder in release_folders(logs)[:1]:
        run = next(map(id_of, run_folders(logs)), "")
        if run < folder.name or run in _runs_of(folder).values():
            return folder
    return None


def _runs_of(release: Path) -> dict[str, str | None]:
    """For each task, its run's id or folder, once it has one."""
    try:
        tasks = json.loads((release / RELEASE).read_bytes())["tasks"]
        return {task["name"]: task["place"] or task["run"] for task in tasks}
    except (OSError, ValueError, KeyError, TypeError, RecursionError) as error:
        raise damaged_release(release) from error


def damaged_release(folder: Path) -> DamagedRun:
    return DamagedRun(
        f"Release {folder.name} is damaged: {folder / RELEASE} cannot be read. Restore that file, "
        "or repeat its `release` command. Until then, name any other run or release by its id, "
        "which `evalharness list` gives."
    )


def _name_a_run(release: Path) -> InputError:
    runs = "".join(f"\n{task}: {run}" for task, run in _runs_of(release).items() if run)
    return InputError(f"{release.name} is a release. Name the run of one of its tasks.{runs}")


def load_complete_run(run: RunRef = "latest", log_dir: Path | str | None = None) -> Run:
    loaded = load_run(run, log_dir)
    if loaded.status != "complete":
        cause = f" ({loaded.error})" if loaded.error else ""
        raise InputError(
            f"Run {loaded.id} has no results: its state is {loaded.status}{cause}. "
            "Repeat its command, which resumes from the finished fits."
        )
    return loaded


@contextmanager
def editing(run: RunRef, log_dir: Path | str | None = None) -> Iterator[Run]:
    """A complete run, to be saved again: other editors wait, and an altered record is refused,
    since saving it would give the alteration a fresh digest."""
    from filelock import FileLock

    folder = find_run(run, log_dir)
    with FileLock(folder / ".lock"):
        loaded = load_complete_run(run if isinstance(run, Run) else folder.name, folder.parent)
        if not is_unaltered(folder):
            raise DamagedRun(f"Run {loaded.id} is damaged: {RECORD} does not match its digest.")
        yield loaded


def _is_run(folder: Path) -> bool:
    return (folder / RECORD).exists() or any(folder.glob("*.parquet"))
