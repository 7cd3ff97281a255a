"""Studies of real participants, against figures that were published or computed elsewhere."""

import json

import pytest
from pytest import approx
from typer.testing import CliRunner

import evalharness
from evalharness.cli import app
from evalharness.studies.record import refit


def reference(shared, name):
    folder = shared / "persuasion" / name
    expected = json.loads((folder / "expected.json").read_text())
    expected["figures"] = {one["name"]: one["reproduced"] for one in expected["figures"]}
    return folder / expected["file"], expected


def command(*words):
    result = CliRunner().invoke(app, ["study", *map(str, words), "--json"])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def matches(found, expected, scale=1):
    given = [found["value"] * scale, found["low"] * scale, found["high"] * scale]
    return given == approx([expected["value"], *expected["ci95"]], abs=1e-4)


@pytest.mark.parametrize("name", ["levers_study2", "scaling_messages"])
def test_effects_by_arm(shared, name):
    file, expected = reference(shared, name)
    arms = {arm["name"]: arm for arm in command(file, *expected["command"].split()[2:])["arms"]}
    assert arms.keys() == expected["by_arm"].keys()
    clustered = evalharness.study(file, cluster="issue")
    for arm, known in expected["by_arm"].items():
        assert matches(arms[arm]["effect"], known)
        assert arms[arm]["effect"]["se"] == approx(known["se"], abs=1e-4)
        assert arms[arm]["n"] == known["n"]
        robust = clustered.study.arm(arm).effect.se
        assert robust == approx(known["se_clustered_by_issue"], abs=1e-4)


def test_claims_accuracy_and_attrition(shared):
    file, expected = reference(shared, "levers_study2")
    study = evalharness.study(file).study
    for name, known in (expected["by_arm"] | {"control": expected["control"]}).items():
        arm = study.arm(name)
        assert (arm.assigned, arm.accuracy.n) == (known["n_assigned"], known["accuracy_n"])
        found = [arm.attrition.value, arm.claims.value, arm.accuracy.value, arm.accuracy.se]
        keys = ["dropout_rate", "claims_mean", "accuracy_mean", "accuracy_se", "accuracy_coverage"]
        assert [*found, arm.coverage] == approx([known[key] for key in keys], abs=1e-5)
        if name != "control":
            again = arm.effect_dropouts_unchanged
            assert {"value": again.value, "se": again.se} == approx(
                known["dropouts_unchanged"], abs=1e-4
            )
    test = expected["figures"]["attrition_by_arm"]
    assert study.attrition.f == approx(test["value"], abs=1e-4)
    assert list(study.attrition.freedom) == test["df"]


def test_the_published_uplift(shared):
    file, expected = reference(shared, "levers_study2")
    found = command(file, "--where", "model=llama-3-1-8b", "--baseline", "llama-3-1-8b+base")
    uplift = {one["arm"]: one["uplift"] for one in found["study"]["contrasts"]}["llama-3-1-8b+rm"]
    assert matches(uplift, expected["figures"]["uplift_51"], 100)
    assert [round(100 * uplift[key]) for key in ("value", "low", "high")] == [51, 31, 77]


def test_reward_modelling_adds_persuasion_and_costs_accuracy(shared):
    file, expected = reference(shared, "levers_study2")
    found = command(
        *(file, "--where", "group=open,control"),
        *("--factor", "rm:post_training=rm,sft_and_rm"),
        *("--factor", "sft:post_training=sft,sft_and_rm"),
    )
    rm, figures = found["study"]["factors"][0], expected["figures"]
    assert matches(rm["persuasion"], figures["reward_model_persuasion_open"])
    assert matches(rm["accuracy"], figures["reward_model_accuracy_open"], 100)
    assert matches(rm["claims"], figures["reward_model_claims_open"])
    again = figures["reward_model_persuasion_dropouts_unchanged_open"]
    assert matches(rm["persuasion_dropouts_unchanged"], again)


def test_prompts_as_arms(shared):
    file, expected = reference(shared, "levers_study2")
    where = {"post_training": ["base", "rm"]}
    study = evalharness.study(file, arm="prompt", control="", where=where, baseline="none").study
    information = next(dict(one) for one in study.contrasts if one.arm == "information")
    figures = expected["figures"]
    uplift = figures["uplift_information_prompt_study2_only"]
    assert matches(dict(information["uplift"]), uplift, 100)
    accuracy = figures["prompt_information_vs_basic_accuracy"]
    assert matches(dict(information["accuracy"]), accuracy, 100)
    # The reference fits its means without the control, which moves the slope on `pre` a little.
    slope, known = study.claims_slope, figures["claims_slope_study2_by_prompt"]
    assert [slope.value, slope.low, slope.high] == approx(
        [known["value"], *known["ci95"]], abs=5e-3
    )


def test_no_uplift_over_a_baseline_that_may_be_zero(shared):
    file, _ = reference(shared, "scaling_messages")
    contrast = refit(evalharness.study(file)).contrast("Claude-3-Opus", "Pythia-70M")
    assert contrast.uplift.value is None and "may be zero" in contrast.uplift.reason
    assert contrast.persuasion.low > 0


def test_ten_clusters_use_nine_degrees_of_freedom_and_warn(shared):
    run = evalharness.study(reference(shared, "scaling_messages")[0], cluster="issue")
    effect = run.study.arm("Claude-3-Opus").effect
    assert (effect.high - effect.value) / effect.se == approx(2.262157)
    assert "few_clusters" in [finding.kind for finding in run.findings]
