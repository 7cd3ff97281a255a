import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import multinomial
from statsmodels.stats.proportion import proportion_confint
from typer.testing import CliRunner

import evalharness
from evalharness import InputError, score
from evalharness.cli import app
from evalharness.core.policy import Policy, Scale
from evalharness.decide import stored_verdict, to_junit, to_markdown
from evalharness.stats import tango
from evalharness.store.ledger import Ledger
from tests.decide.making import CHEAP, POLICY, edit_record, gate, graded, people

ALONE = 'candidate = "new"\nallow_unverified = true'
ACCURACY = 'metric = "accuracy"\n'


@pytest.mark.parametrize(
    ("bound", "outcome", "code"),
    [
        ("at_least = 0.7", "pass", 0),
        ("at_least = 0.79", "inconclusive", 3),
        ("at_least = 0.81", "inconclusive", 3),
        ("at_least = 0.9", "fail", 1),
        ("at_most = 0.9", "pass", 0),
        ("at_most = 0.7", "fail", 1),
    ],
)
def test_the_interval_decides(bound, outcome, code):
    verdict = gate(score(graded(new=[1] * 160 + [0] * 40)), ACCURACY + bound, ALONE)
    assert (verdict.verdict, verdict.exit_code) == (outcome, code)
    assert verdict.rules[0].estimate.low == pytest.approx(
        proportion_confint(160, 200, 0.05, "wilson")[0]
    )


def test_every_relative_bound_in_both_directions():
    random = np.random.default_rng(0)
    old = pd.DataFrame({"id": range(300), "score": random.uniform(2, 6, 300)})
    models = {"old": old, "new": old.assign(score=old["score"] + random.normal(1, 0.2, 300))}
    expected = {
        "not_worse_by = 0.5": ("pass", "fail"),
        "not_worse_by = 2": ("pass", "pass"),
        "better_by = 0.5": ("pass", "fail"),
        "better_by = 2": ("fail", "fail"),
        "increase_at_most = 0.5": ("fail", "fail"),
        "increase_at_most = 2": ("pass", "pass"),
        "decrease_at_most = 0": ("pass", "pass"),
    }
    rules = "\n[[rules]]\n".join(f'metric = "score"\n{bound}' for bound in expected)
    for place, higher in enumerate((True, False)):
        verdict = gate(score(models, higher_is_better=higher, bounds=(0, 10)), rules)
        assert [one.outcome for one in verdict.rules] == [two[place] for two in expected.values()]


def test_unscored_items_stay_in_the_denominator(made_up):
    run = score(made_up / "errored.csv")
    head = f'candidate = "{run.models[0].name}"\nallow_unverified = true'
    found = gate(run, ACCURACY + "at_least = 0.45", head).rules[0]
    assert (found.estimate.value, found.estimate.low) == pytest.approx((0.7, 0.396778), abs=1e-6)
    assert found.outcome == "inconclusive" and "2 unscored" in found.reason


def test_a_baseline_that_errored_does_not_flatter_the_candidate():
    run = score(graded(old=[1] * 300 + [None] * 100, new=[1] * 340 + [0] * 60))
    (found,) = gate(run, ACCURACY + "better_by = 0").rules
    assert found.estimate.low > 0 and found.worst_case.value == pytest.approx(-0.15)
    assert found.outcome == "inconclusive"


@pytest.mark.parametrize("bounds", [(0, 10), None])
def test_unscored_harm_does_not_read_as_safe(bounds):
    harm = np.r_[np.linspace(0, 1, 150), [np.nan] * 50]
    table = pd.DataFrame({"id": range(200), "score": harm})
    run = score({"new": table}, higher_is_better=False, bounds=bounds)
    (found,) = gate(run, 'metric = "score"\nat_most = 2', ALONE).rules
    assert found.estimate.high < 2 and found.outcome == "inconclusive"


def test_a_ceiling_resolves_unscored_items_upwards():
    run = score(graded(new=[1] * 20 + [None] * 180))
    assert gate(run, ACCURACY + "at_most = 0.5", ALONE).verdict == "inconclusive"


