"""What this user made on this machine, and may therefore be run without being named again.

Whoever sends a run can write anything in its folder and its ledger, so the list is kept elsewhere.
"""

import os
from contextlib import suppress
from pathlib import Path

from evalharness.core.digests import digest_of
from evalharness.core.run import Run


def remember(digest: str) -> None:
    """Where nothing can be written, the user is only asked to name the file again."""
    with suppress(OSError, RuntimeError):
        _list().parent.mkdir(parents=True, exist_ok=True)
        with _list().open("a") as file:
            file.write(f"{digest}\n")


def is_made_here(digest: str) -> bool:
    with suppress(OSError, RuntimeError), _list().open(errors="replace") as lines:
        return f"{digest}\n" in lines
    return False


def code_digest(run: Run) -> str:
    """Of the run's place, and of every part of its record that can name code."""
    source = run.source.model_dump(mode="json", exclude_defaults=True)
    names = [*run.settings.grid, *(model.name for model in run.models)]
    return digest_of([str(run.path.resolve()), source, names])


def _list() -> Path:
    state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
    return Path(state, "evalharness", "made-here")
