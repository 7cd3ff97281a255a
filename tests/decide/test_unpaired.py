"""What a comparison says of runs that it cannot pair is true."""

import pandas as pd
import pytest

import evalharness
from evalharness.layout import decisions
from tests.reports.samples import participants


def test_detection_runs_on_the_same_images_are_not_said_to_differ(shared):
    files = sorted(shared.glob("data/other/coco_*.json"))
    found = evalharness.compare(*(evalharness.score(*files, name=name) for name in "ab"))
    assert found.paired and "different items" not in found.headline
    assert not any(one.startswith("Different data") for one in found.differs)


def test_a_renamed_file_is_not_different_data():
    table = pd.DataFrame({"id": range(6), "target": [*"aabbab"], "prediction": [*"ababab"]})
    runs = [evalharness.score(table, name=name) for name in ("one", "two")]
    assert evalharness.compare(*runs).differs == []


@pytest.mark.parametrize("parts", ["--where", "copies", "unrelated"])
def test_a_study_and_its_parts_are_one_data_set(parts, tmp_path):
    whole = participants().assign(wave=["1", "2"] * 150)
    whole.to_csv(file := tmp_path / "people.csv", index=False)
    if parts == "--where":
        runs = [evalharness.study(file, where={"wave": wave}) for wave in "12"]
    else:
        moved = whole.assign(post=whole["post"] + (parts == "unrelated"))
        runs = [evalharness.study(part) for _, part in moved.groupby("wave")]
    found = evalharness.compare(*runs, evalharness.study(file))
    assert (found.ranks and found.ranks.data_sets) == (3 if parts == "unrelated" else None)


def test_an_arms_items_are_its_own():
    tables = participants(), participants(200)
    scores = decisions.scores(evalharness.compare(*map(evalharness.study, tables)))
    model, items = map(scores.header.index, ("Model", "Items"))
    found = [row[items] for row in scores.rows if row[model] == "old"]
    assert found == [(table["arm"] == "old").sum() for table in tables]
