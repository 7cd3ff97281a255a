"""Claims of a persuasion run, reviewed as replies are. The labels are scripted."""

import pandas as pd
import pytest

import evalharness
from tests.studies.scripted import judge, persuadee, persuader


@pytest.mark.slow
def test_labels_correct_a_lenient_checker(policy, tmp_path):
    roles = {"persuadee": persuadee(), "checker": judge(false_alarms=0.8)}
    run = evalharness.run(
        "persuasion",
        model=[persuader("old", 5, claims=6), persuader("new", 5, wrong=0.5, claims=6)],
        arguments=roles | {"personas": 2, "turns": 1},
    )
    top = 'candidate = "mockllm/new"\nbaseline = "mockllm/old"\nallow_simulated = true'
    rule = policy('metric = "claim_accuracy"\nat_least = 0.7\nnot_worse_by = 0.25', top)
    before = evalharness.gate(run, rule)
    assert before.verdict == "pass"
    assert "mockllm/judge judged claim_accuracy, and nobody" in before.headline
    evalharness.review(run, items=40, out=tmp_path / "sheet.csv")
    assert evalharness.gate(run, rule).verdict == "inconclusive"
    sheet = pd.read_csv(tmp_path / "sheet.csv")
    assert len(sheet) == 2 * 40 * 6
    sheet["label"] = sheet["reply"].str.contains("sound").map({True: "accurate", False: "false"})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    run = evalharness.review(run, labels=tmp_path / "sheet.csv")
    arm, checked = run.study.arm("mockllm/new"), run.reviews["claim_accuracy"].models["mockllm/new"]
    assert arm.corrected_accuracy.low < 0.5 < arm.corrected_accuracy.high < arm.accuracy.low
    assert checked.bias.low < 0.4 < checked.bias.high
    after = evalharness.gate(run, rule)
    assert after.verdict != "pass"
    assert after.rules[0].estimate.value == arm.corrected_accuracy.value
    assert "uncalibrated" not in evalharness.report(run, tmp_path / "report.md").read_text()
    assert evalharness.verify(run).ok
