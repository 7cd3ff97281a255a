"""Scripted models and small tasks."""

import re
from pathlib import Path

import inspect_ai
from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import match

from evalharness.store.predictions import read_predictions


def scripted(name, reply, seen=None):
    """A model that answers `reply(last message)`, and notes each conversation in `seen`."""

    def generate(input, tools, tool_choice, config):
        if seen is not None:
            seen.append([message.text for message in input])
        output = ModelOutput.from_content(name, reply(input[-1].text))
        output.usage = ModelUsage(input_tokens=10, output_tokens=2, total_tokens=12)
        return output

    return get_model(f"mockllm/{name}", custom_outputs=generate)


def number_in(text):
    return int(re.search(r"Double (\d+)", text)[1])


def doubler(wrong=lambda n: False):
    return lambda text: "no" if wrong(n := number_in(text)) else str(2 * n)


def doubling(count=20, **options):
    samples = [
        Sample(f"Double {n}", target=str(2 * n), metadata={"parity": ["even", "odd"][n % 2]})
        for n in range(count)
    ]
    return Task(**{"dataset": samples, "scorer": match("exact"), "name": "doubling", **options})


def evaluated(task, model, **options):
    options = {"display": "none", "ctl_server": False, "log_dir": "theirs", **options}
    return Path(inspect_ai.eval(task, model=model, **options)[0].location)


def block(run, model, split):
    return read_predictions(run).block(model, split)


def logs_of(run):
    return [read_eval_log(run.path / name) for name in run.files if name.endswith(".eval")]


DOUBLING_FILE = """
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match

@task
def doubling(count: int = 20):
    samples = [Sample(f"Double {n}", target=str(2 * n)) for n in range(count)]
    return Task(dataset=samples, scorer=match("exact"))
"""
