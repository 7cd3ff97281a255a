import copy
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from statsmodels.stats.proportion import proportion_confint

import evalharness
from benchmarks.detection import coverage
from evalharness import InputError
from evalharness.scoring import SCORERS
from evalharness.scoring.detection import _boxes, _class_precision
from evalharness.store.predictions import read_predictions
from tests.stored import make


def scene(seed, images=12):
    """Boxes with crowds, tied scores, duplicates, and an image and a class that have none."""
    random = np.random.default_rng(seed)
    boxes, found = [], []
    for number in range(1, 5 * images):
        box = {
            "image_id": int(random.integers(1, images)),
            "category_id": int(random.integers(1, 4)),
            "bbox": random.uniform(10, 60, 4).tolist(),
        }
        boxes.append(box | {"id": number, "area": 50, "iscrowd": int(random.random() < 0.1)})
        for _ in range(random.integers(3)):
            moved = (box["bbox"] + random.uniform(-5, 5, 4)).tolist()
            found.append(box | {"bbox": moved, "score": round(random.random(), 1)})
    return {
        "images": [{"id": number} for number in range(images, 0, -1)],
        "categories": [{"id": number, "name": f"thing {number}"} for number in range(1, 5)],
        "annotations": boxes,
    }, found


def by_pycocotools(truth, found):
    known = COCO()
    known.dataset = copy.deepcopy(truth) | {"info": {}}
    known.createIndex()
    judge = COCOeval(known, known.loadRes(copy.deepcopy(found)), "bbox")
    judge.evaluate()
    judge.accumulate()
    judge.summarize()
    return judge


@pytest.fixture
def score(tmp_path):
    def write_and_score(truth, **models):
        for name, content in {"truth": truth, **models}.items():
            (tmp_path / f"{name}.json").write_text(json.dumps(content))
        return evalharness.score(*(tmp_path / f"{name}.json" for name in (*models, "truth")))

    return write_and_score


def values(model, *names):
    return [model.metrics["test"][name].value for name in names]


def test_the_published_figures(shared):
    folder = shared / "data" / "other"
    run = evalharness.score(folder / "coco_ground_truth.json", folder / "coco_detections.json")
    expected = pytest.approx([0.503647, 0.696973, 0.571667], abs=1e-6)
    assert values(run.models[0], "ap", "ap50", "ap75") == expected
    assert run.models[0].metrics["test"]["ap"].approximate
    flawless = run.models[0].details["test"].per_class["train"]["ap50"]
    assert flawless.value == pytest.approx(1)
    assert flawless.low == pytest.approx(proportion_confint(*[flawless.n] * 2, method="wilson")[0])
    assert evalharness.verify(run).ok


@pytest.mark.parametrize("seed", range(4))
def test_random_scenes_score_as_pycocotools_scores_them(score, seed):
    truth, found = scene(seed)
    judge, (model,) = by_pycocotools(truth, found), score(truth, found=found).models
    assert values(model, "ap", "ap50", "ap75") == pytest.approx(judge.stats[:3], abs=1e-9)
    by_class = [one["ap"].value for one in model.details["test"].per_class.values()]
    assert by_class == pytest.approx(judge.eval["precision"][:, :, :3, 0, -1].mean(axis=(0, 1)))


def test_a_weight_is_the_same_as_repeating_the_image(score):
    truth, found = scene(0)
    found = [box | {"score": place / 1000} for place, box in enumerate(found)]
    outcomes = read_predictions(score(truth, found=found)).outcomes("found", "test")
    weights = np.random.default_rng(0).integers(3, size=(1, len(outcomes)))
    pairs = zip(*(side.by_class(4) for side in _boxes(outcomes)), strict=True)
    weighted = np.nanmean([_class_precision(*pair, weights) for pair in pairs])
    repeated = outcomes.take(np.arange(len(outcomes)).repeat(weights[0]))
    assert weighted == pytest.approx(SCORERS["ap"].value(repeated))


