"""Run a function over items, somewhere, with data that each worker receives once."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from evalharness.core import InputError, describe
from evalharness.core.secrets import known_secrets
from evalharness.learners.execution.local import LocalBackend
from evalharness.learners.execution.process import Lost, Note, Shared
from evalharness.learners.execution.shipping import Shipper

if TYPE_CHECKING:
    from evalharness.learners.workload import Workload


class Backend(Protocol):
    def run(
        self, shared: Shared | None, calls: Sequence[Callable[[], bytes]]
    ) -> Generator[tuple[int, bytes | Lost], None, None]:
        """With nothing `shared`, each call may send `Note`s before its result."""

    def slots(self) -> int:
        """How many calls can run at once."""

    def close(self) -> None: ...


class Executor:
    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    def map(
        self, function: Callable[["Workload", Any], Any], workload: "Workload", items: Sequence[Any]
    ) -> Generator[tuple[int, Any], None, None]:
        """Yield `(index, function(workload, item))` as each finishes; items start in order.

        A call that raises, crashes its worker or passes the time limit gives a `Lost`.
        """
        if not items:
            return
        shipper = Shipper()
        shared = Shared(workload.digest, partial(shipper.pack, workload))
        # Packed only when a worker is ready for it, so that waiting work takes no memory.
        calls = [partial(shipper.pack, (function, item)) for item in items]
        with closing(self.backend.run(shared, calls)) as replies:
            for index, reply in replies:
                try:
                    result = reply if isinstance(reply, Lost) else shipper.unpack(reply)
                except Exception as error:
                    result = Lost(f"its result could not be read: {describe(error)}")
                yield index, result

    def stream(
        self, function: Callable[[Callable[[Any], None], Any], None], items: Sequence[Any]
    ) -> Generator[tuple[int, Any], None, None]:
        """Yield `(index, value)` whenever `function(tell, item)` calls `tell(value)`, and a `Lost`
        if it fails. No call is run twice, or has a time limit."""
        shipper = Shipper()
        calls = [partial(self.pack, (function, item), shipper) for item in items]
        with closing(self.backend.run(None, calls)) as replies:
            for index, reply in replies:
                if isinstance(reply, Lost | Note):
                    yield index, reply if isinstance(reply, Lost) else shipper.unpack(reply)

    @staticmethod
    def pack(value: Any, shipper: Shipper | None = None) -> bytes:
        """As `stream` sends it. A cluster's traffic and logs are no place for a key."""
        packed = (shipper or Shipper()).pack(value)
        if any(secret.encode() in packed for secret in known_secrets()):
            raise InputError("it holds a key, which a worker takes only from its environment")
        return packed


@contextmanager
def open_executor(
    jobs: int | None = None,
    scheduler: Any = None,
    time_limit: float | None = None,
    eager: bool = True,
) -> Iterator[Executor]:
    """Start workers in the background: `jobs` of them here, by default one for each core.

    `scheduler` is the address of a Dask scheduler, or a `Client`. `time_limit` is the seconds
    that one fit may take. Without `eager`, local workers start only when there is work.
    """
    if jobs is not None and jobs < 1 and jobs != -1:
        raise InputError(f"--jobs must be 1 or more, not {jobs}. Leave it out to use every core.")
    if time_limit is not None and not time_limit > 0:
        raise InputError(f"The time limit must be more than 0 seconds, not {time_limit}.")
    backend: Backend
    if scheduler is None:
        backend = LocalBackend(None if jobs == -1 else jobs, time_limit, eager)
    else:
        from evalharness.learners.execution.cluster import ClusterBackend

        backend = ClusterBackend(scheduler, time_limit)
    with closing(backend):
        yield Executor(backend)
