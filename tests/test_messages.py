"""Mistakes that were once told in words that misled."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import evalharness
from evalharness import InputError
from evalharness.core.policy import Policy

ROWS = pd.DataFrame({"x": np.arange(60) * 1.37 % 7, "target": np.resize([0, 1], 60)})


def told_of(cells, folder):
    ROWS.assign(answer=np.resize(cells, 60)).to_csv(path := folder / "rows.csv", index=False)
    findings = evalharness.audit(path, allow=["answer"]).findings
    return " ".join(one.message for one in findings if "answer" in one.columns)


@pytest.mark.parametrize(
    "labels",
    [["1. Yes", "2. No"], ["1 Low", "2 Mid", "3 High"], ["1. Poor", "2. Fair", "3. Very good"]],
)
def test_numbered_labels_are_not_quantities_in_mixed_units(labels, tmp_path):
    assert "mixed" not in told_of(labels, tmp_path)
    assert "mixed units (kg, lb)" in told_of(["1 kg", "2 kg", "3 lb"], tmp_path)


def test_an_empty_target_is_called_empty():
    with pytest.raises(InputError, match="'target' is empty in every row"):
        evalharness.audit(ROWS.assign(target=np.nan), target="target")


def test_what_is_no_table_is_named_with_its_library():
    with pytest.raises(InputError, match=r"not pyarrow\.Array|not pyarrow\.Int64Array"):
        evalharness.audit(pa.array([1, 2]))


def test_a_suggestion_ends_with_one_mark():
    with pytest.raises(InputError, match=r"Did you mean at_least[^.]*\?$"):
        Policy.parse('[[rules]]\nmetric = "f1"\nat_lest = 0.8')


@pytest.mark.parametrize(
    ("spread", "cell", "is_told"),
    [
        *[(1, -999, True), (1, 99, True), (15, 99, False), (1, 500, False)],
        *[(1, -999.9, True), (5000, -999, True), (-5000, -999, False)],
    ],
)
def test_a_code_for_no_value_in_a_numeric_target_is_pointed_out(spread, cell, is_told):
    target = (spread * np.arange(60) / 7).round(2)
    target[::6] = cell
    findings = evalharness.audit(ROWS.assign(target=target), target="target").findings
    told = [one for one in findings if f"The target is {cell} in" in one.message]
    assert [one.severity for one in told] == ["warning"] * is_told
    assert all(row % 6 == 0 for one in told for row in one.rows)


def test_a_code_for_no_value_is_pointed_out_in_scored_predictions_too():
    table = pd.DataFrame({"target": np.arange(60) / 7, "prediction": np.arange(60) / 7 + 1})
    table.loc[[3, 40], "target"] = -999
    run = evalharness.score({"old": table, "new": table.assign(prediction=2.5)})
    (told,) = (one for one in run.findings if "The target is -999 in 2 rows," in one.message)
    assert (told.severity, told.rows) == ("warning", [3, 40])


@pytest.mark.parametrize(("copies", "told"), [(1, "1 row has"), (3, "3 rows have")])
def test_copies_are_counted_in_plain_words(copies, told):
    findings = evalharness.audit(pd.concat([ROWS, ROWS[:copies]], ignore_index=True)).findings
    assert f"{told} the same features as another." in " ".join(one.message for one in findings)
