"""Remembers a command that should have made a run and did not, so that `latest` is not the run
before it. The mark is made first and removed on success, so it also outlasts a killed process."""

import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar, cast

from evalharness.core import InputError
from evalharness.core.run import Run
from evalharness.store.caches import trim_caches
from evalharness.store.folder import RELEASE, id_of
from evalharness.store.logs import ATTEMPT, is_attempting, log_folder, run_folders

Maker = TypeVar("Maker", bound=Callable[..., Any])
supervisor: ContextVar[Callable[[Run], None] | None] = ContextVar("supervisor", default=None)
"""Set by a command that makes runs as steps of its own work, and then answers for `latest`."""


class Releasing(NamedTuple):
    """What a run must know of the release that it is part of."""

    started_in: Path
    """The user's working folder, which the release leaves for that of its file."""
    runs: Callable[[], Collection[str]]


releasing: ContextVar[Releasing | None] = ContextVar("releasing", default=None)


def about_to_start(run: Run) -> None:
    """The run's input has passed its checks, and nothing has been spent, stored or shown."""
    if hear := supervisor.get():
        hear(run)


@contextmanager
def discarded_on_error(folder: Path) -> Iterator[None]:
    """A mistake that showed no result leaves no run behind."""
    try:
        yield
    except BaseException:
        shutil.rmtree(folder)
        raise


def mark_attempt(log_dir: Path | str | None) -> None:
    """The mark names the newest run so far. What prevents it, the command itself will report."""
    with suppress(InputError, OSError, TypeError):
        logs, runs = log_folder(log_dir), run_folders(log_dir)
        if runs or any(logs.glob(f"*/{RELEASE}")):
            (logs / ATTEMPT).write_text(id_of(runs[0]) if runs else "")


def makes_a_run(function: Maker) -> Maker:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if supervisor.get():
            return function(*args, **kwargs)
        mark_attempt(kwargs.get("log_dir"))
        token = is_attempting.set(True)
        try:
            made = function(*args, **kwargs)
        finally:
            is_attempting.reset(token)
        logs = log_folder(kwargs.get("log_dir"))
        (logs / ATTEMPT).unlink(missing_ok=True)
        trim_caches(logs)
        return made

    return cast(Maker, call)
