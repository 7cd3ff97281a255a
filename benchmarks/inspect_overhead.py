"""`evalharness run` beside Inspect itself. Each is a fresh process, timed whole.

- served: three models on a local server that takes 0.5 s a reply, with 10 connections a model;
- instant: one model that replies at once, so that only the work on each sample is timed;
- stages: two served models with uneven reply times and `stop_early`, beside Inspect asking as many
  items as that test did, with no stages.

Inspect runs with no display, control server or tokenizer. The ratio is its time over ours.
"""

import json
import os
import random
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from inspect_ai.log import read_eval_log

from benchmarks.processes import run_command

CONNECTIONS, INSTANT = 10, 6000
TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

@task
def questions():
    targets = ["output", "something else", "default"]
    samples = [Sample(f"Question {n}", target=targets[n % 3]) for n in range(ITEMS)]
    return Task(dataset=samples, scorer=includes())
"""
INSPECT = """
import sys, inspect_ai, inspect_ai.model._model as model
model.count_text_tokens = len
options = {"max_connections": int(sys.argv[1]) or None, "display": "none", "ctl_server": False}
inspect_ai.eval("task.py", model=sys.argv[2:], log_dir="logs", **options)
"""
POLICY = """
stop_early = true
candidate = "openai-api/local/a"
baseline = "openai-api/local/b"
[[rules]]
metric = "accuracy"
not_worse_by = 0.03
"""


class Provider(BaseHTTPRequestHandler):
    """OpenAI's chat completions, counting the requests that each model has open."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server, model = self.server, request["model"]
        with server.counting:
            server.asked[model] += 1
            server.open[model] += 1
            server.most_open = max(server.most_open, server.open[model])
        time.sleep(server.delay(random.Random(model + str(request["messages"]))))
        with server.counting:
            server.open[model] -= 1
        message = {"role": "assistant", "content": "default output"}
        body = {
            "id": "reply",
            "object": "chat.completion",
            "created": 0,
            "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 12},
        }
        content = json.dumps(body).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def serving(delay):
    with Server(("127.0.0.1", 0), Provider) as server:
        server.delay, server.counting = delay, threading.Lock()
        server.asked, server.open, server.most_open = Counter(), Counter(), 0
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}/v1"
        with patch.dict(
            os.environ, LOCAL_BASE_URL=address, LOCAL_API_KEY="placeholder", no_proxy="127.0.0.1"
        ):
            yield server
        server.shutdown()


@contextmanager
def task_of(items):
    with TemporaryDirectory() as folder:
        Path(folder, "task.py").write_text(TASK.replace("ITEMS", str(items)))
        Path(folder, "policy.toml").write_text(POLICY)
        yield Path(folder)


def ours(items, models, connections=0, *more):
    """Its cost, and each model's accuracy."""
    command = [sys.executable, "-m", "evalharness", "run", "task.py", "--all-items", "--json"]
    command += [word for model in models for word in ("--model", model)]
    command += ["-G", f"max_connections={connections}"] * bool(connections)
    with task_of(items) as folder:
        printed, cost = run_command([*command, "--log-dir", "logs", *more], folder)
    results = json.loads(printed)["models"]
    return cost, [round(one["metrics"]["test"]["accuracy"]["value"], 9) for one in results]


def peer(items, models, connections=0):
    with task_of(items) as folder:
        _, cost = run_command([sys.executable, "-c", INSPECT, connections, *models], folder)
        logs = [read_eval_log(path, header_only=True) for path in folder.rglob("*.eval")]
    assert [log.results.completed_samples for log in logs] == [items] * len(models)
    return cost, [round(log.results.scores[0].metrics["accuracy"].value, 9) for log in logs]


def row(work, input, own, theirs, agrees):
    times = {"ours": own.seconds, "peer": theirs.seconds, "ratio": theirs.seconds / own.seconds}
    return {"work": work, "input": input, **times, "agrees": agrees}


def served():
    models = [f"openai-api/local/{name}" for name in "abc"]
    with serving(lambda _: 0.5) as server:
        own, found = ours(200, models, CONNECTIONS)
        is_within = server.most_open == CONNECTIONS
        theirs, expected = peer(200, models, CONNECTIONS)
    return row("served", "3 models x 200 items", own, theirs, is_within and found == expected)


def instant(items=INSTANT):
    (own, found), (theirs, expected) = (side(items, ["mockllm/model"]) for side in (ours, peer))
    return row("instant", f"{items:,} items", own, theirs, found == expected)


def stages():
    models = [f"openai-api/local/{name}" for name in "ab"]
    with serving(lambda draw: 0.4 * draw.lognormvariate(0, 0.7)) as server:
        own, _ = ours(2000, models, CONNECTIONS, "--policy", "policy.toml")
        asked, is_within = server.asked["a"], server.most_open == CONNECTIONS
        theirs, _ = peer(asked, models, CONNECTIONS)
    return row("stages", f"2 models x {asked} of 2,000 items", own, theirs, is_within)


def measure() -> list[dict]:
    return [served(), instant(), stages()]
