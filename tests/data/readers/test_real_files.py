import json

import pandas as pd
import pytest
from scipy.io import arff

from evalharness.core import InputError
from evalharness.data.readers import ReadOptions, find_column, read_cells, read_table
from tests.cases import AWKWARD

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize("folder", ["arff", "csv", "other"])
def test_every_table_matches_the_manifest(shared, folder):
    manifest = json.loads((shared / "data/manifest.json").read_text(encoding="utf-8"))
    entries = manifest["files"] if isinstance(manifest, dict) else manifest
    entries = [e for e in entries if e["path"].startswith(folder) and e["kind"] != "other"]
    assert entries
    for entry in entries:
        frame = read_table(shared / "data" / entry["path"]).frame
        found = {
            "rows": len(frame),
            "columns": frame.shape[1],
            "missing_cells": frame.isna().sum().sum(),
            "duplicate_rows": frame.duplicated().sum(),
        }
        if "SMS" in entry["path"]:  # The manifest tells apart messages that end in a space.
            lines = (shared / "data" / entry["path"]).read_text(encoding="utf-8").split("\n")[:-1]
            distinct = {tuple(map(str.strip, line.split("\t"))) for line in lines}
            entry["duplicate_rows"] = len(lines) - len(distinct)
        if entry["class_counts"]:
            counts = frame[find_column(str(entry["target"]), frame)].value_counts()
            found["class_counts"] = {str(k).removesuffix(".0"): n for k, n in counts.items()}
        assert found == {key: entry[key] for key in found}, entry["path"]
        assert {t.name for t in frame.dtypes} <= {"float64", "category", "datetime64[us]", "str"}


@pytest.mark.parametrize("name", ["coco_detections.json", "coco_ground_truth.json"])
def test_coco_points_to_score(shared, name):
    with pytest.raises(InputError, match="evalharness score"):
        read_table(shared / "data/other" / name)


@pytest.mark.parametrize(
    ("plain", "other"),
    [
        ("csv/titanic3.csv", "csv/titanic3_cr.csv"),
        ("csv/winequality-red.csv", "csv/winequality-red_decimal_comma.csv"),
        ("csv/penguins.csv", "other/penguins.parquet"),
    ],
)
def test_another_spelling_has_the_same_cells(shared, plain, other):
    expected, found = (read_table(shared / "data" / name).frame for name in (plain, other))
    found = found.iloc[:, -expected.shape[1] :].set_axis(expected.columns, axis=1)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_numbers_equal_scipys(shared):
    path = shared / "data/arff/segment-test.arff"
    expected = pd.DataFrame(arff.loadarff(path)[0]).iloc[:, :-1]
    pd.testing.assert_frame_equal(read_table(path).frame.iloc[:, :-1], expected, check_exact=True)


def test_sms_messages_are_whole_and_free_text(shared):
    path = shared / "data/csv/SMSSpamCollection"
    lines = path.read_text(encoding="utf-8").rstrip("\n").split("\n")
    messages = read_table(path).frame["2"]
    assert messages.dtype == "str"
    assert [text.count('"') for text in messages] == [line.count('"') for line in lines]


def test_adult_test_takes_the_training_files_names(shared):
    names = [f"c{i}" for i in range(15)]
    train = read_table(shared / "data/csv/adult.data", ReadOptions(names=names))
    test = read_table(shared / "data/csv/adult.test", like=train)
    assert list(test.frame) == names
    assert test.frame.iloc[0, :3].tolist() == [25, "Private", 226802]
    assert "Cross validator" in test.notes[0].message


def test_vowels_saved_as_csv_keep_their_case(shared, read):
    frame = read_table(shared / "data/arff/vowel.arff").frame
    pd.testing.assert_frame_equal(read(frame.to_csv(index=False)).frame, frame)


def test_exported_predictions_come_back_unchanged(made_up, cells):
    assert cells(read_cells(made_up / "export.csv")) == AWKWARD


def test_json_labels_of_two_types_are_one_spelling(made_up):
    frame = read_cells(made_up / "label_types.jsonl")
    assert (frame["target"] == frame["prediction"]).sum() == 5
