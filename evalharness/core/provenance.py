"""Where a run came from: its inputs, and the code that ran."""

import os
import platform
import shlex
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

from evalharness.core.base import Record
from evalharness.core.secrets import redact
from evalharness.core.version import __version__

PACKAGES = ("numpy", "scipy", "pandas", "scikit-learn", "statsmodels", "inspect-ai", "optuna")


class Source(Record):
    """Enough to build the task again. What was given as a Python object is left empty."""

    task: str | None = None
    """A registered name, or `file.py@name`."""
    version: int = 1
    arguments: dict[str, Any] = {}
    withheld: list[str] = []
    """Arguments that must be given again: secrets and Python objects."""
    overrides: dict[str, Any] = {}
    """Fields of the task, beyond its settings, that the caller gave: paths and names."""
    in_memory: list[str] = []
    """Fields of the task that must be handed over again."""


class Provenance(Record):
    command: str
    python: str
    platform: str
    packages: dict[str, str]
    git_commit: str | None = None
    git_dirty: bool | None = None
    pid: int = 0

    @classmethod
    def current(cls) -> Self:
        commit = _git("rev-parse", "HEAD")
        return cls(
            command=shlex.join(map(redact, [Path(sys.argv[0]).name, *sys.argv[1:]])),
            python=platform.python_version(),
            platform=f"{platform.system()} {platform.machine()}",
            packages={"evalharness": __version__} | _versions(),
            git_commit=commit,
            git_dirty=bool(_git("status", "--porcelain", "-uno")) if commit else None,
            pid=os.getpid(),
        )


@cache
def _versions() -> dict[str, str]:
    from importlib.metadata import version

    return {name: version(name) for name in PACKAGES}


def _git(*arguments: str) -> str | None:
    with suppress(OSError, subprocess.SubprocessError):
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.check_output(
            command, stderr=subprocess.DEVNULL, text=True, timeout=10
        ).strip()
    return None
