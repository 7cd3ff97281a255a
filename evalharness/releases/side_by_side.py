"""Tasks that wait on a provider, each in a process of its own: Inspect runs one job a process.

They are forked, so that they know the providers and tasks that the caller has registered.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from tempfile import TemporaryDirectory
from types import FrameType
from typing import Any

from evalharness.core.observer import Observer
from evalharness.releases.jobs import Job
from evalharness.store import read_run

AT_ONCE = 4
CAN_FORK = sys.platform == "linux"
Work = Callable[[Job, Callable[[], None]], object]
"""Does a job's work, and calls back whenever its task's entry should be saved."""


def side_by_side(
    jobs: list[Job], work: Work, save: Callable[[], None]
) -> Generator[Job, None, None]:
    """Yields each job as it ends. Only this process writes the release's record."""
    waiting, running = list(jobs), dict[Any, tuple[Job, BaseProcess]]()
    with TemporaryDirectory() as slots:
        try:
            while waiting or running:
                while waiting and len(running) < AT_ONCE:
                    job = waiting.pop(0)
                    ours, process = _fork(job, work, Path(slots))
                    running[ours] = job, process
                for ready in wait(list(running)):
                    job, process = running[ready]
                    if not _listen(ready, job, process, save):
                        del running[ready]
                        yield job
        finally:
            _stop([process for _, process in running.values()])


def _fork(job: Job, work: Work, slots: Path) -> tuple[Connection, BaseProcess]:
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    process = context.Process(target=_serve, args=(job, work, theirs, slots))
    process.start()
    theirs.close()
    return ours, process


def _listen(ours: Any, job: Job, process: BaseProcess, save: Callable[[], None]) -> bool:
    """Act on one message. False once the process has ended."""
    try:
        kind, *said = ours.recv()
    except EOFError:
        process.join()
        if process.exitcode == 128 + signal.SIGINT:
            raise KeyboardInterrupt from None
        if process.exitcode:
            job.task.state = "failed"
            job.task.error = f"Its process ended with code {process.exitcode}."
            save()
        return False
    if kind == "entry":
        entry, folder = said
        for name, value in entry:
            setattr(job.task, name, value)
        if folder:
            job.run = job.draft = read_run(folder)
        save()
    else:
        getattr(job.workplace.observer, kind)(*said)
    return True


def _stop(processes: list[BaseProcess]) -> None:
    for process in processes:
        if process.is_alive() and process.pid:
            os.kill(process.pid, signal.SIGUSR1)
    for process in processes:
        process.join(10)
        process.kill()


@dataclass
class _Relay(Observer):
    parent: Connection

    def announce(self, message: str) -> None:
        self.parent.send(("announce", message))

    def advance(self, step: str, done: int, total: int) -> None:
        self.parent.send(("advance", step, done, total))


def _serve(job: Job, work: Work, parent: Connection, slots: Path) -> None:
    from evalharness.llm.slots import shared_in

    # The progress display belongs to the parent, and may have been in use at the fork.
    sys.stdout = sys.stderr = open(2, "w", closefd=False)  # noqa: SIM115
    _take_ctrl_c_from_parent()
    threading.Thread(target=_end_with_parent, daemon=True).start()
    shared_in.set(slots)
    job.workplace = replace(job.workplace, observer=_Relay(parent))
    with suppress(KeyboardInterrupt):
        work(job, lambda: parent.send(("entry", job.task, job.run and job.run.path)))
        return
    sys.exit(128 + signal.SIGINT)


def _take_ctrl_c_from_parent() -> None:
    """And not from the terminal as well: a second would cut short the saving of what it has."""

    def interrupt(_: int, frame: FrameType | None) -> None:
        handler = signal.getsignal(signal.SIGINT)  # asyncio's, while it runs
        (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)

    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    signal.signal(signal.SIGUSR1, interrupt)


def _end_with_parent() -> None:
    """Or after `kill -9` it would go on asking, beside the command that resumes."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