def test_false_positives_misses_and_localisation_by_hand(score, tmp_path):
    def box(image, kind, left, **rest):
        return {"image_id": image, "category_id": kind, "bbox": [left, 0, 10, 10], **rest}

    truth = {
        "images": [{"id": number} for number in range(5)],
        "categories": [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}],
        "annotations": [box(image, 0, 0, id=image) for image in range(4)],
    }
    found = [
        box(0, 0, 3, score=0.9),  # IoU 7/13
        box(1, 0, 4, score=0.9),  # IoU 6/14
        box(2, 1, 0, score=0.9),  # the wrong class, ahead of the right one
        box(2, 0, 0, score=0.5),
        box(4, 0, 0, score=0.5),  # nothing is there
    ]
    run, names = score(truth, some=found, none=[]), ("false_positives", "misses")
    assert values(run.model("some"), *names, "localisation_error") == [3 / 5, 2 / 5, 3 / 4]
    assert values(run.model("none"), *names, "localisation_error", "ap") == [0, 4 / 5, 1, 0]
    exported = pd.read_csv(evalharness.export(run, tmp_path / "out.csv")).query("model == 'some'")
    assert exported.misses.tolist() == [0, 1, 0, 1, 0]
    assert exported.target.tolist() == [1, 1, 1, 1, 0]


def test_detectors_are_compared_and_gated_by_image(score, tmp_path):
    truth, found = scene(1, images=120)
    run = score(truth, old=found, new=found[::6])
    (change,) = evalharness.compare(run).differences
    expected = by_pycocotools(truth, found[::6]).stats[0] - by_pycocotools(truth, found).stats[0]
    assert change.low < change.value == pytest.approx(expected)
    assert change.high < 0
    policy = tmp_path / "policy.toml"
    policy.write_text(
        'candidate = "new"\nbaseline = "old"\nallow_unverified = true\n'
        '[[rules]]\nmetric = "ap50"\nnot_worse_by = 0.01\n'
    )
    assert evalharness.gate(run, policy).verdict == "fail"


def test_the_fingerprint_follows_the_true_boxes(score):
    truth, found = scene(0)
    first = score(truth, old=found).data.fingerprint
    truth["annotations"].reverse()
    assert score(truth, new=found[1:]).data.fingerprint == first
    truth["annotations"][0]["bbox"][0] += 1
    assert score(truth, old=found).data.fingerprint != first


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_id": 99}, "image_id the ground truth does not list .99"),
        ({"category_id": 0}, "category_id the ground truth does not list"),
        ({"bbox": [1, 2, -3, 4]}, "0.bbox.2"),
        ({"score": None}, "0.score"),
    ],
)
def test_a_bad_detection_is_named(score, change, message):
    truth, found = scene(0)
    with pytest.raises(InputError, match=message):
        score(truth, found=[found[0] | change, *found])


def test_a_ground_truth_alone_is_refused(score):
    with pytest.raises(InputError, match="a list of detections"):
        score(scene(0)[0])


@pytest.mark.slow
def test_intervals_cover_the_truth():
    for covers, _, difference_covers in coverage(150, 3, trials=150, population=40_000).values():
        assert min(covers, difference_covers) >= 0.9


def test_a_format_1_run_pairs_with_a_new_one_on_the_same_images(score, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (stored,) = (Path(make.__file__).parent / "v1").glob("*-detection")
    old = evalharness.load_run(shutil.copytree(stored, tmp_path / "old" / stored.name))
    truth, found = (json.loads(Path(name).read_text()) for name in make.boxes())
    new = score(truth, fewer=found[1:])
    assert new.data.fingerprint == old.data.fingerprint
    for run in (old, new):
        assert {"target", "prediction"}.isdisjoint(read_predictions(run).frame)
    (change,) = evalharness.compare(old, new).differences
    before, after = (by_pycocotools(truth, boxes).stats[0] for boxes in (found, found[1:]))
    assert change.value == pytest.approx(after - before) != 0

    truth["annotations"][0]["bbox"][0] += 1
    moved = evalharness.compare(old, score(truth, fewer=found))
    assert not moved.differences and "different targets to 1 items: 0" in moved.differs[0]
    truth["categories"].append({"id": 0, "name": "circle"})
    assert "different classes" in evalharness.compare(old, score(truth, fewer=found)).differs[0]
