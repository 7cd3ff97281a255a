"""A run's file that waits on disk, not in memory, until the run is saved."""

import uuid
import weakref
from pathlib import Path

from evalharness.core.errors import blaming


class PendingFile:
    """It is removed once it is taken, or no longer wanted."""

    def __init__(self, folder: Path, content: bytes) -> None:
        self.path = folder / f".pending-{uuid.uuid4().hex}"
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        with blaming(self.path):
            self.path.write_bytes(content)

    def take(self) -> bytes:
        content = self.path.read_bytes()
        self.path.unlink()
        return content


Files = dict[str, bytes | PendingFile]
