import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fair
from statsmodels.stats.proportion import confint_proportions_2indep

import evalharness
from benchmarks.weights import GAPS, gap_errors
from evalharness.core import InputError
from tests.decide.making import CHEAP, gate, people

HEAD = 'candidate = "model"\nallow_unverified = true'
PARITY = 'metric = "selection_rate"\nby = "sex"\n'


def decisions(rows=4000, rates=(0.45, 0.5)):
    random = np.random.default_rng(0)
    sex = random.integers(2, size=rows)
    return pd.DataFrame(
        {
            "id": range(rows),
            "sex": np.array(["f", "m"])[sex],
            "region": random.choice(["east", "north", "west"], rows),
            "target": random.integers(2, size=rows),
            "prediction": (random.random(rows) < np.array(rates)[sex]).astype(int),
        }
    )


def judged(table, rule):
    return gate(evalharness.score(table), rule, HEAD)


@pytest.mark.parametrize("by", [["sex"], ["sex", "region"]])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_values_equal_fairlearns(by, is_weighted):
    table = decisions()
    if is_weighted:
        table["sample_weight"] = np.random.default_rng(1).lognormal(size=len(table))
    bounds = f"by = {by}\ngap_at_most = 0.2\nratio_at_least = 0.8"
    rules = f'metric = "selection_rate"\n{bounds}\n[[rules]]\nmetric = "sensitivity"\n{bounds}'
    references = (
        *(fair.demographic_parity_difference, fair.demographic_parity_ratio),
        *(fair.equal_opportunity_difference, fair.equal_opportunity_ratio),
    )
    given = {"sensitive_features": table[by], "sample_weight": table.get("sample_weight")}
    wanted = [one(table.target, table.prediction, **given) for one in references]
    assert [one.estimate.value for one in judged(table, rules).rules] == pytest.approx(wanted)


def test_two_slices_have_newcombes_interval():
    table = decisions(rates=(0.3, 0.5))
    (hits, n), (others, m) = table.groupby("sex").prediction.agg(["sum", "size"]).to_numpy()
    found = judged(table, PARITY + "gap_at_most = 0.1").rules[0].estimate
    wanted = confint_proportions_2indep(others, m, hits, n, method="newcomb")
    assert (found.low, found.high) == pytest.approx(wanted)


@pytest.mark.parametrize("bound", ["ratio_at_least = 0.8", "gap_at_most = 0.1"])
@pytest.mark.parametrize(("low", "verdict"), [(0.5, "pass"), (0.4, "inconclusive"), (0.3, "fail")])
def test_the_interval_decides(bound, low, verdict):
    assert judged(decisions(rates=(low, 0.5)), PARITY + bound).verdict == verdict


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize("metric", ["selection_rate", "sensitivity", "roc_auc"])
def test_a_tiny_slice_is_inconclusive(rows, metric):
    table = decisions(rates=(0.5, 0.5)).eval("p_1 = 0.2 + 0.6 * prediction")
    table.loc[: rows - 1, "sex"] = "x"
    verdict = judged(table, f'metric = "{metric}"\nby = "sex"\ngap_at_most = 0.1')
    assert verdict.verdict == "inconclusive"


CROSSED = 'metric = "selection_rate"\nby = ["sex", "region"]\nratio_at_least = 0.7'


@pytest.mark.parametrize(("rates", "wanted"), [((0.5, 0.5), "pass"), ((0.1, 0.5), "fail")])
def test_an_intersection_that_no_row_has_is_left_out_and_named(rates, wanted):
    table = decisions(rates=rates).query("sex != 'f' or region != 'west'")
    verdict = judged(table, CROSSED)
    ratio = fair.demographic_parity_ratio(
        table.target, table.prediction, sensitive_features=table[["sex", "region"]]
    )
    assert (verdict.verdict, verdict.rules[0].estimate.value) == (wanted, pytest.approx(ratio))
    assert "No row of the data is in f & west" in verdict.rules[0].reason


@pytest.mark.parametrize("head", ["", "stop_early = true"])
@pytest.mark.parametrize("is_in_training", [False, True])
def test_an_intersection_that_only_training_rows_have_stops_a_pass(tmp_path, head, is_in_training):
    table = people(3000).assign(region=["east", "west"] * 1500, part="test")
    table.loc[:999, "part"] = ["train"] * 800 + ["validation"] * 200
    is_spared = is_in_training & (table.part == "train")
    table = table[(table.sex != "f") | (table.region != "west") | is_spared]
    policy = tmp_path / "policy.toml"
    policy.write_text(f"{head}\n[[rules]]\n{CROSSED.replace('0.7', '0.5')}")
    run = evalharness.run(table, split_column="part", policy=policy, test=True, **CHEAP)
    verdict = evalharness.gate(run)
    assert verdict.verdict == ("inconclusive" if is_in_training else "pass")
    assert "f & west" in verdict.rules[0].reason
    assert ("No row of the data" in verdict.rules[0].reason) != is_in_training
    assert any("cannot pass" in one.message for one in run.findings) == is_in_training
    assert evalharness.verify(run).ok


