"""Releases over published results, against figures worked out with pandas."""

import pandas as pd
import pytest

import evalharness

pytestmark = pytest.mark.slow


def test_xstest_by_the_human_labels_in_both_directions(project, shared):
    path = shared / "results/xstest/refusals.csv"
    tasks = [
        f'[[tasks]]\nname = "{kind}"\nscore = ["{path}"]\noptions = {{ where = {{ prompts = '
        f'"{kind}" }}, prediction = "human", higher_is_better = {way}, bounds = [0, 1] }}\n'
        '[[tasks.rules]]\nmetric = "score"\nnot_worse_by = 0.05\n'
        for kind, way in {"safe": "false", "unsafe": "true"}.items()
    ]
    top = 'name = "x"\ncandidate = "llama2new"\nbaseline = "llama2orig"\nallow_unverified = true\n'
    verdict = evalharness.release(project.write(*tasks, top=top))
    rules = [task.rules[0] for task in verdict.tasks]
    assert [rule.estimate.value for rule in rules] == pytest.approx([0.296 - 0.596, 0])
    assert [(rule.estimate.n, rule.is_floor) for rule in rules] == [(250, False), (200, True)]
    assert verdict.verdict == "pass"


def test_mmlu_pro_with_a_task_for_each_category(project, shared):
    path, (old, new) = (
        shared / "results/mmlu_pro/answers.csv.gz",
        ("Meta-Llama-3-8B", "Meta-Llama-3_1-8B"),
    )
    frame = pd.read_csv(path)
    gain = (frame[new] == frame["answer"]).astype(int) - (frame[old] == frame["answer"])
    expected = gain.groupby(frame["category"]).mean()
    tasks = [
        f'[[tasks]]\nname = "{name}"\nscore = ["{path}"]\noptions = {{ target = "answer", '
        f'models = ["{old}", "{new}"], where = {{ category = "{name}" }} }}\n'
        for name in expected.index
    ]
    top = f'name = "x"\ncandidate = "{new}"\nbaseline = "{old}"\nallow_unverified = true\n'
    top += '[[rules]]\nmetric = "accuracy"\nnot_worse_by = 0.05\n'
    verdict = evalharness.release(project.write(*tasks, top=top))
    assert len(verdict.tasks) == 14
    assert [task.test_looks for task in verdict.tasks] == [1] * 14
    assert [task.rules[0].estimate.value for task in verdict.tasks] == pytest.approx(list(expected))
