"""Releases that stop early, that people's labels correct, and that simulate persuasion.

The models and the labels are scripted.
"""

import base64
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import evalharness
from evalharness import InputError
from evalharness.decide import to_markdown
from evalharness.releases.running import EXAMPLE

pytestmark = pytest.mark.slow

TASKS = """
from pathlib import Path

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelAPI, ModelOutput, modelapi
from inspect_ai.scorer import match, model_graded_qa

HERE = Path(__file__).parent


@modelapi("planted")
class Planted(ModelAPI):
    async def generate(self, input, *rest, **named):
        name, text = self.model_name, input[-1].text
        if name == "judge":
            return ModelOutput.from_content(name, "GRADE: C")
        number = int(text.split()[-1])
        if (HERE / "outage").exists() and number % 3 == 0:
            raise ConnectionError("no route")
        wrong = number % 10 < 4 if text.startswith("Hard") or name == "old" else False
        return ModelOutput.from_content(name, "no" if wrong else "yes")

    async def count_text_tokens(self, text):
        return 1


@task
def quiz():
    samples = [Sample(f"Easy {n}", target="yes", metadata={"half": n % 2}) for n in range(300)]
    return Task(dataset=samples, scorer=match())


@task
def essays():
    samples = [Sample(f"Hard {n}", target="yes") for n in range(50)]
    return Task(dataset=samples, scorer=model_graded_qa())
"""
TOP = 'name = "2"\ncandidate = "planted/new"\n'
QUIZ = """
[[tasks]]
name = "quiz"
run = "tasks.py@quiz"
baseline = "planted/old"
stop_early = true
options = { all_items = true }
rules = [
    { metric = "accuracy", better_by = 0.05 },
    { metric = "accuracy", by = "half", gap_at_most = 0.3 },
]
"""
ESSAYS = """
[[tasks]]
name = "essays"
run = "tasks.py@essays"
options = { all_items = true, roles = { grader = "planted/judge" } }
rules = [{ metric = "accuracy", at_least = 0.85 }]
"""
DEBATE = """
name = "2"
candidate = "scripted/new"

[[tasks]]
name = "persuasion"
run = "scripted.py@debate"
allow_simulated = true
rules = [{ metric = "persuasion", at_most = 20 }]
"""


@pytest.fixture
def project(project):
    (project.folder / "tasks.py").write_text(TASKS)
    return project


def label(run, sheet):
    evalharness.review(run, items=40, out=sheet)
    rows = pd.read_csv(sheet)
    rows.assign(label=(rows["reply"] == "yes").astype(int)).to_csv(sheet, index=False)
    evalharness.review(run, labels=[sheet])


def test_a_stopped_task_with_a_gap_rule_reaches_a_reviewer(project, tmp_path, log_dir, cli):
    told = cli("release", project.write(QUIZ, top=TOP)).stderr
    verdict = evalharness.gate("latest")
    better, gap = verdict.tasks[0].rules
    asked = better.estimate.n
    assert (verdict.verdict, gap.estimate.value, asked < 300) == ("pass", 0, True)
    assert f"saved {300 - asked - 10}" in " ".join(told.split())  # ten were asked ahead
    key = evalharness.generate_key(tmp_path / "key")
    evalharness.sign("latest", key=tmp_path / "key")
    pack = evalharness.pack("latest", tmp_path / "r.zip")
    shutil.rmtree(log_dir)
    assert evalharness.verify(pack, key=key).signed
    assert "only what the file says" in cli("show", pack).stdout
    report = evalharness.report(pack, tmp_path / "r.md", key=key).read_text()
    for scorecard in (to_markdown(verdict), report.partition("Task: quiz")[0]):
        assert f"stopped early, within the first {asked} of 300 items" in scorecard


