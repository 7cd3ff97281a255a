"""Finished fits on disk, as arrays of predictions. Nothing here is pickled."""

import contextlib
import hashlib
import json
import os
import sys
import uuid
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
import sklearn

from evalharness.core import Analysis
from evalharness.learners.jobs import Trial
from evalharness.learners.output import Output


@cache
def environment() -> str:
    """A digest of the versions and of the harness's own code that a fit depends on."""
    versions = [sys.version_info[:2], *(m.__version__ for m in (np, pd, scipy, sklearn))]
    found = hashlib.sha256(repr(versions).encode())
    package = Path(__file__).parents[1]
    for folder in ("learners", "estimators"):
        for path in sorted((package / folder).rglob("*.py")):
            found.update(path.read_bytes())
    return found.hexdigest()


class FitCache:
    """One file a fit. A file that is damaged, or that cannot be written, is only a miss."""

    def __init__(self, folder: Path | None) -> None:
        self.folder = None if folder is None else Path(folder)

    def _path(self, key: str) -> Path:
        assert self.folder is not None
        name = hashlib.sha256(f"{environment()} {key}".encode()).hexdigest()
        return self.folder / f"{name[:40]}.npz"

    def get(self, key: str) -> Trial | None:
        if self.folder is None:
            return None
        try:
            with self._path(key).open("rb") as file, np.load(file, allow_pickle=False) as stored:
                notes = json.loads(stored["notes"].tobytes())
                output = Output(**{name: stored[name] for name in notes["arrays"]})
            if notes["key"] != key:
                return None
            with contextlib.suppress(OSError):
                os.utime(self._path(key))  # the least recently used are the first to go
            analyses = [Analysis.model_validate_json(text) for text in notes["analyses"]]
            return Trial(output, None, analyses if notes["explained"] else None, notes["seconds"])
        except Exception:  # damage surfaces as many types of error; the zip's CRC finds it
            return None

    def put(self, key: str, trial: Trial) -> None:
        """Failures are not kept: a crash or a lack of memory may not happen again."""
        if self.folder is None or trial.output is None:
            return
        arrays = {name: array for name, array in vars(trial.output).items() if array is not None}
        notes = {
            "key": key,
            "arrays": list(arrays),
            "analyses": [each.model_dump_json() for each in trial.analyses or []],
            "explained": trial.analyses is not None,
            "seconds": trial.seconds,
        }
        partial = self.folder / f".{uuid.uuid4().hex}.partial"
        with contextlib.suppress(OSError):
            try:
                self.folder.mkdir(parents=True, exist_ok=True)
                with partial.open("wb") as file:
                    np.savez(file, notes=np.frombuffer(json.dumps(notes).encode(), "u1"), **arrays)
                partial.replace(self._path(key))
            finally:
                partial.unlink(missing_ok=True)
