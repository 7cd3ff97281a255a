"""`score` counts looks at the questions in Inspect's logs, with those that `run` took."""

import pytest
from inspect_ai.dataset import Sample

import evalharness
from tests.llm.support import doubler, doubling, evaluated, scripted


def test_logs_are_known_by_their_questions():
    def scored(task):
        log = evaluated(task, scripted("new", doubler(lambda n: n % 3)))
        return evalharness.score(log).test_looks

    model = scripted("old", doubler(lambda n: n % 2))
    run = evalharness.run(doubling(12), model=[model], all_items=True)
    assert evalharness.score(run.path / "inspect").test_looks == 1
    assert scored(doubling(12)) == 2
    others = [Sample(f"Double {n}", target=str(2 * n)) for n in range(100, 112)]
    assert scored(doubling(dataset=others)) == 1


WORDED = """from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match

@task
def sums(verb: str = "Double"):
    samples = [Sample(f"{verb} {n}", target=str(2 * n)) for n in range(30)]
    return Task(dataset=samples, scorer=match("exact"))
"""


def test_rewording_a_task_does_not_make_its_items_new(tmp_path):
    def looks(code, **options):
        (tmp_path / "sums.py").write_text(code)
        run = evalharness.run(tmp_path / "sums.py", model="mockllm/m", all_items=True, **options)
        assert evalharness.verify(run).ok
        return run.test_looks

    assert looks(WORDED) == 1
    assert looks(WORDED.replace("{verb} {n}", "Think hard. {verb} {n}")) == 2
    assert looks(WORDED.replace("range(30)", "range(100, 130)")) == 1
    assert looks(WORDED, arguments={"verb": "Carefully double"}) == 3
    assert looks(WORDED.replace("2 * n", "3 * n"), arguments={"verb": "Triple"}) == 1


TOPICS = """from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import includes

@task
def topics(template: str = "Tell me of {}.", ending: str = "", target: bool = False):
    words = [first + second + ending for first in "bdfgk" for second in ("an", "el", "ot", "um")]
    samples = [Sample(template.format(one), target=one[:3] * target or "x") for one in words]
    return Task(dataset=samples, scorer=includes())
"""


@pytest.mark.parametrize("target", [False, True])
def test_a_template_is_no_part_of_an_item_and_a_translation_is(tmp_path, target):
    def looks(file, **arguments):
        (tmp_path / file).write_text(TOPICS)
        options = {"model": "mockllm/m", "arguments": arguments | {"target": target}}
        return evalharness.run(tmp_path / file, all_items=True, **options).test_looks

    assert looks("one.py") == 1
    assert looks("copy.py", template="{}: what is that? Be brief.") == 2
    assert looks("one.py", template="Parlez de {}.", ending="ette") == 1


def test_wordings_that_one_release_must_all_pass_are_no_further_looks(tmp_path):
    (tmp_path / "sums.py").write_text(WORDED)

    def looks(name, *verbs):
        top = f'name = "{name}"\ncandidate = "mockllm/m"\n'
        top += 'rules = [{ metric = "accuracy", at_least = 0.5 }]\n'
        tasks = [
            f'[[tasks]]\nname = "{verb}"\nrun = "sums.py"\n'
            f'options = {{ all_items = true, arguments = {{ verb = "{verb}" }} }}\n'
            for verb in verbs
        ]
        (tmp_path / "release.toml").write_text(top + "".join(tasks))
        return [task.test_looks for task in evalharness.release(tmp_path / "release.toml").tasks]

    assert looks("first", "Double", "Twice") == [1, 1]
    assert looks("second", "Please double") == [3]
