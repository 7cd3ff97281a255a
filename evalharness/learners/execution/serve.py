"""The inside of a worker process: hold the data, answer calls, and end with the parent."""

import contextlib
import gc
import os
import pickle
import queue
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from typing import IO, Any

import cloudpickle

from evalharness.core import describe
from evalharness.learners.execution.process import Lost, Note


def serve(for_fits: str = "") -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    warnings.simplefilter("ignore")
    if for_fits:
        _warm_up()
    os.dup2(nowhere, 2)  # only now, so that a broken installation can say what is wrong
    os.write(replies.fileno(), b".")
    held, sending = None, threading.Lock()

    def send(reply: bytes | Lost | None) -> None:
        with sending:
            pickle.dump(reply, replies)
            replies.flush()

    def tell(value: Any) -> None:
        send(Note(cloudpickle.dumps(value)))

    while True:
        verb, surroundings, payload = inbox.get()
        reply: bytes | Lost | None = None
        try:
            _adopt(*surroundings)
            if verb == "hold":
                _warm_up()
                held = None
                held = pickle.loads(payload)
            elif verb == "talk":
                with _rare_collections(), warnings.catch_warnings(action="ignore"):
                    function, item = pickle.loads(payload)
                    reply = cloudpickle.dumps(function(tell, item))
            else:
                function, item = pickle.loads(payload)
                with warnings.catch_warnings(action="ignore"):
                    reply = cloudpickle.dumps(function(held, item))
        except BaseException as error:  # a learner may call sys.exit
            reply = Lost(describe(error))
        del payload
        send(reply)


@contextlib.contextmanager
def _rare_collections() -> Iterator[None]:
    """Such a call holds many small objects for long, and each collection would visit them all."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


@cache
def _warm_up() -> None:
    gc.disable()  # imports make many objects and no garbage
    for module in ("evalharness.learners.jobs", "evalharness.learners.preparation"):
        import_module(module)
    gc.freeze()
    gc.enable()


def _adopt(path: list[str], folder: str, environment: dict[str, str]) -> None:
    sys.path[:] = path
    os.chdir(folder)
    if os.environ != environment:
        os.environ.clear()
        os.environ.update(environment)


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[Any]") -> None:
    """However the parent ends, its pipe closes, and this thread sees that even during a fit."""
    with contextlib.suppress(Exception):
        while True:
            inbox.put(pickle.load(requests))
    if hasattr(os, "killpg"):
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(0)
