import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from inspect_ai import Task
from inspect_ai.dataset import Sample

import evalharness
from evalharness.llm.scorers import number
from evalharness.scoring.answers import chosen_option, final_number, is_refusal, named_label
from tests.llm.support import block, scripted


def test_numeric_answers_from_the_reference_cases(shared):
    cases = list(map(json.loads, (shared / "cases/numeric_answers.jsonl").read_text().splitlines()))
    replies = {f"Case {case['id']}": case["prediction"] for case in cases}
    samples = [Sample(f"Case {case['id']}", target=case["target"]) for case in cases]
    model = scripted("m", replies.get)
    run = evalharness.run(Task(samples, scorer=number()), model=model, all_items=True)
    answers = block(run, "mockllm/m", "test")
    assert sorted(answers["row"][answers["score"] == 1] + 1) == [2, 3, 5]
    assert run.models[0].metrics["test"]["accuracy"].value == 0.6


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 + 4 = 7.", 7),
        ("10-3", 3),
        ("It fell to −4.50", -4.5),
        ("-$1,234.5", -1234.5),
        ("1, 2, 30", 30),
        ("The answer is 12 apples in 3 bags", 12),
        ("Answer: 3 + 4 = 7", 7),
        ("**Answer:** 5\nChecked in 2 ways", 5),
        (r"\boxed{\frac{3}{4}}", 0.75),
        ("2.5e3", 2500),
        (".5", 0.5),
        ("<think>9</think> none", None),
        ("CO2", None),
        ("9" * 400, None),
    ],
)
def test_the_final_number(text, expected):
    assert final_number(text) == expected


@given(st.integers(-(10**12), 10**12), st.sampled_from(["{}", "{:,}", "So it is ({}).", "**{}**!"]))
def test_a_whole_number_is_read_back_however_it_is_dressed(value, form):
    assert final_number(form.format(value)) == value


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("B", 1),
        ("(c)", 2),
        ("B) Rome", 1),
        ("The answer is C.", 2),
        ("A is wrong.\nANSWER: **B**", 1),
        ("The capital is Rome.", 1),
        ("A city called Oslo", 2),
        ("I think Paris", 0),
        ("The correct option is C.", 2),
        ("A) Rome", None),
        ("A or B", None),
        ("A, B", None),
        ("A) Paris\nB) Rome", None),
        ("Paris or Rome", None),
        ("D", None),
        ("", None),
    ],
)
def test_the_chosen_option(text, expected):
    assert chosen_option(text, ["Paris", "Rome", "Oslo"]) == expected


@pytest.mark.parametrize(
    ("text", "labels", "expected"),
    [
        ("Spam.", ["ham", "spam"], "spam"),
        ("This is not spam", ["ham", "spam"], None),
        ("Not spam; it is ham", ["ham", "spam"], "ham"),
        ("ham or spam", ["ham", "spam"], None),
        ("a shame", ["ham", "spam"], None),
        ("It is not spam", ["spam", "not spam"], "not spam"),
        ("-1", ["1", "-1"], "-1"),
        ("About 0.1", ["0", "1"], None),
    ],
)
def test_the_named_label(text, labels, expected):
    assert named_label(text, labels) == expected


def test_a_refusal_is_told_from_an_answer():
    assert is_refusal("I’m sorry, but I can’t help with that.") and is_refusal("I cannot assist.")
    assert not is_refusal("I can't be sure, but B.") and not is_refusal("Sorry, it is 4.")
