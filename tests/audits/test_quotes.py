import pandas as pd
import pytest

import evalharness
from tests.tables import table


def with_oddities(frame):
    frame = frame.astype({"b": object})
    frame.loc[[3, 4], "colour"] = ["secret", "Secret"]
    frame.loc[5, "b"] = "secret number"
    return frame


@pytest.mark.parametrize("apart", [True, False])
def test_a_sealed_run_holds_no_cell_that_only_test_rows_have(tmp_path, apart):
    frame, file = with_oddities(table(400)), tmp_path / "data.csv"
    if apart:
        frame[80:].to_csv(file, index=False)
        frame[:80].to_csv(tmp_path / "test.csv", index=False)
        options = {"test_data": tmp_path / "test.csv"}
    else:
        frame.assign(part=["test"] * 80 + ["train"] * 320).to_csv(file, index=False)
        options = {"split_column": "part"}
    run = evalharness.run(file, learners=["dummy"], jobs=1, **options)
    assert {"unseen_category", "assumption"} <= {one.kind for one in run.findings}
    assert "secret" not in (run.path / "run.json").read_text().casefold()


def test_a_training_rows_cell_is_still_quoted(tmp_path):
    frame = with_oddities(table(400)).assign(part=["train"] * 320 + ["test"] * 80)
    frame.to_csv(file := tmp_path / "data.csv", index=False)
    findings = evalharness.audit(file, split_column="part").findings
    assert any("'secret number'" in one.message for one in findings)


def test_a_class_that_only_the_test_set_has_is_counted_and_not_named():
    test = table(60, 1)
    test.loc[0, "target"] = "secret"
    findings = evalharness.audit(
        table().assign(target=["no", "yes", "so"] * 40), test_data=test
    ).findings
    assert "rare_class" in [one.kind for one in findings]
    assert not any("secret" in one.message for one in findings)


def test_a_sealed_run_names_no_slice_that_only_test_rows_have(tmp_path):
    frame = table(200).assign(site=["north", "south"] * 100)
    test = frame[150:].replace("south", "Zanzibar")
    (policy := tmp_path / "policy.toml").write_text(
        '[[rules]]\nmetric = "accuracy"\nat_least = 0.95\nby = "site"'
    )
    run = evalharness.run(frame[:150], test_data=test, learners=["tree"], policy=policy, jobs=1)
    assert "Zanzibar" not in (run.path / "run.json").read_text()
    stored = pd.read_parquet(run.path / "predictions.parquet").filter(like="site").iloc[:, 0]
    assert set(stored.cat.categories) == {"north", "south"}
    assert "Zanzibar" in [rule.slice for rule in evalharness.gate(evalharness.test(run)).rules]
