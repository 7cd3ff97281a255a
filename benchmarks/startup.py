"""`--help`, `list` and `show` beside `inspect --help`: the best of seven fresh processes."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import evalharness

BIN = Path(sys.executable).parent


def seconds(words, folder):
    program, *arguments = words.split()
    times = []
    for _ in range(7):
        start = time.perf_counter()
        subprocess.run([BIN / program, *arguments], cwd=folder, check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return min(times)


def measure():
    with TemporaryDirectory() as folder:
        for _ in range(5):
            evalharness.run("wine", test=True, log_dir=Path(folder) / "logs")
        peer = seconds("inspect --help", folder)
        commands = ["--help", "list", "list learners", "list scorers", "show latest"]
        ours = {words: seconds(f"evalharness {words}", folder) for words in commands}
    return [
        {"work": words, "ours": own, "peer": peer, "ratio": peer / own}
        for words, own in ours.items()
    ]
