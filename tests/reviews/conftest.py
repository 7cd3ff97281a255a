"""A judged task whose truth is known. Every label in these tests is scripted."""

import re
from pathlib import Path

import pandas as pd
import pytest
from inspect_ai.scorer import model_graded_qa

from tests.llm.support import doubler, doubling, number_in, scripted


def lenient(prompt):
    """A judge that catches only the wrong replies to multiples of 4."""
    return f"GRADE: {'I' if 'no' in prompt.split() and number_in(prompt) % 4 == 0 else 'C'}"


@pytest.fixture(scope="session")
def judged():
    """Options for `run`. `new` is wrong on half of the items, and the judge sees half of that."""

    def options(count=80, **task):
        return {
            "source": doubling(count, **{"scorer": model_graded_qa(), **task}),
            "model": [scripted("old", doubler()), scripted("new", doubler(lambda n: n % 2 == 0))],
            "roles": {"grader": scripted("lenient", lenient)},
        }

    return options


@pytest.fixture
def fill():
    """Labels a sheet as a flawless person would, and saves it beside the original."""

    def filled(path, name="filled.csv", change=lambda sheet: sheet):
        sheet = pd.read_csv(path, dtype=str, keep_default_na=False)
        right = [
            re.sub(r"\D", "", reply) == str(2 * number_in(question))
            for question, reply in zip(sheet["question"], sheet["reply"], strict=True)
        ]
        out = Path(path).with_name(name)
        change(sheet.assign(label=[str(int(one)) for one in right])).to_csv(out, index=False)
        return out

    return filled


@pytest.fixture
def policy(tmp_path):
    def write(rule, top='candidate = "mockllm/new"'):
        (path := tmp_path / "policy.toml").write_text(f"{top}\n[[rules]]\n{rule}\n")
        return path

    return write