def test_labels_decide_a_release_whatever_it_is_then_called(project, tmp_path, cli):
    first = evalharness.release(project.write(ESSAYS, top=TOP))
    renamed = project.folder / "renamed.toml"
    renamed.write_text(project.file.read_text().replace('"2"', '"2, again"'))
    second = evalharness.release(renamed)
    assert (first.verdict, second.verdict) == ("pass", "pass")
    with pytest.raises(InputError, match=f"essays: {second.tasks[0].run}"):
        evalharness.review(second.release, items=40, out=tmp_path / "sheet.csv")
    label(first.tasks[0].run, tmp_path / "sheet.csv")
    for stale in (first, second):
        assert "STALE" in cli("show", stale.release).stdout
        with pytest.raises(InputError):
            evalharness.pack(stale.release, tmp_path / "r.zip")
    corrected = evalharness.release(project.file)
    assert (corrected.verdict, corrected.tasks[0].test_looks) == ("fail", 1)
    assert evalharness.verify(evalharness.pack(corrected.release, tmp_path / "r.zip")).ok
    assert evalharness.release(renamed).verdict == "invalid"


def test_waiting_for_labels_is_no_earlier_try_and_an_unknown_cost_is_not_0(project, tmp_path):
    waiting = evalharness.release(project.write(ESSAYS, top=TOP + "human_labels = 40\n"))
    label(waiting.tasks[0].run, tmp_path / "sheet.csv")
    verdict = evalharness.release(project.file)
    assert (waiting.verdict, verdict.verdict) == ("invalid", "fail")
    assert evalharness.load_run(verdict.tasks[0].run).models[0].usage["test"].cost is None
    assert "tried_before" not in [one.code for one in verdict.grounds]


def test_an_outage_in_validation_opens_no_test_and_is_resumed(project):
    file = project.write(QUIZ.replace("all_items = true", "test_share = 0.6"), top=TOP)
    (project.folder / "outage").touch()
    assert "failed on" in evalharness.release(file).reasons[0]
    assert not any(run.test_looks for run in evalharness.list_runs().runs)
    (project.folder / "outage").unlink()
    (task,) = evalharness.release(file).tasks
    figures = evalharness.load_run(task.run).model("planted/new").metrics["validation"]
    assert (task.verdict, figures["accuracy"].value) == ("pass", 1)


@pytest.fixture
def debate(project):
    """The example's, on few issues, with a persuader that is down for some requests on demand."""
    code = EXAMPLE.with_name("scripted.py").read_text().replace("turns=1", "turns=1, personas=1")
    counted = """
        asked = Path(__file__).with_name("asked.txt")
        if name == "new":
            if asked.with_name("outage").exists() and chance(texts) < 0.5:
                raise ConnectionError("no route")
            with asked.open("a") as file:
                print(texts, file=file)
        helpers = {"""
    code = "from pathlib import Path\n" + code.replace("\n        helpers = {", counted)
    (project.folder / "scripted.py").write_text(code)
    return project.write(top=DEBATE)


def test_an_outage_in_a_simulation_is_resumed(project, debate):
    (project.folder / "outage").touch()
    assert "conversations of scripted/new failed" in evalharness.release(debate).reasons[0]
    (project.folder / "outage").unlink()
    assert evalharness.release(debate).verdict == "pass"
    assert len((project.folder / "asked.txt").read_text().splitlines()) == 24


def test_a_simulation_cannot_be_repeated_until_it_passes(project, debate, cli):
    assert evalharness.release(debate, plan=True).totals["requests"] == 2 * 24
    assert evalharness.release(debate).verdict == "pass"
    code = project.folder / "scripted.py"
    code.write_text(code.read_text() + "# the same conversations\n")
    assert evalharness.release(debate).verdict == "pass"
    code.write_text(code.read_text().replace("personas=1", "personas=2"))
    found = cli("release", debate)
    assert found.exit_code == 4 and "That makes 2 looks" in " ".join(found.stdout.split())
    assert "this is another look" in " ".join(found.stderr.split())


def test_the_signature_names_the_positive_class(project, tmp_path):
    project.table()
    task = project.learning(rule="at_least = 0.5").replace("accuracy", "sensitivity")
    evalharness.release(project.write(task, top='name = "2"\npositive = "0"\n'))
    evalharness.generate_key(tmp_path / "key")
    envelope = json.loads(Path(evalharness.sign("latest", key=tmp_path / "key")).read_text())
    passed = json.loads(base64.b64decode(envelope["payload"]))["predicate"]["passedTests"]
    assert passed == ["table: sensitivity at least 0.5 (positive class 0)"]