def test_what_cannot_be_evaluated_or_relied_on_never_passes():
    undefined = gate(score(graded(new=[1] * 50)), 'metric = "roc_auc"\nat_least = 0.1', ALONE)
    assert undefined.verdict == "inconclusive" and "cannot be evaluated" in undefined.reasons[0]
    few = pd.DataFrame(
        {"id": range(8), "target": np.arange(8) * 1.1, "prediction": np.arange(8) * 1.11}
    )
    rough = gate(score({"new": few}), 'metric = "rmse"\nat_most = 100', ALONE)
    assert rough.rules[0].estimate.high < 100 and rough.verdict == "inconclusive"


def test_each_slice_must_clear_the_bound_the_missing_one_too():
    table = graded(new=[1] * 202 + [0] * 30).assign(site=["big"] * 200 + ["tiny"] * 2 + [None] * 30)
    verdict = gate(score(table), ACCURACY + 'at_least = 0.7\nby = "site"', ALONE)
    outcomes = {one.slice: one.outcome for one in verdict.rules}
    assert outcomes == {"big": "pass", "tiny": "inconclusive", "(missing)": "fail"}
    assert verdict.verdict == "fail" and "(missing)" in verdict.reasons[0]


def test_a_candidate_picked_on_the_test_set_and_a_budget_both_widen_the_interval():
    marks = [1] * 160 + [0] * 40
    run = score(graded(new=marks, a=marks, b=marks, c=marks))
    verdict = gate(run, ACCURACY + "at_least = 0.73", ALONE + "\nmax_test_looks = 2")
    low = proportion_confint(160, 200, 0.05 / 8, "wilson")[0]
    assert verdict.rules[0].estimate.low == pytest.approx(low)
    assert verdict.verdict == "inconclusive" and not verdict.locked


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (ACCURACY + "not_worse_by = 1", "decides nothing"),
        (ACCURACY + "at_least = 0", "decides nothing"),
        (ACCURACY + "at_least = 70", "decides nothing"),
        (ACCURACY + "at_leest = 0.7", "Did you mean at_least"),
        (ACCURACY + "at_least = nan", "finite"),
        (ACCURACY + 'at_least = "0.7"', "valid number"),
        (ACCURACY + "at_least = 0.7\nmax_test_looks = 2", "no key"),
        (ACCURACY + 'at_least = 0.7\nby = "sex"', "no column"),
        (ACCURACY, "needs one of"),
        ('metric = "acuracy"\nat_least = 0.7', "Did you mean accuracy"),
    ],
)
def test_mistakes_in_a_policy_are_errors(rule, message):
    with pytest.raises(InputError, match=message):
        gate(score(graded(old=[1, 0, 1], new=[1, 1, 1])), rule)


def test_a_floor_alone_on_an_error_is_refused():
    target = np.linspace(10.5, 20.5, 200)
    said = {"old": target + 1, "new": target + 5 + (-1) ** np.arange(200)}
    run = score(pd.DataFrame({"target": target, **said}), models=list(said))
    with pytest.raises(InputError, match="Write at_most"):
        gate(run, 'metric = "rmse"\nat_least = 2')
    assert gate(run, 'metric = "rmse"\nat_least = 2\nat_most = 3').verdict == "fail"


@pytest.mark.parametrize(
    "rule", ['"mape"\nat_most = 10', '"mape"\nnot_worse_by = 2', '"r2"\nnot_worse_by = 1']
)
def test_a_percentage_is_refused_for_a_share_that_has_no_end(rule):
    target = np.linspace(10.5, 20.5, 200)
    errors = {"old": 0.05 * (-1) ** np.arange(200), "new": 0.2 * (-1) ** np.arange(200)}
    said = {name: target * (1 + error) for name, error in errors.items()}
    run = score(pd.DataFrame({"target": target, **said}), models=list(said), scorers=["mape"])
    with pytest.raises(InputError, match="looks like a percentage"):
        gate(run, f"metric = {rule}")
    assert gate(run, 'metric = "mape"\nat_most = 0.1').verdict == "fail"


