"""Inspect keeps to `max_connections` within a process. These slots share it between several."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from evalharness.core.digests import digest_of

shared_in: ContextVar[Path | None] = ContextVar("shared_in", default=None)
"""A folder of lock files, which a killed process cannot keep hold of."""


@asynccontextmanager
async def slot(model: str, limit: int | None) -> AsyncIterator[None]:
    """With no limit set, each process slows down when its provider says so."""
    if not (limit and (folder := shared_in.get())):
        yield
        return
    for turn in count(1):
        with suppress(Timeout):
            lock = FileLock(folder / f"{digest_of(model)[:16]}-{turn % limit}").acquire(timeout=0)
            break
        if turn % limit == 0:
            await asyncio.sleep(0.02)
    with lock:
        yield
