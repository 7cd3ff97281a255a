import numpy as np
import pandas as pd
import pytest

import evalharness
from evalharness import InputError
from tests.tables import table

POLICY = 'baseline = "dummy"\ncandidate = "tree"\n[[rules]]\nmetric = "accuracy"\nbetter_by = 0.05'


def barring(source, **options):
    findings = evalharness.audit(source, **options).findings
    return [one.fix for one in findings if one.bars(["accuracy"])]


def visits(per_patient=8, patients=80, ill=0.5):
    """Each patient's label is random, and their measurements give them away."""
    rng = np.random.default_rng(0)
    patient = rng.permutation(np.repeat(np.arange(patients), per_patient))
    cells = rng.normal(size=(patients, 5))[patient] + rng.normal(size=(len(patient), 5)) / 6
    target = np.where(rng.random(patients) < ill, "ill", "well")[patient]
    return pd.DataFrame(cells).add_prefix("x").assign(patient_id=patient + 100, target=target)


def spells(rows=600):
    """The label holds for a month at a time."""
    rng = np.random.default_rng(0)
    target = np.repeat(rng.choice(["up", "down"], rows // 30), 30)
    return table(rows).assign(day=pd.date_range("2020-01-01", periods=rows), target=target)


@pytest.mark.parametrize(
    "make, column, dropped, cure",
    [(visits, "patient_id", ["patient_id"], "group"), (spells, "day", [], "time")],
)
def test_a_measured_fall_stops_the_verdict(tmp_path, make, column, dropped, cure):
    make().to_csv(file := tmp_path / "table.csv", index=False)
    (policy := tmp_path / "policy.toml").write_text(POLICY)
    options = {"drop": dropped, "learners": ["tree"], "jobs": 1, "test": True}
    with pytest.raises(InputError, match=f"--{cure} {column}"):
        evalharness.run(file, policy=policy, **options)
    assert evalharness.gate(evalharness.run(file, **options), policy).verdict == "invalid"
    assert barring(file, **{cure: column}) == []
    assert barring(file, allow=[column]) == []


def test_the_blocker_on_a_subject_advises_a_group():
    named = visits().assign(patient_id=lambda rows: "P" + rows.patient_id.astype(str))
    findings = evalharness.audit(named).findings
    assert [one.fix for one in findings if one.blocks] == ["--group patient_id"]


def test_a_subject_is_found_in_any_role():
    frame, fix = visits(), ["--group patient_id"]
    assert barring(frame) == barring(frame, drop="patient_id") == fix
    assert barring(frame.rename(columns={"patient_id": "k"}), drop="k") == ["--group k"]
    assert barring(visits(6, 250, ill=0.04), drop="patient_id") == fix
    twice = visits(2, 1500).sort_values("patient_id")
    mostly_once = twice[~twice.patient_id.duplicated() | (twice.patient_id < 265)]
    roles = {one.name: one.role for one in evalharness.audit(mostly_once).data.columns}
    assert roles["patient_id"] == "identifier"
    assert barring(mostly_once, test_share=0) == fix


def test_a_supplied_test_set_is_doubted_only_if_it_mixes_subjects_or_dates():
    frame, days = visits(), spells()
    new = frame.patient_id < 120
    assert barring(frame[~new], test_data=frame[new]) == []
    assert barring(frame[100:], test_data=frame[:100]) == ["--group patient_id"]
    assert barring(days[:480], test_data=days[480:]) == []
    assert barring(days.drop(days.index[::5]), test_data=days[::5])[0].startswith("--time day")


@pytest.mark.parametrize("seed", range(6))
def test_ordinary_tables_are_not_doubted(seed):
    rng = np.random.default_rng(seed)
    frame = table(rows := [80, 300, 1500][seed % 3], seed)
    frame["day"] = pd.Timestamp("2024") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    frame["user_id"], frame["age_group"] = rng.integers(30, size=rows), np.floor(2 * frame.a)
    assert barring(frame if seed < 3 else frame.assign(target=frame.a + frame.b**2)) == []


def test_categories_that_repeat_each_other_are_no_subjects(shared):
    assert barring(shared / "data/other/imagenet16_predictions.csv", target="label") == []


def test_spells_are_found_among_copies_and_idle_columns():
    rng = np.random.default_rng(0)
    frame = spells(300).assign(**{f"idle{n}": rng.normal(size=300) for n in range(8)})
    assert barring(pd.concat([frame] * 6)) == ["--time day"]


def test_a_count_of_weeks_is_a_clock_and_a_recurring_month_is_not():
    frame = spells().drop(columns="day")
    assert barring(frame.assign(week=np.arange(600) // 7)) == ["--time week"]
    month = np.arange(600) // 10 % 12
    assert barring(frame.assign(month=month, target=frame.a + 3 * np.sin(month / 2))) == []
