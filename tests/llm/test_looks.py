"""`score` counts looks at the questions in Inspect's logs, with those that `run` took."""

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
    assert looks(WORDED, arguments={"verb": "Verdopple"}) == 1
