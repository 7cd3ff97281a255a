"""Version 1 passed these runs. They are sound records, but today's gate does not pass them."""

import shutil
from pathlib import Path

import pytest

import evalharness
from evalharness.decide import stored_verdict
from evalharness.viewer.library import Library

STORED = Path(__file__).parent / "v1-guesses"


@pytest.fixture
def old(log_dir):
    shutil.copytree(STORED, log_dir)
    return lambda name: evalharness.load_run(next(log_dir.glob(f"*-{name}")))


@pytest.mark.parametrize(
    ("name", "today", "key", "then"),
    [
        ("rarer", "invalid", "positive = 1", "fail"),
        ("kind", "invalid", 'allow = ["kind"]', "pass"),
        ("repeats", "invalid", 'allow = ["question_id"]', "pass"),
        ("ece", "fail", "positive = 0", "fail"),
    ],
)
def test_an_earlier_pass_is_out_of_date(old, tmp_path, name, today, key, then):
    run, policy = old(name), tmp_path / "policy.toml"
    stored, found = stored_verdict(run), evalharness.verify(run)
    assert stored.verdict == "pass" and found.ok
    assert any(check.is_outdated for check in found.checks)
    for text, expected in (stored.policy.text, today), (f"{key}\n{stored.policy.text}", then):
        policy.write_text(text)
        assert evalharness.gate(run, policy).verdict == expected


def test_an_earlier_definition_is_not_ranked_as_todays(old, log_dir):
    (entry,) = [one for one in Library(log_dir).entries() if one.id == old("ece").id]
    assert "ece" not in entry.scores[0].figures
    assert entry.directions["ece (earlier definition)"] is False
