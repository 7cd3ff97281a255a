"""Tables of participants as people have them, and what a study's run holds."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from typer.testing import CliRunner

import evalharness
from evalharness import InputError
from evalharness.cli import app
from evalharness.studies.record import read_rows, recompute


@pytest.fixture
def people():
    random = np.random.default_rng(0)
    arm = np.repeat(["control", "new", "old"], 60)
    pre = random.integers(20, 70, 180)
    return pd.DataFrame(
        {
            "email": [f"person{n}@example.org" for n in range(180)],
            "arm": arm,
            "topic": np.tile(["buses", "parks", "bins"], 60),
            "pre": pre,
            "post": pre + 8.0 * (arm == "new") + 4 * (arm == "old") + random.integers(-9, 9, 180),
            "claims": 4,
            "accuracy": random.integers(1, 5, 180) / 4,
        }
    )


def test_a_percentage_is_never_read_as_a_share(people):
    percent = people.assign(accuracy=people["accuracy"] * 100)
    with pytest.raises(InputError, match="--accuracy-scale 100"):
        evalharness.study(percent)
    with pytest.raises(InputError, match="never above 1"):
        evalharness.study(people, accuracy_scale=100)
    assert evalharness.study(percent, accuracy_scale=100).study == evalharness.study(people).study


def test_cells_with_a_percent_sign(people, tmp_path):
    marked = people.assign(accuracy=[f"{share:.0%}" for share in people["accuracy"]])
    marked.to_csv(tmp_path / "marked.csv", index=False)
    found = evalharness.study(tmp_path / "marked.csv").study
    assert found == evalharness.study(people).study


def test_order_format_and_spelling_change_nothing(people, tmp_path):
    untidy = people.sample(frac=1, random_state=1).rename(columns=str.upper).iloc[:, ::-1]
    untidy.to_csv(tmp_path / "a.csv", sep=";", decimal=",", index=False, encoding="utf-16")
    clean, found = evalharness.study(people), evalharness.study(tmp_path / "a.csv")
    assert (found.study, found.data.fingerprint) == (clean.study, clean.data.fingerprint)


@pytest.mark.parametrize("names", [("0", "1", "2"), ("none", "None of these", "true")])
def test_arms_named_like_numbers_or_gaps(people, tmp_path, names):
    renamed = people.replace({"arm": dict(zip(["control", "new", "old"], names, strict=True))})
    renamed.to_csv(tmp_path / "a.csv", index=False)
    found = evalharness.study(tmp_path / "a.csv", control=names[0]).study
    clean = evalharness.study(people).study
    assert found.arm(names[1]).effect.value == approx(clean.arm("new").effect.value)


def test_an_arm_made_of_several_columns(people):
    people["topic"] = people["topic"].mask(people["arm"] == "control")
    study = evalharness.study(people, arm=["arm", "topic"]).study
    assert [arm.name for arm in study.arms][:2] == ["new+bins", "new+buses"]
    assert (study.control.n, len(study.arms)) == (60, 6)


def test_where_applies_to_a_control_that_has_the_column(people):
    assert evalharness.study(people, where={"topic": "bins"}).study.control.n == 20


def test_no_claims_is_no_accuracy(people):
    people.loc[60:89, ["claims", "accuracy"]] = 0
    arm = evalharness.study(people).study.arm("new")
    assert (arm.accuracy.value, arm.coverage) == approx((people["accuracy"][90:120].mean(), 0.5))


def test_a_word_in_place_of_an_attitude_is_a_reported_drop_out(people):
    people = people.astype(object)
    people.loc[70, "post"] = "refused"
    run = evalharness.study(people)
    assert run.study.arm("new").attrition.value == approx(1 / 60)
    assert any("refused" in finding.message for finding in run.findings)


def test_an_arm_of_one_or_none_spoils_no_other(people):
    people.loc[0, "arm"], people.loc[1, ["arm", "post"]] = "lone", ("gone", None)
    study = evalharness.study(people).study
    assert study.arm("lone").effect.low is None and study.arm("gone").effect.value is None
    assert study.arm("new").effect.low < 8 < study.arm("new").effect.high


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"post": -12}, {}, "post holds -12 in data row 71"),
        ({"post": "100 (strongly agree)"}, {}, "as plain numbers"),
        ({"claims": 0.5}, {}, "should count claims"),
        ({}, {"scale": "7"}, "as in 1-7"),
        ({}, {"missing": "x"}, "takes numbers"),
        ({}, {"post": "topic"}, "'buses' in data row 1"),
        ({"arm": None}, {}, "row 71 has no arm"),
        ({"arm": "New"}, {}, "differ only in case"),
        ({"topic": None}, {"cluster": "topic"}, "row 71 has no topic"),
        ({}, {"control": "placebo"}, "randomised control"),
        ({}, {"pre": "before"}, "no column 'before'"),
        ({}, {"pre": "post"}, "a column each"),
        ({}, {"baseline": "olde"}, "Did you mean old"),
        ({}, {"where": {"topic": "bus"}}, "Did you mean buses"),
        ({}, {"where": {"arm": "new"}}, "leaves out the control"),
        ({}, {"factors": {"all": {"arm": ["new", "old"]}}}, "Every treated row"),
        ({}, {"calibration": "absent.json"}, "no file .absent.json"),
        ({}, {"clutser": "topic"}, "no option 'clutser'"),
    ],
)
def test_mistakes_are_named_and_leave_no_run(people, log_dir, change, options, message):
    people = people.astype(object)
    for name, value in change.items():
        people.loc[70, name] = value
    with pytest.raises(InputError, match=message):
        evalharness.study(people, **options)
    assert not log_dir.exists()


def test_the_folder_recomputes_and_holds_nothing_personal(people):
    run = evalharness.load_run(evalharness.study(people, cluster="topic"))
    assert list(read_rows(run)) == ["arm", "pre", "post", "claims", "accuracy", "cluster"]
    for file in run.path.iterdir():
        assert b"example.org" not in file.read_bytes() and b"buses" not in file.read_bytes()
    assert recompute(run).model_dump() == run.model_dump()
    run.study.arms[0].effect.value += 1
    assert recompute(run).study != run.study


def test_show_is_light_and_labels_the_checker(people):
    evalharness.study(people)
    script = (
        "import sys; from evalharness.cli import app; "
        "app(['show', 'latest'], standalone_mode=False); "
        "assert not {'pandas', 'scipy'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert shown.returncode == 0, shown.stderr
    assert "uncalibrated" in shown.stdout and max(map(len, shown.stdout.splitlines())) <= 80
    assert CliRunner().invoke(app, ["show", "latest", "--models", "new"]).exit_code == 0


def test_sample_size_matches_cohens_table():
    # Cohen (1988), table 2.4.1: d = 0.5 at 80% power takes 64 in each group.
    plan = evalharness.sample_size(5, sd=10)
    assert (plan.per_arm, plan.total) == (64, 128)
    assert evalharness.sample_size(5, sd=10, dropout=0.2).per_arm == 80
    # The same table at alpha = 0.01, which is what five comparisons leave each one.
    assert evalharness.sample_size(5, sd=10, arms=5).per_arm in (95, 96)


def test_sample_size_from_a_pilot(people):
    spread = evalharness.study(people).study.residual_sd
    assert spread == approx(np.sqrt((18**2 - 1) / 12), rel=0.1)
    result = CliRunner().invoke(app, ["sample-size", "2", "--pilot", "latest"])
    assert f"{evalharness.sample_size(2, sd=spread).per_arm} in each" in result.stdout


@pytest.mark.parametrize("options", [{}, {"sd": 0}, {"sd": 9, "power": 80}, {"sd": 9, "arms": 0}])
def test_impossible_plans(options):
    with pytest.raises(InputError):
        evalharness.sample_size(2, **options)
