"""Releases of language models, which cost money and can be cut short."""

import signal
import subprocess
import sys
from collections import Counter
from functools import partial
from itertools import accumulate, groupby

import pytest

import evalharness

pytestmark = pytest.mark.slow

TASKS = """
import asyncio
import os
from contextlib import suppress
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from inspect_ai.scorer import match

HERE = Path(__file__).parent


@modelapi("counted")
class Counted(ModelAPI):
    async def generate(self, input, *rest, **named):
        asked, mishap = HERE / "asked.txt", HERE / "mishap.txt"
        kind, after = mishap.read_text().split() if mishap.exists() else (None, 0)
        if kind and len(asked.read_text().splitlines()) >= int(after):
            if kind == "outage":
                raise ConnectionError("no route")
            with suppress(FileNotFoundError):  # the other task was first
                mishap.unlink()
                # The command leads a process group, to the whole of which Ctrl-C goes.
                whom = {"task": os.getpid(), "command": os.getpgrp(), "terminal": -os.getpgrp()}
                os.kill(whom[kind], 2 if kind == "terminal" else 9)
        with asked.open("a") as file:
            print(self.model_name, input[-1].text, file=file)
        return ModelOutput.from_content(self.model_name, "yes")

    async def count_text_tokens(self, text):
        return 1


@task
def quiz(topic):
    samples = [Sample(f"{topic} question {n}", target="yes") for n in range(20)]
    return Task(dataset=samples, scorer=match())
"""


def write(project, top='name = "2"\ncandidate = "counted/new"\nbaseline = "counted/old"\n'):
    (project.folder / "tasks.py").write_text(TASKS)
    (project.folder / "asked.txt").touch()
    tasks = [
        f'[[tasks]]\nname = "{topic}"\nrun = "tasks.py"\noptions = {{ all_items = true, '
        f'arguments = {{ topic = "{topic}" }}, generate = {{ max_connections = 1 }} }}\n'
        for topic in ("art", "law")
    ]
    rule = '[[rules]]\nmetric = "accuracy"\nnot_worse_by = 0.3\n'
    return project.write(*tasks, top=top + rule)


def asked(project):
    return Counter((project.folder / "asked.txt").read_text().splitlines())


@pytest.mark.parametrize(
    ("mishap", "code"), [("task", 4), ("command", -9), ("terminal", 130), ("outage", 4)]
)
def test_the_same_command_resumes_and_pays_for_nothing_twice(project, cli, mishap, code):
    file = write(project)
    (project.folder / "mishap.txt").write_text(f"{mishap} 50")
    command = [sys.executable, "-m", "evalharness", "release", file]
    # A shell's background job would inherit a deaf ear for Ctrl-C.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    ended = subprocess.run(command, capture_output=True, start_new_session=True, preexec_fn=listen)
    assert (ended.returncode, b"Traceback" in ended.stderr) == (code, False)
    assert asked(project).total() < 80 or mishap == "task"
    assert cli("gate", "latest").exit_code == 4
    (project.folder / "mishap.txt").unlink(missing_ok=True)
    verdict = evalharness.release(file)
    assert (verdict.verdict, [task.test_looks for task in verdict.tasks]) == ("pass", [1, 1])
    assert len(asked(project)) == 80
    # A reply that was on its way at the very moment may be lost, in each of the two tasks.
    assert asked(project).total() <= 80 + 2 * (mishap in ("command", "terminal"))


def test_a_plan_asks_nothing_and_the_next_release_reuses_the_baseline(project):
    file = write(project)
    assert evalharness.release(file, plan=True).totals["requests"] == 80
    assert not asked(project)
    evalharness.release(file)
    top = 'name = "3"\ncandidate = "counted/newer"\nprevious = "2"\nmax_test_looks = 2\n'
    verdict = evalharness.release(write(project, top))
    assert (verdict.verdict, verdict.tasks[0].baseline) == ("pass", "counted/new")
    assert (len(asked(project)), asked(project).total()) == (120, 120)
    assert "tried_before" not in [one.code for one in verdict.grounds]


def test_a_changed_task_file_is_not_taken_as_done(project):
    first = evalharness.release(write(project))
    (project.folder / "tasks.py").write_text(TASKS.replace('name, "yes")', 'name, "no")'))
    second = evalharness.release(project.file)
    assert (first.verdict, second.verdict) == ("pass", "invalid")
    assert second.tasks[0].run != first.tasks[0].run


def test_the_example_passes_and_says_that_it_is_scripted():
    verdict = evalharness.release("example")
    assert (verdict.verdict, len(verdict.tasks)) == ("pass", 4)
    assert any("scripted, and say nothing" in note for note in verdict.notes)


BUSY = """
        with (HERE / "busy.txt").open("a", buffering=1) as file:
            print(self.model_name, os.getpid(), 1, file=file)
            await asyncio.sleep(0.2)
            print(self.model_name, os.getpid(), -1, file=file)
"""


def test_tasks_run_side_by_side_and_share_a_model_s_connections(project):
    file = write(project)
    code = TASKS.replace("        asked, mishap =", f"{BUSY}        asked, mishap =")
    (project.folder / "tasks.py").write_text(code)
    assert evalharness.release(file).verdict == "pass"
    steps = [line.split() for line in (project.folder / "busy.txt").read_text().splitlines()]
    processes = [process for _, process, _ in steps]
    assert len(set(processes)) == 2
    assert len(list(groupby(processes))) > 2
    for model in ("old", "new"):
        assert max(accumulate(int(step) for name, _, step in steps if name == model)) == 1
