"""What a release adds to the work of its own runs: 50 tasks, against the same commands by hand."""

import sys
import time
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

import evalharness

TASKS, ROWS = 50, 1000
RULE = '[[rules]]\nmetric = "accuracy"\nnot_worse_by = 0.05\n'
POLICIES = {
    "score": f'candidate = "new"\nbaseline = "old"\nallow_unverified = true\n{RULE}',
    "run": f'candidate = "logistic"\nbaseline = "dummy"\n{RULE}',
}
OPTIONS = {
    "score": {"target": "y", "models": ["old", "new"]},
    "run": {"target": "y", "learners": ["logistic"], "drop": ["old", "new"]},
}


def table(folder: Path, seed: int, rows: int = ROWS) -> Path:
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 5)), columns=list("abcde"))
    for name in ("y", "old", "new"):
        frame[name] = (frame["a"] + random.normal(size=rows) > 0).astype(int)
    frame["id"] = [f"{seed}-{row}" for row in range(rows)]
    frame.to_csv(folder / f"{seed}.csv", index=False)
    return folder / f"{seed}.csv"


def by_hand(command: str, files: list[Path], logs: Path) -> None:
    policy = files[0].with_name("policy.toml")
    policy.write_text(POLICIES[command])
    more = {"policy": policy, "test": True} if command == "run" else {}
    for file in files:
        run = getattr(evalharness, command)(file, **OPTIONS[command], **more, log_dir=logs)
        assert evalharness.gate(run, policy).rules


def release_file(command: str, files: list[Path]) -> Path:
    options = ", ".join(f"{key} = {value!r}" for key, value in OPTIONS[command].items())
    tasks = [
        f'[[tasks]]\nname = "{file.stem}"\n{command} = "{file.name}"\noptions = {{ {options} }}\n'
        for file in files
    ]
    path = files[0].with_name("release.toml")
    path.write_text("\n".join([f'name = "timed"\n{POLICIES[command]}', *tasks]))
    return path


def as_a_release(command: str, files: list[Path], logs: Path) -> None:
    verdict = evalharness.release(release_file(command, files), log_dir=logs)
    assert all(task.rules for task in verdict.tasks)


def clocks() -> np.ndarray:
    """The time, and the processor time of this process and its workers."""
    family = [psutil.Process(), *psutil.Process().children()]
    return np.array([time.perf_counter(), sum(sum(one.cpu_times()[:4]) for one in family)])


def measure(commands: Iterable[str] = POLICIES) -> list[dict]:
    """Seconds a task."""
    rows = []
    for command in commands:
        with TemporaryDirectory() as name:
            folder = Path(name)
            files = [table(folder, seed) for seed in range(TASKS)]
            as_a_release(command, files[:1], folder / "warm")
            taken = []
            for way in (by_hand, as_a_release):
                start = clocks()
                way(command, files, folder / way.__name__)
                taken.append((clocks() - start) / TASKS)
        (own, own_cpu), (added, cpu) = taken[0], taken[1] - taken[0]
        times = {"by hand": own, "its cpu": own_cpu, "added": added, "added cpu": cpu}
        rows.append({"work": command, **times, "target": 0.3})
    return rows


if __name__ == "__main__":
    print(pd.DataFrame(measure(sys.argv[1:] or POLICIES)).round(2).to_string(index=False))
