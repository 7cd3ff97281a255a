import pytest

import evalharness
from evalharness import InputError
from evalharness.core.observer import Observer
from tests.decide.making import CHEAP, POLICY, gate, people


@pytest.fixture
def run_with(tmp_path):
    def run(policy, data=None, **options):
        (tmp_path / "policy.toml").write_text(policy)
        table = people() if data is None else data
        return evalharness.run(table, policy=tmp_path / "policy.toml", **CHEAP | options)

    return run


def test_the_policy_shapes_the_run_and_what_is_opened(opened):
    assert opened.policy.text == POLICY and opened.policy.locked < opened.openings[0].time
    assert (opened.settings.by, opened.baseline) == (["sex"], "naive-bayes")
    assert opened.openings[0].models == ["logistic", "naive-bayes"]
    assert not [one for one in opened.findings if one.severity == "warning"]


def test_naming_another_model_does_not_leave_the_policys_sealed(sealed):
    run = evalharness.test(sealed, models=["dummy"], jobs=1)
    assert run.openings[0].models == ["dummy", "logistic", "naive-bayes"]
    assert evalharness.gate(run).alpha == 0.05


@pytest.mark.parametrize(
    ("policy", "options", "message"),
    [
        (POLICY.replace('"logistic"', '"forest"'), {}, "forest"),
        (POLICY.replace('"sex"', '"sez"'), {}, "Did you mean sex"),
        (POLICY.replace('"accuracy"', '"rmse"'), {}, "does not apply"),
        (POLICY.replace("0.1", "2"), {}, "decides nothing"),
        ('ledger = "abc"' + POLICY, {}, "only ledger abc"),
        (POLICY, {"baseline": "dummy"}, "Leave --baseline out"),
        (POLICY, {"test_share": 0}, "has none"),
    ],
    ids=range(7),
)
def test_mistakes_stop_the_run_before_training(run_with, policy, options, message):
    with pytest.raises(InputError, match=message):
        run_with(policy, **options)
    assert not evalharness.list_runs().runs


def test_too_few_test_rows_are_announced_before_the_opening(run_with, log_dir):
    heard = []

    class Listener(Observer):
        def announce(self, message):
            heard.append((message, evalharness.load_run().openings))

    data = people()
    data.loc[:1, "sex"] = "x"
    run = run_with(POLICY.replace("0.1", "0.001"), data, test=True, observer=Listener())
    ((message, openings),) = heard
    assert not openings and "not worse by 0.001 (200 test items" in message
    assert "sex = x" in message and "sex = f" not in message
    verdict = evalharness.gate(run)
    assert verdict.verdict == "inconclusive" and verdict.rules[-1].slice == "x"


def test_a_slice_seen_only_in_training_cannot_pass(run_with):
    data = people().assign(part=["train"] * 600 + ["validation"] * 200 + ["test"] * 200)
    data.loc[:20, "sex"] = "x"
    run = run_with(POLICY, data, split_column="part", test=True)
    verdict = evalharness.gate(run.id)
    assert [one.outcome for one in verdict.rules] == ["pass", "pass", "pass", "inconclusive"]
    assert "no items" in verdict.reasons[0]


def test_only_the_validation_winner_escapes_the_correction_without_a_lock():
    run = evalharness.run(people(), **CHEAP)
    run = evalharness.test(run, all=True, jobs=1)
    rule = 'metric = "accuracy"\nat_least = 0.5'
    other = next(name for name in CHEAP["learners"] if name != run.selected)
    assert gate(run, rule, "").alpha == 0.05
    assert gate(run, rule, f'candidate = "{other}"').alpha == pytest.approx(0.05 / 3)
    assert gate(run, rule, f'baseline = "{run.selected}"').verdict == "invalid"


def test_a_metric_that_the_policy_adds_is_scored_when_the_test_opens(run_with):
    run = run_with('[[rules]]\nmetric = "top1_error"\nat_most = 0.4')
    tested = evalharness.test(run, jobs=1).model(run.selected).metrics["test"]
    assert run.metric == "macro_f1"
    assert tested["top1_error"].value == pytest.approx(1 - tested["accuracy"].value)
