"""The same calls on a Dask cluster.

Each Dask thread hands its call to a worker process like a local one, so a fit has one BLAS
thread and a time limit there too, and its crash does not take down the Dask worker.
"""

import logging
import queue
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from evalharness.core import InputError, describe
from evalharness.learners.execution.process import Lost, Note, Shared, borrow, give_back, packed

try:
    import distributed
except ImportError as error:
    raise InputError("--scheduler needs Dask: pip install distributed") from error

CONNECT_SECONDS = 4
WORKER_SECONDS = 60
"""How long a cluster may be without any worker."""
UNREAD_SECONDS, UNREAD_NOTES = 60, 32
"""How long a call's notes may wait to be read, and how many."""
_PACKAGES = ("evalharness", "scikit-learn", "numpy", "scipy", "pandas", "cloudpickle")


def _probe() -> Callable[[], dict[str, str]]:
    """A local function travels by value, so it runs even where evalharness is not installed."""

    def versions() -> dict[str, str]:
        import sys
        from importlib import metadata

        found = {"Python": "{}.{}".format(*sys.version_info)}
        for package in _PACKAGES:
            try:
                found[package] = metadata.version(package)
            except metadata.PackageNotFoundError:
                found[package] = "not installed"
        return found

    return versions


def _differences(ours: dict[str, str], theirs: dict[str, str]) -> str:
    return "; ".join(
        f"{name} is {theirs.get(name)} there and {version} here"
        for name, version in ours.items()
        if theirs.get(name) != version
    )


def _mismatch(where: str, differences: str) -> InputError:
    return InputError(
        f"{where} does not match this machine: {differences}. Install the same versions on "
        "every worker, so that results do not depend on where a fit ran."
    )


_checked: dict[str, str] = {}


def _require(versions: dict[str, str]) -> None:
    # Checked here too, since a worker may join after the first check.
    if not _checked:
        _checked.update(_probe()())
    if differences := _differences(versions, _checked):
        raise _mismatch("A Dask worker", differences)


def _call(
    data: bytes, token: str, time_limit: float | None, versions: dict[str, str], call: bytes
) -> bytes | Lost:
    _require(versions)
    worker = borrow()
    try:
        return worker.call(Shared(token, lambda: data), call, time_limit)
    finally:
        give_back(worker)


def _talk(notes: Any, versions: dict[str, str], index: int, call: bytes) -> bytes | Lost:
    _require(versions)
    # Dask starts a dead worker's task again, which would repeat whatever that had paid for.
    begun = distributed.Event(f"{notes.name}-{index}")
    if begun.is_set():
        return Lost("its Dask worker died")
    begun.set()
    worker = borrow(for_fits=False)
    try:
        # Once nobody reads them the queue fills, and the time-out ends the call.
        return worker.talk(call, lambda note: notes.put([index, bytes(note)], UNREAD_SECONDS))
    finally:
        give_back(worker)


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask logs and warns of what we report ourselves."""
    log = logging.getLogger("distributed")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        log.setLevel(level)


class ClusterBackend:
    def __init__(self, scheduler: Any, time_limit: float | None) -> None:
        self.time_limit, self.owned = time_limit, isinstance(scheduler, str)
        self.versions = _probe()()
        self.token: str | None = None
        self.data: Any = None
        with _quietly():
            self.client = self._connect(scheduler) if self.owned else scheduler
            try:
                self._check_workers()
            except BaseException:
                self.close()
                raise

    @staticmethod
    def _connect(address: str) -> Any:
        try:
            return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({describe(error)}). Start one with "
                "`dask scheduler` and give the address that it prints, or leave out --scheduler."
            ) from error

    def slots(self) -> int:
        """The cluster's threads, once it has any."""
        deadline = time.monotonic() + WORKER_SECONDS
        while not (threads := sum(self.client.nthreads().values())):
            if time.monotonic() > deadline:
                raise InputError(
                    f"The Dask scheduler has had no workers for {WORKER_SECONDS} s. Start some "
                    f"with `dask worker {self.client.scheduler.address}` and run again."
                )
            time.sleep(0.2)
        return threads

    def _check_workers(self) -> None:
        self.slots()
        for address, found in self.client.run(_probe(), on_error="return").items():
            if isinstance(found, OSError):  # it has just left
                continue
            broken = isinstance(found, Exception)
            if differences := describe(found) if broken else _differences(self.versions, found):
                raise _mismatch(f"The Dask worker at {address}", differences)

    def run(
        self, shared: Shared | None, calls: Sequence[Callable[[], bytes]]
    ) -> Generator[tuple[int, bytes | Lost], None, None]:
        try:
            with _quietly():
                yield from self._run(shared, calls)
        except (OSError, CancelledError, distributed.client.ClosedClientError) as error:
            raise InputError(
                f"The connection to the Dask cluster was lost ({describe(error)}). Finished work "
                "is kept: run the same command again."
            ) from error

    def _run(
        self, shared: Shared | None, calls: Sequence[Callable[[], bytes]]
    ) -> Iterator[tuple[int, bytes | Lost]]:
        notes = None if shared else distributed.Queue(None, self.client, UNREAD_NOTES * len(calls))
        if shared and self.token != shared.token:
            # A task, not a scatter: the scheduler can then restore it if every holder dies.
            self.data = self.client.submit(bytes, shared.pack(), key=f"data-{uuid.uuid4().hex}")
            self.token = shared.token
        pending, patience = {}, 5
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def heard() -> Iterator[tuple[int, Note]]:
            for index, note in notes.get(batch=True) if notes else []:
                yield index, Note(note)

        try:
            for index, call in enumerate(calls):
                if isinstance(payload := packed(call), Lost):
                    yield index, payload
                    continue
                work = (
                    (_call, self.data, shared.token, self.time_limit, self.versions, payload)
                    if shared
                    else (_talk, notes, self.versions, index, payload)
                )
                future = self.client.submit(*work, key=f"fit-{uuid.uuid4().hex}", priority=-index)
                pending[future] = index
                future.add_done_callback(finished.put)
            while pending:
                yield from heard()
                try:
                    future = finished.get(timeout=0.02 if notes else 2)
                    reply = future.result(timeout=patience)
                except queue.Empty:
                    self.slots()
                    continue
                except TimeoutError:  # the result is large, or died with its worker and is redone
                    patience *= 2
                    self.slots()
                    future.add_done_callback(finished.put)
                    continue
                except distributed.KilledWorker:
                    reply = Lost("every Dask worker that tried it died")
                yield from heard()
                yield pending.pop(future), reply
                future.release()
        finally:
            if pending and self.client.status == "running":
                self.client.cancel(list(pending))
            if notes and self.client.status == "running":
                notes.close()

    def close(self) -> None:
        self.data = None
        if self.owned:
            with _quietly():
                self.client.close()
