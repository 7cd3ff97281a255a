"""A worker process, seen from its parent. It runs one call at a time and can die of any."""

import atexit
import contextlib
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalharness.core import describe

ONE_THREAD = dict.fromkeys(
    (
        *("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS"),
        *("VECLIB_MAXIMUM_THREADS", "NUMEXPR_NUM_THREADS", "LOKY_MAX_CPU_COUNT"),
    ),
    "1",
)
CORES = "EVALHARNESS_WORKER_CORES"
"""Tells a call how many cores it may use."""
_BROKEN = (OSError, EOFError, pickle.UnpicklingError, ValueError)
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv[1]); "
    "from evalharness.learners.execution.serve import serve; serve(*sys.argv[2:])"
)


@dataclass(frozen=True)
class Lost:
    """In place of the result of a call that raised, crashed or took too long."""

    reason: str


@dataclass(frozen=True)
class Shared:
    """The data that every call takes. A worker that holds `token` is not sent it again."""

    token: str
    pack: Callable[[], bytes]


class Note(bytes):
    """What a call sends while it runs."""


class Worker:
    def __init__(self, for_fits: bool = True) -> None:
        self.token: str | None = None
        self.owner = os.getpid()
        path = json.dumps([str(path) for path in sys.path])
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, path, *["for fits"] * for_fits],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONHASHSEED": "0"},
            start_new_session=True,  # Ctrl-C goes to the parent alone, which then ends us
        )
        self.started = threading.Event()
        """Set once it has loaded its libraries, or died in the attempt."""
        threading.Thread(target=self._await_start, daemon=True).start()

    def _await_start(self) -> None:
        assert self.process.stdout
        with contextlib.suppress(OSError, ValueError):
            os.read(self.process.stdout.fileno(), 1)
        self.started.set()

    @property
    def alive(self) -> bool:
        return self.owner == os.getpid() and self.process.poll() is None

    def call(
        self, shared: Shared, call: bytes, time_limit: float | None, cores: int = 1
    ) -> bytes | Lost:
        late = threading.Event()

        def expire() -> None:
            late.set()
            self.kill()

        timer = threading.Timer(min(time_limit or 0, threading.TIMEOUT_MAX), expire)
        timer.daemon = True
        self.started.wait()
        try:
            if self.token != shared.token:
                self.token = None
                if isinstance(reply := self._ask("hold", shared.pack()), Lost):
                    return reply
                self.token = shared.token
            if time_limit:  # starting up and receiving the data are not the fit's time
                timer.start()
            return self._ask("call", call, cores)
        except _BROKEN:
            code = self.stop()
            if late.is_set():
                return Lost(f"it passed the time limit of {time_limit:g} s")
            return Lost(f"it crashed its worker ({_cause(code)})")
        finally:
            timer.cancel()
            if late.is_set():
                self.stop()

    def talk(self, call: bytes, hear: Callable[[Note], None]) -> bytes | Lost:
        """A call that holds no data, has no time limit, and sends notes."""
        self.started.wait()
        assert self.process.stdout
        try:
            reply = self._ask("talk", call)
            while isinstance(reply, Note):
                hear(reply)
                reply = pickle.load(self.process.stdout)
            return reply
        except _BROKEN:
            return Lost(f"it crashed its worker ({_cause(self.stop())})")
        except BaseException:
            self.stop()  # or it would go on, unheard
            raise

    def _ask(self, verb: str, payload: bytes, cores: int = 1) -> Any:
        assert self.process.stdin and self.process.stdout
        # A worker outlives the call that started it, so it is told where its parent now stands.
        surroundings = (sys.path, Path.cwd(), os.environ | ONE_THREAD | {CORES: str(cores)})
        pickle.dump((verb, surroundings, payload), self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def kill(self) -> None:
        if not self.alive:
            return
        if hasattr(os, "killpg"):  # with any process that a learner started
            with contextlib.suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.kill()

    def stop(self) -> int:
        self.kill()
        self.started.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with contextlib.suppress(OSError):
                if pipe:
                    pipe.close()
        return self.process.wait()


def _cause(code: int) -> str:
    if code >= 0:
        return f"exit code {code}"
    return "killed, perhaps for lack of memory" if code == -9 else str(signal.strsignal(-code))


def packed(call: Callable[[], bytes]) -> bytes | Lost:
    try:
        return call()
    except Exception as error:
        return Lost(f"it cannot be sent to a worker: {describe(error)}")


_idle: list[Worker] = []


def borrow(for_fits: bool = True) -> Worker:
    """A worker that has already paid for its imports, if there is one."""
    with contextlib.suppress(IndexError):
        while not (worker := _idle.pop()).alive:
            pass
        return worker
    return Worker(for_fits)


def give_back(worker: Worker) -> None:
    if worker.alive:
        _idle.append(worker)


@atexit.register
def stop_idle() -> None:
    while _idle:
        if (worker := _idle.pop()).alive:
            worker.stop()
