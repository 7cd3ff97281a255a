"""Makes one small run of each kind, with their ledger, in a new folder for a new format version.

    python -m tests.stored.make tests/stored/v2 make_runs
    python -m tests.stored.make tests/stored/v2-more make_more
    python -m tests.stored.make tests/stored/v2-release make_release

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
from tests.studies.scripted import judge, persuadee, persuader
from tests.tables import table

POLICY = '[[rules]]\nmetric = "accuracy"\nat_least = 0.4\nby = "colour"\n'
STUDY_POLICY = """candidate = "{}"
baseline = "{}"
allow_simulated = true
rules = [{{ metric = "persuasion", increase_at_most = 15 }}]
"""
RELEASE = """name = "two tables"
candidate = "logistic"
baseline = "dummy"

[[tasks]]
name = "weighted"
run = "weighted.csv"
options = { learners = ["logistic"], weight = "exposure", costs = { fn = 3, fp = 1 } }
rules = [{ metric = "selection_rate", by = "colour", gap_at_most = 0.5 }]

[[tasks]]
name = "staged"
run = "staged.csv"
options = { learners = ["logistic"] }
stop_early = true
rules = [{ metric = "accuracy", not_worse_by = 0.2 }]
"""
SCORER = """from evalharness import scorer


@scorer(higher_is_better=False, bounds=(0, 1))
def mistakes(target, prediction):
    return target != prediction
"""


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


def make_more():
    participants().to_csv("people.csv", index=False)
    people = evalharness.study("people.csv", control="control")
    Path("study.toml").write_text(STUDY_POLICY.format("new", "old"))
    evalharness.gate(people, "study.toml")
    shutil.copy(evalharness.generate_key("study.key"), "logs")
    evalharness.sign(people, "study.key")

    roles = {"persuadee": persuadee(), "checker": judge(), "personas": 1, "turns": 1}
    models = [persuader("old", 5, wrong=0.1), persuader("new", 6, wrong=0.2)]
    simulated = evalharness.run("persuasion", model=models, arguments=roles)
    Path("study.toml").write_text(STUDY_POLICY.format("mockllm/new", "mockllm/old"))
    evalharness.gate(simulated, "study.toml")

    Path("logs/mistakes.py").write_text(SCORER)
    Path("f1.toml").write_text('[[rules]]\nmetric = "macro_f1"\nat_least = 0.3\n')
    table(500, seed=7).to_csv("own-scorer.csv", index=False)
    own = {"learners": ["logistic"], "scorers": ["logs/mistakes.py"], "policy": "f1.toml"}
    passed = evalharness.run("own-scorer.csv", **own, test=True, jobs=1)
    evalharness.gate(passed)
    evalharness.report(passed, "logs/report.md")
    shutil.copy(passed.path / passed.model("logistic").file, "logs")

    table(seed=8).to_csv("untested.csv", index=False)
    evalharness.run("untested.csv", learners=["logistic"], policy="f1.toml", jobs=1)


def make_release():
    """A signed and packed release, a judge checked by scripted labels, and several labels."""
    table(600, seed=10).assign(exposure=[1, 2, 3] * 200).to_csv("weighted.csv", index=False)
    table(1500, seed=11).to_csv("staged.csv", index=False)
    Path("release.toml").write_text(RELEASE)
    release = evalharness.release("release.toml").release
    shutil.copy(evalharness.generate_key("release.key"), "logs")
    evalharness.sign(release, "release.key")
    evalharness.pack(release, "logs/release.zip")

    truth, slip, drawn = np.random.default_rng(0).random((3, 200)) < [[0.6], [0.1], [0.3]]
    graded = pd.DataFrame({"score": 1 * (truth ^ slip), "human": np.where(drawn, truth, np.nan)})
    evalharness.score(graded, name="judged", human="human", bounds=(0, 1), higher_is_better=True)
    tags = table(seed=12).assign(up=lambda f: 1 * (f.a + table(seed=13).a > 0))
    evalharness.run(tags, name="tags", target="target,up", learners=["logistic"], test=True)


def make_guesses():
    """Runs that version 1 passed, each on a guess or on the wrong figure."""
    rows = np.arange(400)
    target = 1 * (rows < 210)
    tables = {
        "rarer": ({"target": target, "prediction": 1 * (rows < 84)}, "sensitivity", "at_least"),
        "kind": ({"target": rows % 3 - 1, "prediction": rows % 3 - 1}, "accuracy", "at_least"),
        "repeats": ({"question_id": rows // 40, "correct": rows >= 40}, "accuracy", "at_least"),
        "ece": (
            {"target": 1 * (rows % 10 < 1), "p_1": 0.49 + rows % 3 // 2 * 0.02},
            "ece",
            "at_most",
        ),
    }
    for name, (columns, metric, bound) in tables.items():
        rule = f'{{ metric = "{metric}", {bound} = {0.85 if bound == "at_least" else 0.25} }}'
        Path("p.toml").write_text(f'candidate = "model"\nallow_unverified = true\nrules = [{rule}]')
        evalharness.gate(evalharness.score(pd.DataFrame(columns), name=name), "p.toml")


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
    out, make, sys.argv[:] = Path(sys.argv[1]).resolve(), globals()[sys.argv[2]], ["make.py"]
    (folder := Path(gettempdir()) / "example").mkdir()  # runs record their paths
    os.chdir(folder)
    os.environ["EVALHARNESS_LOG_DIR"] = "logs"
    make()
    # A run verifies without these.
    bulky = shutil.ignore_patterns(".*", "models", "inspect", "*.jsonl", "__pycache__")
    shutil.copytree("logs", out, ignore=bulky)
    shutil.rmtree(folder)
