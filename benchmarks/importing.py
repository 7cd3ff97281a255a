"""Scoring and logging predictions, beside Inspect's per-sample loop on the same answers.

Both sides are warm, and are timed in processor seconds. Inspect takes the first 1,000 answers,
since it would need minutes for them all; its solver only hands over the stored answer.
"""

import gc
import tempfile
import time

import inspect_ai
import numpy as np
import pandas as pd
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import match
from inspect_ai.solver import solver

import evalharness

PEER_ROWS = 1000


def predictions(rows):
    random = np.random.default_rng(0)
    labels = np.array(["ant", "bee", "cat", "dog", "eel"])
    target = random.choice(labels, rows)
    prediction = np.where(random.random(rows) < 0.8, target, random.choice(labels, rows))
    ids = [f"item-{number}" for number in range(rows)]
    return pd.DataFrame({"id": ids, "target": target, "prediction": prediction})


def ours(frame, logs):
    return evalharness.score(frame, log_dir=logs).models[0].metrics["test"]["accuracy"].value


@solver
def stored_answer():
    async def solve(state, generate):
        state.output = ModelOutput.from_content("stored", state.metadata["answer"])
        return state

    return solve


def theirs(frame, logs):
    samples = [
        Sample("?", target=row.target, id=row.id, metadata={"answer": row.prediction})
        for row in frame.itertuples()
    ]
    task = inspect_ai.Task(samples, solver=stored_answer(), scorer=match("exact"))
    (log,) = inspect_ai.eval(task, model="mockllm/model", log_dir=logs, display="none")
    return log.results.scores[0].metrics["accuracy"].value


def rate(side, rows, logs):
    """Predictions a second, and whether the accuracy is right."""
    frame = predictions(rows)
    gc.collect()  # or a collection of what was made before could fall within the timing
    start = time.process_time()
    accuracy = side(frame, logs)
    seconds = time.process_time() - start
    return rows / seconds, np.isclose(accuracy, (frame.target == frame.prediction).mean())


def measure():
    with tempfile.TemporaryDirectory() as logs:
        rate(ours, 50, logs), rate(theirs, 50, logs)
        peer, peer_is_right = rate(theirs, PEER_ROWS, logs)
        found = {rows: rate(ours, rows, logs) for rows in (100_000, 1_000_000)}
    return [
        {
            "input": f"{rows:,} predictions",
            "ours a second": round(own),
            "peer a second": round(peer),
            "ratio": own / peer,
            "agrees": is_right and peer_is_right,
        }
        for rows, (own, is_right) in found.items()
    ]