def test_a_mistake_leaves_no_earlier_pass_in_the_files_for_ci(opened, cli, tmp_path):
    files = ["--markdown", tmp_path / "v.md", "--junit", tmp_path / "v.xml"]
    assert cli("gate", "latest", *files).exit_code == 0
    assert cli("gate", "latest", "--policy", "absent.toml", *files).exit_code == 2
    assert "PASS" not in (tmp_path / "v.md").read_text()
    assert ElementTree.parse(tmp_path / "v.xml").find("testsuite").get("errors") == "1"
    (tmp_path / "v.md").write_text("My notes")
    assert cli("gate", "latest", "--policy", "absent.toml", *files).exit_code == 2
    assert (tmp_path / "v.md").read_text() == "My notes"


def test_an_empty_policy_is_an_error():
    with pytest.raises(InputError, match="at least one"):
        Policy.parse("")


def test_unverified_results_need_the_policy_to_admit_them():
    run, rule = score(graded(new=[1] * 100)), ACCURACY + "at_least = 0.5"
    assert "unverified" in gate(run, rule, 'candidate = "new"').reasons[0]
    assert "accepts only ledger abc" in gate(run, rule, ALONE + '\nledger = "abc"').reasons[0]


def test_a_locked_policy_passes_and_is_stored(opened, tmp_path):
    files = ["--markdown", str(tmp_path / "out/v.md"), "--junit", str(tmp_path / "v.xml")]
    result = CliRunner().invoke(app, ["gate", "latest", "--json", *files])
    printed = json.loads(result.stdout)
    assert (result.exit_code, printed["verdict"], printed["locked"]) == (0, "pass", True)
    assert printed["alpha"] == 0.05 and len(printed["rules"]) == 3
    assert stored_verdict(opened).headline.startswith("PASS")
    assert "sex = f" in (tmp_path / "out/v.md").read_text()
    assert ElementTree.parse(tmp_path / "v.xml").find("testsuite").get("failures") == "0"


def test_a_sealed_test_set_is_invalid_and_opening_it_clears_that_verdict(sealed):
    result = CliRunner().invoke(app, ["gate", "latest"])
    assert result.exit_code == 4 and "has not been opened" in result.stdout
    assert stored_verdict(evalharness.test(sealed, jobs=1)) is None


def test_a_changed_policy_is_invalid_but_a_comment_is_no_change(opened, tmp_path):
    (path := tmp_path / "p.toml").write_text("# Agreed\n" + POLICY)
    assert evalharness.gate(opened, path).verdict == "pass"
    path.write_text(POLICY.replace("0.6", "0.5"))
    assert "differs from the one" in evalharness.gate(opened, path).reasons[0]


def test_only_a_release_may_add_a_rule_to_a_locked_policy(opened, tmp_path):
    (path := tmp_path / "p.toml").write_text(POLICY + '[[rules]]\nmetric = "f1"\nat_least = 0.6\n')
    assert [one.code for one in evalharness.gate(opened, path).objections] == ["other_policy"]
    assert evalharness.verify(opened).ok


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text.rpartition("[[rules]]")[0],
        lambda text: "max_test_looks = 2" + text,
        lambda text: text + '[[rules]]\nmetric = "accuracy"\nat_least = 0.1\nrange = [0.0, 1.0]',
    ],
)
def test_nothing_but_a_rule_may_be_added(edit):
    assert Policy.parse(edit(POLICY)).added_to(Policy.parse(POLICY)) is None


def test_a_ledger_that_is_absent_replaced_or_rolled_back(opened, log_dir, originals):
    ledger = log_dir / "ledger.sqlite"
    kept = ledger.rename(log_dir / "kept.sqlite")
    assert "not at hand" in evalharness.gate(opened).reasons[0]
    Ledger(ledger).reference()
    assert "not at hand" in evalharness.gate(opened).reasons[0]
    shutil.copy(originals / "sealed/ledger.sqlite", ledger)
    assert "older copy" in evalharness.gate(opened).reasons[0]
    assert evalharness.gate(opened, ledger=kept).verdict == "pass"


