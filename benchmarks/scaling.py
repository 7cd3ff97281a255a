"""Each step on 100,000 rows and on a million, in a fresh process that is warmed on 2,000.

Memory is the rise in resident size during the step.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

import evalharness
from benchmarks.processes import run_command, watching
from evalharness.data import load_dataset, make_split
from evalharness.data.readers import read_table

WARM, SMALL, LARGE = 2000, 100_000, 1_000_000
STEPS = ["read", "audit", "split", "score", "compare", "verify", "report"]


def table_of(rows):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, 8)).round(5)).add_prefix("x")
    table["town"] = random.choice([f"town {n}" for n in range(40)], rows)
    table["target"] = np.where(table.x0 + random.normal(size=rows) > 0.5, "yes", "no")
    return table


def write_inputs(folder, rows):
    folder.mkdir()
    table = table_of(rows)
    table.to_csv(folder / "table.csv", index=False)
    for model, signal in (("old", table.x0 + table.x1 / 4), ("new", table.x0)):
        p = (1 / (1 + np.exp(0.8 - 1.7 * signal))).round(5)
        answers = {
            "prediction": np.where(p > 0.5, "yes", "no"),
            "p_yes": p,
            "p_no": (1 - p).round(5),
        }
        table[["target", "town"]].assign(**answers).to_csv(
            folder / f"{model}.csv", index_label="id"
        )


def ready(step, folder):
    """The step as a call, with whatever it starts from already made."""
    table, logs = folder / "table.csv", {"log_dir": folder / "logs"}
    if step == "split":
        task = evalharness.Task(data=read_table(table))
        return lambda: make_split(load_dataset(task), task.split)
    return {
        "read": lambda: read_table(table),
        "audit": lambda: evalharness.audit(table, **logs),
        "score": lambda: evalharness.score(folder / "old.csv", folder / "new.csv", **logs),
        "compare": lambda: evalharness.compare("latest", by=["town"], **logs),
        "verify": lambda: evalharness.verify("latest", **logs),
        "report": lambda: evalharness.report("latest", folder / "report.html", **logs),
    }[step]


def measure():
    rows = []
    with TemporaryDirectory() as name:
        for size in (WARM, SMALL, LARGE):
            write_inputs(Path(name) / str(size), size)
        for step in STEPS:
            commands = (
                [sys.executable, "-m", __spec__.name, step, name, n] for n in (SMALL, LARGE)
            )
            small, large = (json.loads(run_command(one, Path.cwd())[0]) for one in commands)
            seconds = {
                "100,000 (s)": small[0],
                "million (s)": large[0],
                "time": large[0] / small[0],
            }
            memory = {"million (MB)": round(large[1]), "memory": large[1] / max(small[1], 1)}
            rows.append({"work": step} | seconds | memory)
    return rows


if __name__ == "__main__":
    step, root, size = sys.argv[1:]
    ready(step, Path(root) / str(WARM))()
    call, before = ready(step, Path(root) / size), psutil.Process().memory_info().rss / 1e6
    with watching(psutil.Process(), every=0.005) as cost:
        call()
    print(json.dumps([cost.seconds, cost.megabytes - before]))
