"""SHA-256 of the things that a run vouches for."""

import hashlib
import json
from pathlib import Path
from typing import Any


def digest_of(document: Any) -> str:
    """Of a JSON document's content, whatever its layout or order of keys."""
    text = json.dumps(document, sort_keys=True, separators=(",", ":"), default=str)
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
