"""Serves a log folder on the loopback interface."""

import socket
import threading
import time
from pathlib import Path
from typing import Self

import uvicorn

from evalharness.core import InputError
from evalharness.core.api import checked
from evalharness.store import log_folder
from evalharness.viewer.app import create_app
from evalharness.viewer.warming import warm_up

HOST = "127.0.0.1"
USUAL_PORT = 7576


class Viewer:
    """A running server. It stops with `stop`, at the end of a `with` block, or with the program."""

    def __init__(self, logs: Path, listener: socket.socket, wait: bool = True) -> None:
        self.logs, self.url = logs, f"http://{HOST}:{listener.getsockname()[1]}/"
        config = uvicorn.Config(
            create_app(logs, wait),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            # Inspect patches asyncio's own loop, and cannot patch uvloop's.
            loop="asyncio",
            proxy_headers=False,
            server_header=False,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        while self._thread.is_alive() and not self._server.started:
            time.sleep(0.002)

    def wait(self) -> None:
        """Serve until Ctrl-C."""
        try:
            warm_up()
            while self._thread.is_alive():
                time.sleep(0.2)
        except KeyboardInterrupt:
            self.stop()

    def stop(self) -> None:
        self._server.should_exit = True
        self._thread.join(5)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"Showing {self.logs} at {self.url}"

    def _repr_html_(self) -> str:
        return f'<a href="{self.url}" target="_blank">{self.url}</a>'


@checked
def view(log_dir: Path | str | None = None, port: int | None = None) -> Viewer:
    """Start the viewer in the background, and return once it answers at its `.url`.

    The port is 7576, or any free one if that is taken. A script keeps it up with `.wait()`.

    >>> with evalharness.view() as viewer:
    ...     viewer.url.startswith("http://127.0.0.1:")
    True
    """
    return Viewer(log_folder(log_dir).resolve(), _listen(port))


def view_at_once(log_dir: Path | str | None = None, port: int | None = None) -> Viewer:
    """For a caller that does nothing but `wait`, which loads the libraries behind the list."""
    return Viewer(log_folder(log_dir).resolve(), _listen(port), wait=False)


def _listen(port: int | None) -> socket.socket:
    if port is not None and not 0 <= port < 2**16:
        raise InputError(f"A port runs from 0 to 65535, and {port} is not one. Change --port.")
    try:
        return socket.create_server((HOST, USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise InputError(
            f"Port {port} is taken or not allowed. Name another with --port, or leave it out."
        ) from error
