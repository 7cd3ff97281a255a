"""Which code made a record."""

import hashlib
from functools import cache
from pathlib import Path

__version__ = "0.2.0"


@cache
def code_version(*packages: str) -> str:
    """A digest of these packages' source, by default of all. Nobody has to remember to raise it."""
    root, found = Path(__file__).parents[1], hashlib.sha256()
    files = (path for name in packages or [""] for path in (root / name).rglob("*"))
    for path in sorted(files, key=Path.as_posix):
        if path.suffix in (".py", ".html", ".css"):
            found.update(path.read_text(encoding="utf-8").encode())
    return found.hexdigest()[:12]


def methods_version() -> str:
    """Of the code that works out figures."""
    return code_version("stats", "scoring", "kinds", "studies")
