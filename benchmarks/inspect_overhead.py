"""`evalharness run` beside `inspect eval`, on the same 1,000 samples and a model that is instant.

Each is a fresh process, timed whole, and the best of three counts. Any real model would hide most
of the difference. `inspect eval` runs with no display, control server or tokenizer. The ratio
is its time over ours, so 0.95 would be 5% slower.
"""

import json
import subprocess
import sys
import time
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory

from inspect_ai.log import read_eval_log

SAMPLES, REPEATS = 1000, 3
TASK = f"""
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

@task
def questions():
    targets = ["output", "something else", "default"]
    samples = [Sample(f"Question {{n}}?", target=targets[n % 3]) for n in range({SAMPLES})]
    return Task(dataset=samples, scorer=includes())
"""
INSPECT = (
    "import inspect_ai.model._model as model; model.count_text_tokens = len; "
    "from inspect_ai._cli.main import main; main()"
)
SHARED = ["task.py", "--model", "mockllm/model", "--log-dir", "logs"]
COMMANDS = {
    "ours": ["-m", "evalharness", "run", *SHARED, "--all-items", "--json"],
    "peer": ["-c", INSPECT, "eval", *SHARED, "--display", "none", "--ctl-server", "false"],
}


def attempt(side):
    """Seconds in all, seconds in the per-sample loop, and accuracy."""
    with TemporaryDirectory() as folder:
        (Path(folder) / "task.py").write_text(TASK)
        start = time.perf_counter()
        printed = subprocess.check_output([sys.executable, *COMMANDS[side]], cwd=folder)
        seconds = time.perf_counter() - start
        log = read_eval_log(next(Path(folder).rglob("*.eval")))
    assert len(log.samples) == SAMPLES
    first = min(datetime.fromisoformat(sample.started_at) for sample in log.samples)
    last = max(datetime.fromisoformat(sample.completed_at) for sample in log.samples)
    if side == "ours":
        accuracy = json.loads(printed)["models"][0]["metrics"]["test"]["accuracy"]["value"]
    else:
        accuracy = log.results.scores[0].metrics["accuracy"].value
    return seconds, (last - first).total_seconds(), accuracy


def measure() -> list[dict]:
    rounds = [[attempt(side) for side in COMMANDS] for _ in range(REPEATS)]
    ours, peer = map(min, zip(*rounds, strict=True))
    works = ["run, beside inspect eval", f"Inspect's loop ({SAMPLES / peer[1]:.0f} samples/s)"]
    return [
        {
            "work": work,
            "input": f"{SAMPLES:,} samples, mockllm",
            "ours": ours[part],
            "peer": peer[part],
            "ratio": peer[part] / ours[part],
            "agrees": abs(ours[2] - peer[2]) < 1e-9,
        }
        for part, work in enumerate(works)
    ]
