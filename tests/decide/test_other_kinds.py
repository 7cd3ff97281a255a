"""Detection and clustering runs go through the same commands as any other."""

import json

import pandas as pd
import pytest

import evalharness
from tests.decide.making import edit_record, gate
from tests.tables import table


def test_a_detector_that_lost_half_its_boxes_is_worse_and_fails(shared, tmp_path):
    boxes = json.loads((shared / "data/other/coco_detections.json").read_text())
    files = [tmp_path / "old.json", tmp_path / "new.json"]
    for file, kept in zip(files, (boxes, boxes[::2]), strict=True):
        file.write_text(json.dumps(kept))
    run = evalharness.score(shared / "data/other/coco_ground_truth.json", *files)
    old, new = (run.model(name).metrics["test"]["ap"].value for name in ("old", "new"))
    (difference,) = evalharness.compare(run).differences
    assert (difference.value, difference.outcome) == (pytest.approx(new - old), "worse")
    assert gate(run, 'metric = "ap"\nnot_worse_by = 0.02').verdict == "fail"
    assert evalharness.verify(run).ok
    edit_record(run, lambda r: r["models"][1]["metrics"]["test"]["ap"].update(value=old), True)
    assert not evalharness.verify(run).ok


def test_a_clustering_run_exports_and_replays(tmp_path):
    frame = table().drop(columns="target")
    options = {"learners": ["k-means"], "grid": {"k-means": {"n_clusters": [3]}}, "jobs": 1}
    run = evalharness.run(frame, kind="clustering", test=True, **options)
    evalharness.export(run, tmp_path / "clusters.csv")
    rows = pd.read_csv(tmp_path / "clusters.csv").query("model == 'k-means' and split == 'test'")
    assert (len(rows), rows.prediction.nunique()) == (run.splits["test"], 3)
    assert rows.score.mean() == pytest.approx(
        run.model("k-means").metrics["test"]["silhouette"].value
    )
    assert evalharness.verify(run, replay=True, jobs=1).ok
