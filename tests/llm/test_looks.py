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
