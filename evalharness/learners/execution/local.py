"""Workers on this machine, each fed by a thread of its own."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import Any

from evalharness.learners.execution.process import Lost, Note, Shared, borrow, give_back, packed

_EAGER = 8
"""Workers started before there is work. More are started when there is enough for them."""


def _cores() -> int:
    from joblib import cpu_count  # knows of affinity and container quotas

    return int(cpu_count())


def start_ahead(jobs: int | None) -> None:
    """Let workers load their libraries on the spare cores, while this process loads its own."""
    workers = [borrow()]
    spare = min(_cores() - 1, jobs if jobs and jobs > 0 else _EAGER)
    for worker in workers + [borrow() for _ in range(min(spare, _EAGER) - 1)]:
        give_back(worker)


def _share(cores: int, index: int, calls: int) -> int:
    """The calls of a last round that would leave some cores idle divide all of them."""
    last_round = calls % cores
    return cores // last_round if index >= calls - last_round else 1


class LocalBackend:
    def __init__(self, jobs: int | None, time_limit: float | None, eager: bool = True) -> None:
        self.time_limit = time_limit
        self.workers = [borrow()] if eager else []
        self.jobs = jobs or _cores()
        self._grow(_EAGER * eager)

    def slots(self) -> int:
        return self.jobs

    def _grow(self, wanted: int, for_fits: bool = True) -> None:
        lacking = min(wanted, self.jobs) - len(self.workers)
        self.workers += [borrow(for_fits) for _ in range(lacking)]

    def run(
        self, shared: Shared | None, calls: Sequence[Callable[[], bytes]]
    ) -> Generator[tuple[int, bytes | Lost], None, None]:
        self._grow(len(calls), for_fits=shared is not None)
        waiting, guard, busy = deque(enumerate(calls)), threading.Lock(), set()
        replies: queue.SimpleQueue[Any] = queue.SimpleQueue()

        def hear(index: int, note: Note) -> None:
            replies.put((index, note))

        def feed(slot: int) -> None:
            try:
                while True:
                    with guard:
                        if not waiting:
                            return
                        if not self.workers[slot].alive:
                            self.workers[slot] = borrow()
                    # Small work is often done by the others before a new worker has started.
                    while waiting and not self.workers[slot].started.wait(0.005):
                        pass
                    with guard:
                        if not waiting:
                            return
                        index, call = waiting.popleft()
                        busy.add(worker := self.workers[slot])
                    reply, cores = packed(call), _share(self.jobs, index, len(calls))
                    if shared and not isinstance(reply, Lost):
                        reply = worker.call(shared, reply, self.time_limit, cores)
                    elif not isinstance(reply, Lost):
                        reply = worker.talk(reply, partial(hear, index))
                    with guard:
                        busy.discard(worker)
                    replies.put((index, reply))
            except BaseException as error:
                replies.put(error)

        slots = range(min(len(calls), len(self.workers)))
        threads = [threading.Thread(target=feed, args=(slot,), daemon=True) for slot in slots]
        try:
            for thread in threads:
                thread.start()
            unfinished = len(calls)
            while unfinished:
                if isinstance(reply := replies.get(), BaseException):
                    raise reply
                unfinished -= not isinstance(reply[1], Note)
                yield reply
        finally:
            with guard:
                waiting.clear()
                interrupted = list(busy)
            for worker in interrupted:
                worker.kill()
                worker.process.wait()
            for thread in threads:
                if thread.is_alive():
                    thread.join()

    def close(self) -> None:
        while self.workers:
            give_back(self.workers.pop())
