"""Reading that may take longer than a page should wait."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from evalharness.core import InputError

T = TypeVar("T")


class StillReading(InputError):
    """The page should go on without it, and ask again."""


class Background(Generic[T]):
    """Keeps its latest few readings, finished or not."""

    def __init__(self, message: str, *, workers: int, kept: int) -> None:
        self.message, self.kept = message, kept
        self._workers, self._lock = ThreadPoolExecutor(workers), threading.Lock()
        self._readings: dict[Hashable, Future[T]] = {}

    def result(self, key: Hashable, read: Callable[[], T], patience: float | None) -> T:
        with self._lock:
            reading = self._readings.pop(key, None) or self._workers.submit(read)
            self._readings[key] = reading
            for old in list(self._readings)[: -self.kept]:
                del self._readings[old]
        try:
            return reading.result(patience)
        except TimeoutError:
            raise StillReading(self.message) from None
