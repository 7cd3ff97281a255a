"""Keeps the log folder's caches within their sizes. What was used longest ago goes first."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from evalharness.core import InputError
from evalharness.store.folder import RECORD, read_run

FIT_BYTES, REPLY_BYTES = 2 * 2**30, 5 * 2**30
CHECK_SECONDS = 600
"""Between checks, since a check looks at every file."""
_BLOCK = 4096


def trim_caches(logs: Path) -> None:
    """A failure costs only space, so it never spoils the command that has just succeeded."""
    cache = logs / ".cache"
    with suppress(OSError):
        mark = cache / "checked"
        if mark.exists() and 0 <= time.time() - mark.stat().st_mtime < CHECK_SECONDS:
            return
        mark.touch()
        for fit in _excess(cache.glob("*.npz"), FIT_BYTES):
            fit.unlink(missing_ok=True)
        for journal in _excess(cache.glob("replies/*/*.txt"), REPLY_BYTES):
            if _is_finished(logs, journal.parent):
                # Emptied, since its name is what stops a new run from resuming an older, stale one.
                os.truncate(journal, 0)
        for summary in cache.glob("summaries/*"):
            if not (logs / summary.name).exists():
                summary.unlink(missing_ok=True)


def _excess(files: Iterable[Path], most: int) -> Iterator[Path]:
    """Those beyond the most recently used, by the room that they take on disk."""
    found = []
    for file in files:
        with suppress(FileNotFoundError):
            if size := (status := file.stat()).st_size:
                found.append((status.st_mtime_ns, size + -size % _BLOCK, file))
    for _, size, file in sorted(found, reverse=True):
        if (most := most - size) < 0:
            yield file


def _is_finished(logs: Path, replies: Path) -> bool:
    """Whether nothing is left to resume. Of a run that cannot be read, that is unknown."""
    if (replies / "unfinished").exists():
        return False
    if not (logs / replies.name / RECORD).exists():
        return True
    with suppress(InputError):
        run = read_run(logs / replies.name)
        return run.status == "complete" and all(one.status == "ok" for one in run.models)
    return False
