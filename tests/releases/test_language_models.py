"""Releases of language models, which cost money and can be cut short."""

import subprocess
import sys
from collections import Counter

import pytest

import evalharness

pytestmark = pytest.mark.slow

TASKS = """
import os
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
            mishap.unlink()
            os.kill(os.getpid(), int(kind))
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


@pytest.mark.parametrize("mishap", ["9", "2", "outage"])
def test_the_same_command_resumes_and_pays_for_nothing_twice(project, cli, mishap):
    file = write(project)
    (project.folder / "mishap.txt").write_text(f"{mishap} 70")
    command = [sys.executable, "-m", "evalharness", "release", file]
    assert subprocess.run(command, capture_output=True).returncode != 0
    assert cli("gate", "latest").exit_code == 4
    (project.folder / "mishap.txt").unlink(missing_ok=True)
    verdict = evalharness.release(file)
    assert (verdict.verdict, [task.test_looks for task in verdict.tasks]) == ("pass", [1, 1])
    assert len(asked(project)) == 80
    # A reply that was on its way at the very moment may be lost.
    assert asked(project).total() <= 80 + (mishap == "2")


def test_a_plan_asks_nothing_and_the_next_release_reuses_the_baseline(project):
    file = write(project)
    assert evalharness.release(file, plan=True).totals["requests"] == 80
    assert not asked(project)
    evalharness.release(file)
    top = 'name = "3"\ncandidate = "counted/newer"\nprevious = "2"\nmax_test_looks = 2\n'
    verdict = evalharness.release(write(project, top))
    assert (verdict.verdict, verdict.tasks[0].baseline) == ("pass", "counted/new")
    assert (len(asked(project)), asked(project).total()) == (120, 120)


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
