"""Time and peak memory, of a command with its workers or of a call in this process."""

import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
EVALHARNESS = [sys.executable, "-m", "evalharness"]


@dataclass
class Cost:
    seconds: float = 0.0
    megabytes: float = 0.0
    processor_seconds: float = 0.0


@contextmanager
def watching(process, every):
    """Samples the resident memory of a process and its children, summed."""
    cost, stop = Cost(), threading.Event()

    def sample():
        family, turn = [process], 0
        while not stop.wait(every):
            with suppress(psutil.Error):
                if turn % 10 == 0:
                    family = [process, *process.children(recursive=True)]
                total = sum(one.memory_info().rss for one in family if one.is_running())
                cost.megabytes = max(cost.megabytes, total / 1e6)
            turn += 1

    thread, start = threading.Thread(target=sample), time.perf_counter()
    thread.start()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        stop.set()
        thread.join()


def run_command(command, folder, exits=(0,)):
    """Its output and its cost."""
    before = os.times()
    process = psutil.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.PIPE, text=True)
    with watching(process, every=0.1) as cost:
        output = process.communicate()[0]
    if process.returncode not in exits:
        raise SystemExit(f"{command} exited {process.returncode}: {output}")
    cost.processor_seconds = sum(os.times()[2:4]) - sum(before[2:4])
    return output, cost
