"""A guess, or a measured overstatement, stops a verdict until it is settled or vouched for."""

import pytest

import evalharness
from evalharness import InputError
from evalharness.core import Finding
from tests.decide.making import CHEAP, gate, people

HEAD = 'candidate = "logistic"'
RULE = 'metric = "accuracy"\nat_least = 0.6'


@pytest.fixture
def doubt(monkeypatch):
    finding = Finding(
        kind="hunch",
        severity="warning",
        message="It was guessed.",
        fix="--say",
        undermines=["accuracy"],
        vouch="hunch",
    )
    monkeypatch.setattr("evalharness.runner.auditing.audit_split", lambda *_: [finding])


def test_only_the_metrics_undermined_get_no_verdict(doubt):
    run = _tested()
    verdict = gate(run, RULE, HEAD)
    assert verdict.verdict == "invalid"
    assert (
        "It was guessed. Fix: --say, or vouch for it with --allow hunch (in" in verdict.reasons[0]
    )
    assert gate(run, 'metric = "kappa"\nat_least = 0.2', HEAD).verdict == "pass"


@pytest.mark.parametrize(("allow", "key"), [(["hunch"], ""), ([], 'allow = ["hunch"]')])
def test_the_verdict_lists_what_was_vouched_for(doubt, allow, key):
    verdict = gate(_tested(allow=allow), RULE, f"{HEAD}\n{key}")
    assert verdict.verdict == "pass"
    assert "Allowed by the user. hunch: It was guessed." in verdict.notes


def test_a_locked_run_is_refused_before_it_begins(doubt, tmp_path):
    (tmp_path / "policy.toml").write_text(f"{HEAD}\n[[rules]]\n{RULE}")
    with pytest.raises(InputError, match="could give this run no verdict"):
        _tested(policy=tmp_path / "policy.toml")
    assert not evalharness.list_runs().runs


def test_a_mistyped_name_vouches_for_nothing(doubt):
    with pytest.raises(InputError, match="Did you mean hunch"):
        _tested(allow=["hunc"])


def _tested(**options):
    return evalharness.run(people(), test=True, **CHEAP | {"learners": ["logistic"]}, **options)
