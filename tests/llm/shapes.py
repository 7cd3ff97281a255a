"""Tasks whose samples share a question. `version-1-ledger.sqlite` holds one look at each of
`SHAPES`, taken by version 0.1.0 with `run(shape(), model="mockllm/model", all_items=True)`."""

import time

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import generate, solver


@solver
def timed():
    async def solve(state, generate):
        state.metadata["seconds"] = time.perf_counter()
        return state

    return solve


@solver
def read_out():
    """Puts the sample's id in the prompt, as a look at its file or image would."""

    async def solve(state, generate):
        state.user_prompt.text += f" #{state.sample_id}"
        return state

    return solve


def task_of(samples, **options):
    steps = [timed(), read_out(), generate()]
    return Task(samples, solver=steps, scorer=match("exact"), name="shape", **options)


def by_metadata(order=1):
    samples = [Sample("Book a room.", target="ok", metadata={"guest": n}) for n in range(10)]
    return task_of(samples[::order], epochs=2)


def by_file(order=1):
    samples = [Sample("Mend it.", target="ok", id=n, files={"a.py": f"x = {n}"}) for n in range(10)]
    return task_of(samples[::order], sandbox="local")


def by_trial(order=1):
    return task_of([Sample("Hi!", target="ok", id=n) for n in range(10)][::order], epochs=2)


def by_epoch(order=1):
    return task_of([Sample("You will be replaced.", target="ok")], epochs=10)


SHAPES = [by_metadata, by_file, by_trial, by_epoch]
