"""Makes one small run of each kind, with their ledger, in a new folder for a new format version.

    python -m tests.stored.make tests/stored/v2

Folders made by a released version are never made again. The data is made up here.
"""

import json
import os
import shutil
import sys
from pathlib import Path
from tempfile import gettempdir

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import evalharness
from tests.tables import table

POLICY = '[[rules]]\nmetric = "accuracy"\nat_least = 0.4\nby = "colour"\n'


def make_runs():
    Path("policy.toml").write_text(POLICY)
    table(200).to_csv("labels.csv", index=False)
    gated = evalharness.run("labels.csv", learners=["logistic"], policy="policy.toml", test=True)
    evalharness.analyse(gated)
    evalharness.gate(gated)
    public = evalharness.generate_key("release.key")
    evalharness.sign(gated, "release.key")
    shutil.copy(public, "logs")

    numbers = table(seed=1).assign(target=lambda f: f.a + table(seed=2).a)
    evalharness.run(numbers, name="regression", learners=["linear"], test=True)
    evalharness.run(table(seed=3), name="sealed", learners=["naive-bayes"])
    evalharness.run(table(seed=4), name="clusters", kind="clustering", learners=["hierarchical"])
    evalharness.run("play-tennis")
    old = table(seed=5)
    fitted = {"incumbent": LogisticRegression().fit(old[["a", "b"]], old.target)}
    evalharness.run(table(seed=6), name="fitted", fitted=fitted, test=True)
    evalharness.run("arithmetic", model="mockllm/model", limit=3, test=True)

    answers = pd.DataFrame({"id": range(120), "target": old.target})
    said = {name: answers.assign(prediction=np.where(old[name] > 0, "yes", "no")) for name in "ab"}
    evalharness.score(said, name="imported")
    evalharness.score(*boxes(), name="detection")
    evalharness.study(participants(), control="control")


def boxes():
    truth = [
        {
            "id": n + 1,
            "image_id": n,
            "category_id": 1,
            "bbox": [n, 0, 9, 9],
            "area": 81,
            "iscrowd": 0,
        }
        for n in range(6)
    ]
    images, categories = [{"id": n} for n in range(6)], [{"id": 1, "name": "square"}]
    found = [
        {"image_id": n, "category_id": 1, "bbox": [2 * n, 0, 9, 9], "score": 0.9} for n in range(6)
    ]
    document = {"images": images, "categories": categories, "annotations": truth}
    Path("truth.json").write_text(json.dumps(document))
    Path("found.json").write_text(json.dumps(found))
    return "truth.json", "found.json"


def participants():
    random = np.random.default_rng(0)
    arm, pre = np.repeat(["control", "old", "new"], 30), random.integers(30, 60, 90)
    post = pre + np.repeat([0, 4, 8], 30) + random.integers(-9, 9, 90)
    checks = {"claims": 4, "accuracy": random.integers(2, 5, 90) / 4}
    return pd.DataFrame({"arm": arm, "pre": pre, "post": post, **checks})


if __name__ == "__main__":
    out, sys.argv[:] = Path(sys.argv[1]).resolve(), ["make.py"]
    (folder := Path(gettempdir()) / "example").mkdir()  # runs record their paths
    os.chdir(folder)
    os.environ["EVALHARNESS_LOG_DIR"] = "logs"
    make_runs()
    # A run verifies without these, and they would tie it to library versions.
    shutil.copytree("logs", out, ignore=shutil.ignore_patterns(".*", "models", "inspect"))
    shutil.rmtree(folder)
