"""The project's other ledgers, so that a log folder for each attempt hides no look."""

import stat
from contextlib import suppress
from pathlib import Path

from evalharness.store.attempts import releasing
from evalharness.store.logs import LEDGER

LOOKED_ELSEWHERE = "looked_elsewhere"
"""The kind of finding that tells of their looks."""
LEDGER_BUSY = "ledger_busy"
"""The kind of finding that names those which could not be searched."""
PATIENCE = 3.0
"""Seconds to wait for one. A run locks readers out only while it commits."""
MOST_NEIGHBOURS = 8
"""Each is searched for the test items, and a project may have hundreds."""
_LOGS = "logs"


def neighbours(ledger: Path) -> list[Path]:
    """Those last written in its folder, and in the folders beside, above and inside it and `logs`.

    Nothing is sought beyond the working folder, or a `logs` that holds both.
    """
    ledger, release = ledger.resolve(), releasing.get()
    near = [ledger.parent, ledger.parent.parent]
    working = [Path.cwd(), release.started_in if release else Path.cwd()]
    projects = [one for one in working if ledger.is_relative_to(one)]
    bounds = projects + [one for one in near if one.name == _LOGS]
    folders, written = set[Path](), dict[Path, float]()
    for place in {*near, *(one / _LOGS for one in projects)}:
        with suppress(OSError):
            if any(map(place.is_relative_to, bounds)) and not place.stat().st_mode & stat.S_ISVTX:
                folders |= {place, *place.iterdir()}
    for file in {folder / name for folder in folders for name in (LEDGER, ledger.name)}:
        with suppress(OSError):
            if file.is_file() and not file.samefile(ledger):
                written[file] = file.stat().st_mtime
    return sorted(sorted(written, key=written.__getitem__)[-MOST_NEIGHBOURS:])
