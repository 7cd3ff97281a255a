"""How long the viewer takes to answer, with many runs, many predictions or large Inspect logs.

Each page is the first request to a server that has just started, over HTTP on 127.0.0.1, so
nothing about its run is cached. Times are on the clock. The target is one second. `start` is the
slowest of those starts, in a process that has already imported the libraries.
"""

import shutil
import tempfile
import time
from base64 import b64encode
from datetime import timedelta
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import numpy as np
import pandas as pd

import evalharness
from evalharness.store import save_run
from evalharness.store.predictions import read_predictions

RUNS, ITEMS = 1000, 500_000
"""Two models answer every item."""
SAMPLES, TRANSCRIPT_BYTES = 10_000, 30_000
"""In each of two logs. The bytes are random, so that a log takes 300 MB even when compressed."""
CLASSES = np.array(["ant", "bee", "cat", "dog", "eel"])


def many_runs(logs):
    """Copies of one real run of six learners, each under an id of its own."""
    learners = ["logistic", "tree", "knn", "naive-bayes", "adaboost"]
    run = evalharness.run("breast-cancer", learners=learners, test=True, jobs=1, log_dir=logs)
    for number in range(1, RUNS):
        created = run.created - timedelta(hours=number)
        id = f"{created:%Y%m%d-%H%M%S}-000-breast-cancer"
        shutil.copytree(run.path, logs / id, ignore=shutil.ignore_patterns("*.pkl"))
        save_run(run.model_copy(update={"id": id, "created": created, "path": logs / id}))
    return {
        "list of runs": "",
        "search and sort": "?q=cancer+knn&sort=score&page=7",
        "leaderboard": f"data/{run.data.fingerprint}",
        "history chart": f"data/{run.data.fingerprint}?chart=history",
        "one run": f"runs/{run.id}",
        "two runs compared": f"compare?run={run.id}&run={id}",
    }


def large_run(logs):
    random = np.random.default_rng(0)
    target = random.integers(len(CLASSES), size=ITEMS)
    items = {"id": [f"item-{number}" for number in range(ITEMS)], "target": CLASSES[target]}
    items["site"] = random.choice(["north", "south", "east", "west"], ITEMS)

    def answers(skill):
        weights = random.random((ITEMS, len(CLASSES)))
        weights[np.arange(ITEMS), target] += skill
        weights /= weights.sum(axis=1, keepdims=True)
        probabilities = {f"p_{name}": weights[:, code] for code, name in enumerate(CLASSES)}
        return pd.DataFrame(items | {"prediction": CLASSES[weights.argmax(axis=1)]} | probabilities)

    run = evalharness.score({"old": answers(0.5), "new": answers(0.6)}, log_dir=logs)
    item = int(read_predictions(run, ["new"]).frame["item"].iloc[ITEMS // 2])
    return {
        "one run": f"runs/{run.id}",
        "model, with curves and slices": f"runs/{run.id}/model",
        "items, a middle page": f"runs/{run.id}/items?page=5000",
        "items of a confusion cell": f"runs/{run.id}/items?target=cat&prediction=dog",
        "one item": f"runs/{run.id}/item?item={item:x}",
        "comparison, with flips": f"compare?run={run.id}",
        "comparison by slice, with a margin": f"compare?run={run.id}&by=site&margin=0.01",
    }


def large_logs(logs):
    import inspect_ai
    from inspect_ai.dataset import Sample
    from inspect_ai.event import InfoEvent
    from inspect_ai.log import write_eval_log
    from inspect_ai.scorer import Score, match

    random = np.random.default_rng(0)
    task = inspect_ai.Task([Sample("Question", target="yes")], scorer=match())
    for name in ("old", "new"):
        (log,) = inspect_ai.eval(
            task, f"mockllm/{name}", log_dir=str(logs / ".made"), display="none"
        )
        first, log.samples, log.results, log.reductions = log.samples[0], [], None, None
        for id in range(SAMPLES):
            noise = InfoEvent(data=b64encode(random.bytes(TRANSCRIPT_BYTES)).decode())
            own = {"id": id, "uuid": f"{name}-{id}", "input": f"Question {id}"}
            own["scores"] = {"match": Score(value="I" if random.random() < 0.2 else "C")}
            log.samples.append(first.model_copy(update=own | {"events": [*first.events, noise]}))
        log.eval.dataset.sample_ids = list(range(SAMPLES))
        write_eval_log(log, logs / f"{name}.eval")
    run = evalharness.score(logs / "old.eval", logs / "new.eval", log_dir=logs)
    item = int(read_predictions(run).frame["item"].iloc[SAMPLES // 2])
    return {
        "one item, with two replies": f"runs/{run.id}/item?item={item:x}",
        "items, with replies": f"runs/{run.id}/items?page=100",
        "flips, with replies": f"compare?run={run.id}",
    }


def first_answer(logs, address):
    """Seconds to start the server, and then to fetch the page."""
    start = time.perf_counter()
    with evalharness.view(logs, port=0) as viewer:
        ready = time.perf_counter()
        with build_opener(ProxyHandler({})).open(viewer.url + address) as reply:
            reply.read()
        answered = time.perf_counter()
        # This waits for the records that are still being read, which would slow the next trial.
        build_opener(ProxyHandler({})).open(viewer.url + "data").close()
        return ready - start, answered - ready


def measure() -> list[dict]:
    rows = []
    sizes = (f"{RUNS:,} runs", f"{2 * ITEMS:,} predictions", f"two logs of {SAMPLES:,} samples")
    for size, make in zip(sizes, (many_runs, large_run, large_logs), strict=True):
        with tempfile.TemporaryDirectory() as folder:
            pages = make(Path(folder))
            times = {work: first_answer(Path(folder), address) for work, address in pages.items()}
        rows.append({"work": "viewer: start", "input": size, "ours": max(times.values())[0]})
        rows += [{"work": f"viewer: {w}", "input": size, "ours": t[1]} for w, t in times.items()]
    return rows