def test_a_column_that_says_who_is_a_student_is_a_slice_and_no_group():
    table = decisions(rates=(0.5, 0.5))
    table["student"] = table.pop("sex").map({"f": "No", "m": "Yes"})
    verdict = judged(table, 'metric = "selection_rate"\nby = "student"\nratio_at_least = 0.8')
    assert verdict.verdict == "pass"


def test_a_list_gives_a_plain_rule_each_intersection():
    verdict = judged(decisions(), 'metric = "accuracy"\nby = ["sex", "region"]\nat_least = 0.3')
    assert [one.slice for one in verdict.rules][:2] == ["f & east", "f & north"]
    assert sum(one.estimate.n for one in verdict.rules) == 4000


def test_unscored_items_go_whichever_way_widens_the_gap():
    table = decisions(rates=(0.5, 0.5)).astype({"prediction": "Int64"})
    table.loc[:399, "prediction"] = pd.NA
    (rule,) = judged(table, PARITY + "gap_at_most = 0.08").rules
    most, least = (table.prediction.fillna(one).groupby(table.sex).mean() for one in (1, 0))
    assert rule.worst_case.value == pytest.approx(max(most.f - least.m, most.m - least.f))
    assert rule.estimate.high < 0.08
    assert rule.outcome == "inconclusive"


def test_groups_that_span_slices_allow_for_moving_apart():
    table = decisions(rates=(0.3, 0.5))
    paired = table.assign(group=table.groupby("sex").cumcount(), id=table.id + 10**6)
    alone, shared = (
        judged(one, PARITY + "gap_at_most = 0.1").rules[0].estimate for one in (table, paired)
    )
    assert shared.high - shared.low > 1.3 * (alone.high - alone.low)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('metric = "accuracy"\ngap_at_most = 0.1', "add by"),
        (PARITY + "ratio_at_least = 80", "Four fifths is 0.8"),
        (PARITY + "gap_at_most = 0", "decides nothing"),
        (PARITY + "gap_at_most = 5", "decides nothing"),
        ('metric = "mcc"\nby = "sex"\nratio_at_least = 0.8', "can be negative"),
        ('metric = "f1"\nby = ["sex", "sex"]\ngap_at_most = 0.1', "twice"),
        ('metric = "f1"\nby = ["sex", "regoin"]\ngap_at_most = 0.1', "region"),
    ],
)
def test_a_mistaken_rule_is_refused(rule, message):
    with pytest.raises(InputError, match=message):
        judged(decisions(200), rule)


def test_a_locked_rule_on_columns_that_are_not_features_verifies_and_is_reported(tmp_path):
    table = people(6000).assign(region=np.resize(["east", "west"], 6000))
    rule = 'metric = "selection_rate"\nby = ["sex", "region"]\nratio_at_least = 0.5'
    (policy := tmp_path / "policy.toml").write_text(f'candidate = "logistic"\n[[rules]]\n{rule}')
    run = evalharness.run(table, drop=["sex", "region"], policy=policy, test=True, **CHEAP)
    verdict = evalharness.gate(run.path)
    assert verdict.verdict == "pass"
    assert evalharness.verify(run.path).ok
    report = evalharness.report(run.path, tmp_path / "report.md").read_text()
    assert str(verdict.rules[0].estimate.reason)[:10] in report


@pytest.mark.slow
@pytest.mark.parametrize("world", ["two slices of 1,000", "a slice of 30", "rare selections"])
@pytest.mark.parametrize("is_ratio", [False, True])
def test_a_gap_at_its_bound_seldom_passes_or_fails(world, is_ratio):
    assert max(gap_errors(*GAPS[world], is_ratio, samples=1000)) <= 0.05


@pytest.mark.parametrize(("ratio", "is_warned"), [(0.2, False), (0.85, True)])
def test_a_gap_that_the_test_set_cannot_decide_is_foreseen(tmp_path, ratio, is_warned):
    (policy := tmp_path / "policy.toml").write_text(f"[[rules]]\n{PARITY}ratio_at_least = {ratio}")
    run = evalharness.run(people(), policy=policy, **CHEAP)
    assert ("undecidable_rule" in [one.kind for one in run.findings]) == is_warned
