import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_iris
from sklearn.metrics import cohen_kappa_score

import evalharness
from evalharness.audits.one_column import kappa
from evalharness.core.finding import Blocked
from tests.tables import table


def found(kind, source, **options):
    return [f for f in evalharness.audit(source, **options).findings if f.kind == kind]


def blocked(source, **options):
    return [f.columns for f in found("target_leak", source, **options) if f.blocks]


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), max_size=40))
def test_kappa_is_scikit_learns(pairs):
    target, prediction = np.array([(0, 0), (1, 1), *pairs]).T
    assert kappa(target, prediction) == pytest.approx(cohen_kappa_score(target, prediction))


def test_the_titanics_boat_blocks_and_its_body_warns(shared):
    leaks = found("target_leak", shared / "data/csv/titanic3.csv", target="survived")
    assert [(f.columns, f.severity) for f in leaks] == [
        (["boat"], "blocker"),
        (["body"], "warning"),
    ]
    assert leaks[0].fix == "--drop boat"


def test_a_sum_of_columns_blocks_and_names_them(shared):
    assert blocked(shared / "data/csv/bike_day.csv", target="cnt") == [["casual", "registered"]]


def test_easy_problems_do_not_block(shared):
    iris = load_iris(as_frame=True).frame
    assert {f.severity for f in found("target_leak", iris)} == {"warning"}
    assert blocked(shared / "data/csv/penguins.csv", target="species") == []
    for name in ("vote", "hypothyroid", "soybean"):
        assert blocked(shared / f"data/arff/{name}.arff") == []


def test_planted_leaks_are_found():
    frame, noise = table(300), table(300, 1)
    is_yes = frame.target == "yes"
    assert blocked(frame.assign(code=np.where(is_yes, "p", "q"))) == [["code"]]
    assert blocked(frame.assign(amount=10 * is_yes + noise.a)) == [["amount"]]
    assert blocked(frame.assign(target=np.exp(frame.a))) == [["a"]]
    close = frame.assign(gross=frame.a + 100 * noise.a, cost=100 * noise.a, target=frame.a)
    assert [sorted(names) for names in blocked(close.drop(columns="a"))] == [["cost", "gross"]]
    assert blocked(frame.assign(code=frame.target)[:55]) == []  # under 50 rows outside the test


def test_copies_and_wide_tables_do_not_pass_for_leaks():
    assert blocked(pd.concat([table(100)] * 8)) == []
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 200))).add_prefix("x")
    assert blocked(wide, target="x0") == []


def test_a_blocker_stops_the_run_until_it_is_settled():
    frame = table().assign(answer=lambda f: f.target)
    with pytest.raises(Blocked, match="--drop answer"):
        evalharness.run(frame, jobs=1)
    assert evalharness.list_runs().runs == []
    for option, resolution, features in (("drop", "dropped", 3), ("allow", "allowed", 4)):
        run = evalharness.run(frame, learners=["dummy"], jobs=1, **{option: "answer"})
        assert [f.resolution for f in run.findings if f.kind == "target_leak"] == [resolution]
        assert run.data.features == features


def test_identifiers_are_left_out_unless_allowed():
    frame = table().assign(n=range(120), customer_id=range(500, 740, 2), year=range(1900, 2020))
    frame["code"] = [f"x{number}" for number in range(120)]
    assert found("identifier", frame)[0].columns == ["n", "customer_id", "code"]
    assert found("identifier", frame, allow="n")[0].columns == ["customer_id", "code"]


def test_copies_are_counted(shared):
    (spam,) = found("duplicate_rows", shared / "data/arff/spambase.arff")
    assert spam.evidence["rows"] == 394
    assert spam.evidence["conflicting_sets"] > 0


def test_copies_that_a_dropped_column_hides_are_reported():
    frame = pd.concat([table()] * 2).assign(noted=np.arange(240) * 0.1)
    assert found("duplicate_rows", frame) == []
    assert found("near_copies", frame, drop="noted")[0].evidence["rows"] == 240


def test_the_segment_pair_overlaps(shared):
    folder = shared / "data/arff"
    audit = evalharness.audit(
        folder / "segment-challenge.arff", test_data=folder / "segment-test.arff"
    )
    kinds = {finding.kind: finding for finding in audit.findings}
    # 91 are exact copies. 12 more are blank regions, which differ only in their place.
    assert (kinds["split_overlap"].evidence["test_rows"], audit.splits["test"]) == (103, 810)
    assert "shift" not in kinds


def test_speakers_are_found_with_both_scores(shared):
    (finding,) = found("group_structure", shared / "data/arff/vowel.arff")
    assert finding.fix == "--group 'Speaker Number'"
    assert finding.evidence["by_row"] > 0.95 > 0.7 > finding.evidence["by_group"]
    assert found("group_structure", table(300).assign(patient=np.arange(300) % 30)) == []


def test_dates_and_drift_suggest_time_order():
    frame = table(300)
    dated = frame.assign(day=pd.date_range("2024-01-01", periods=300))
    drifting = frame.assign(target=frame.a + np.linspace(0, 5, 300), row=range(300))
    assert found("time_order", dated)[0].fix == "--time day"
    assert found("time_order", drifting)[0].fix == "--time row"
    for quiet in (frame, frame.sort_values("target")):
        assert found("time_order", quiet) == []
    assert found("time_order", dated, time="day") == []


def test_a_shifted_test_set_is_named():
    test = table(300, 1).assign(b=lambda f: f.b + 1)
    assert found("shift", table(300), test_data=test)[0].columns == ["b"]


def test_labels_with_a_full_stop_are_matched_and_never_score_zero():
    test = table(80, 1).assign(target=lambda f: f.target.str.upper() + ".")
    run = evalharness.run(table(), test_data=test, learners=["logistic"], test=True, jobs=1)
    assert run.problem.classes == ["no", "yes"]
    assert run.model("logistic").metrics["test"]["accuracy"].value > 0.6
    assert "label_mismatch" in [finding.kind for finding in run.findings]


def test_rows_without_a_target_rare_classes_and_a_small_test_are_counted():
    frame = table()
    frame.loc[:2, "target"], frame.loc[3, "target"] = None, "odd"
    audit = evalharness.audit(frame)
    kinds = {finding.kind: finding for finding in audit.findings}
    assert kinds["missing_target"].rows == [0, 1, 2]
    assert (audit.data.rows, sum(audit.splits.values())) == (120, 117)
    assert "odd (1 row)" in kinds["rare_class"].message
    assert kinds["small_test"].evidence["detectable"] > 0.1


@pytest.mark.slow
def test_every_real_table_has_its_published_counts(shared):
    manifest = json.loads((shared / "data/manifest.json").read_text())
    files = manifest["files"] if isinstance(manifest, dict) else manifest
    for file in (file for file in files if file["kind"] != "other"):
        audit = evalharness.audit(shared / "data" / file["path"], target=file["target"])
        counts = (audit.problem.kind, audit.data.rows, audit.data.missing_cells, audit.data.classes)
        published = (file["kind"], file["rows"], file["missing_cells"], file["class_counts"])
        assert counts == published, file["path"]
