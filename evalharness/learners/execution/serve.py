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
from importlib import import_module
from typing import IO, Any

import cloudpickle

from evalharness.core import describe
from evalharness.learners.execution.process import Lost


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    warnings.simplefilter("ignore")
    _warm_up()
    os.dup2(nowhere, 2)  # only now, so that a broken installation can say what is wrong
    os.write(replies.fileno(), b".")
    held = None
    while True:
        verb, surroundings, payload = inbox.get()
        reply: bytes | Lost | None = None
        try:
            _adopt(*surroundings)
            if verb == "hold":
                held = None
                held = pickle.loads(payload)
            else:
                function, item = pickle.loads(payload)
                with warnings.catch_warnings(action="ignore"):
                    reply = cloudpickle.dumps(function(held, item))
        except BaseException as error:  # a learner may call sys.exit
            reply = Lost(describe(error))
        del payload
        pickle.dump(reply, replies)
        replies.flush()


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