def test_a_later_look_by_another_run_undoes_a_pass(opened, originals, keys):
    assert evalharness.gate(opened).verdict == "pass"
    evalharness.run(originals / "people.csv", test=True, seed=1, **CHEAP)
    with pytest.raises(InputError, match="Gate the run again"):
        evalharness.sign(opened, keys[0])
    assert "looked at 2 times" in evalharness.gate(opened).reasons[0]


def test_a_standing_blocker_or_a_damaged_record_is_invalid(opened):
    blocker = {"kind": "target_leak", "severity": "blocker", "message": "x gives it away."}
    edit_record(opened, lambda run: run["findings"].append(blocker), redo_digests=True)
    assert "A blocker stands" in evalharness.gate(opened).reasons[0]
    (opened.path / "run.json").write_text("{")
    assert evalharness.gate(opened.id).exit_code == 4


def test_names_stay_text_in_markdown_and_junit():
    name = "<b>|[x](http://e.test)\x07"
    table = graded(new=[1, 1, 0] * 4).assign(site=[name] * 6 + ["b"] * 6)
    verdict = gate(score(table), ACCURACY + 'at_least = 0.6\nby = "site"', ALONE)
    assert r"\<b\>\|\[x\](http\://e.test)" in to_markdown(verdict)
    suite = ElementTree.fromstring(to_junit(verdict))[0]
    assert (suite.get("tests"), suite.get("failures")) == ("3", "2")


@pytest.mark.slow
def test_a_model_at_its_margin_seldom_passes(tmp_path):
    """End to end, with the truth 5 points down. The averages would pass it half the time."""
    random, trials, passed, by_averages = np.random.default_rng(0), 300, 0, 0
    for trial in range(trials):
        cells = random.choice(4, (100, 400, 1000)[trial % 3], p=[0.1, 0.07, 0.02, 0.81])
        old, new = cells % 2, cells // 2
        table = graded(old=old.tolist(), new=new.tolist())
        run = score(table, metric="accuracy", log_dir=tmp_path / str(trial))
        verdict = gate(run, ACCURACY + "not_worse_by = 0.05")
        assert verdict.verdict != "invalid"
        passed += verdict.verdict == "pass"
        by_averages += new.mean() - old.mean() >= -0.05
    print(f"passed {passed} of {trials}; by averages {by_averages}")
    assert passed <= 0.05 * trials < 0.4 * trials < by_averages


@pytest.mark.parametrize("n", [30, 100, 300])
def test_the_exact_chance_that_an_uncorrected_rule_passes_at_its_margin(n):
    """Summed over every count of items gained and lost, at the level of a locked policy."""
    policy = Policy.parse(f'baseline = "old"\n[[rules]]\n{ACCURACY}not_worse_by = 0.05')
    (bound,) = policy.rules[0].on(Scale(True, 0, 1))
    chance = sum(
        multinomial.pmf([gains, losses, n - gains - losses], n, [0.02, 0.07, 0.91])
        for gains in range(min(n // 2, 25))
        for losses in range(min(n // 2, 30))
        if bound.side(*tango(gains, losses, n, policy.alpha)) > 0
    )
    assert 0 < chance <= 0.05


def test_the_dummy_does_not_pass_in_place_of_a_candidate():
    noise = people().assign(target=lambda frame: ["no", "no", "no", "yes"] * (len(frame) // 4))
    options = {"learners": ["tree"], "grid": {"tree": {"max_depth": [None]}}, "jobs": 1, "cv": 0}
    run = evalharness.run(noise, metric="accuracy", test=True, **options)
    verdict = gate(run, 'metric = "accuracy"\nat_least = 0.6', head="")
    assert (run.selected, verdict.verdict) == ("dummy", "invalid")


def test_gating_again_leaves_a_verdict_that_it_cannot_better(opened, log_dir):
    assert evalharness.gate().verdict == "pass"
    stored = (opened.path / "verdict.json").read_bytes()
    assert evalharness.gate().verdict == "pass"
    (log_dir / "ledger.sqlite").unlink()
    assert evalharness.gate().verdict == "invalid"
    assert (opened.path / "verdict.json").read_bytes() == stored
