"""Fixed costs, as fresh processes: the smallest run, and `list`, `view` and `score` among many.

A full log folder holds hard links to one real run. `view` is timed until it has served its list of
the newest runs, over HTTP on 127.0.0.1. Each figure is the best of three, except a first `list`.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import ProxyHandler, build_opener

import psutil

import evalharness
from benchmarks.processes import EVALHARNESS, Cost, run_command
from benchmarks.releases import table

TARGETS = {1_000: 0.7, 10_000: 2.0}
OF_FIRST_RELEASE = Path(__file__).parents[1] / "tests/stored/v1/20270102-131028-890-labels"
SCORED = 200


def multiplied(run, logs, count):
    summary = run.parent / ".cache" / "summaries" / run.name
    (logs / ".cache" / "summaries").mkdir(parents=True)
    for number in range(count):
        id = f"{datetime(2026, 1, 1) - timedelta(hours=number):%Y%m%d-%H%M%S}-000-copy"
        shutil.copytree(run, logs / id, copy_function=os.link)
        if summary.exists():
            os.link(summary, logs / ".cache" / "summaries" / id)
    return logs


def first_page(logs):
    start = time.perf_counter()
    command = [*EVALHARNESS, "view", "--json", "--port", "0", "--log-dir", logs]
    with psutil.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            said = "".join(iter(process.stdout.readline, "}\n")) + "}"
            with build_opener(ProxyHandler({})).open(json.loads(said)["url"]) as reply:
                assert b"-000-copy" in reply.read()
            return Cost(time.perf_counter() - start, 0, sum(process.cpu_times()[:2]))
        finally:
            process.kill()


def row(work, measured, target=None, repeats=3):
    cost = min((measured() for _ in range(repeats)), key=lambda one: one.seconds)
    return {"work": work, "ours": cost.seconds, "cpu": cost.processor_seconds, "target": target}


def command(*words):
    return lambda: run_command([*EVALHARNESS, *words], None)[1]


def smallest_run(folder):
    words = ["run", table(folder, 0, 200), "--target", "y", "--drop", "old,new", "--no-cache"]
    yield row("run: 200 rows, knn", command(*words, "--learners=knn", "--log-dir", folder), 1.5)
    imports = [sys.executable, "-c", "import pandas, sklearn.neighbors"]
    yield row("only importing pandas and scikit-learn", lambda: run_command(imports, None)[1])


def many_runs(folder):
    learners = ["logistic", "tree", "knn", "naive-bayes", "adaboost"]
    run = evalharness.run("breast-cancer", learners=learners, test=True, log_dir=folder / "one")
    for count, target in TARGETS.items():
        logs = multiplied(run.path, folder / str(count), count)
        yield row(f"list: {count:,} runs", command("list", "--log-dir", logs), target)
        yield row(f"view: {count:,} runs", lambda logs=logs: first_page(logs), target)
    logs = multiplied(shutil.copytree(OF_FIRST_RELEASE, folder / "old"), folder / "olds", 1_000)
    yield row("first list: 1,000 runs of 0.1.0", command("list", "--log-dir", logs), repeats=1)
    yield row("list: 1,000 runs of 0.1.0", command("list", "--log-dir", logs), TARGETS[1_000])
    yield row("view: 1,000 runs of 0.1.0", lambda: first_page(logs), TARGETS[1_000])


def many_scored(folder):
    words = ["score", table(folder, SCORED), "--target", "y", "--models", "old,new", "--log-dir"]
    yield row("score: in an empty folder", command(*words, folder / "empty"))
    for seed in range(SCORED):
        evalharness.score(table(folder, seed), target="y", models=["old", "new"], log_dir=folder)
    yield row(f"score: after {SCORED} scored runs", command(*words, folder))


def measure():
    rows = []
    for section in (smallest_run, many_runs, many_scored):
        with TemporaryDirectory() as folder:
            rows += section(Path(folder))
    return rows
