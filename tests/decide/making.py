"""Runs, policies and edits for the tests of decisions."""

import json

import numpy as np
import pandas as pd

import evalharness
from evalharness.core.digests import digest_of, file_digest

POLICY = """
candidate = "logistic"
baseline = "naive-bayes"

[[rules]]
metric = "accuracy"
not_worse_by = 0.1

[[rules]]
metric = "accuracy"
at_least = 0.6
by = "sex"
"""
CHEAP = {
    "learners": ["logistic", "naive-bayes"],
    "grid": {"logistic": {"C": [1.0]}},
    "jobs": 1,
    "cv": 0,
}


def people(rows=1000):
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, rows)).round(4)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "sex": random.choice(["f", "m"], rows),
            "target": np.where(x + random.normal(size=rows) * 0.7 > 0.3, "yes", "no"),
        }
    )


def graded(**models):
    """A long table in which each model is right (1), wrong (0) or silent (None) on each item."""
    return pd.concat(
        pd.DataFrame(
            {
                "id": [f"i{item}" for item in range(len(marks))],
                "model": name,
                "target": ["ab"[item % 2] for item in range(len(marks))],
                "prediction": [
                    None if mark is None else "ab"[(item + 1 + mark) % 2]
                    for item, mark in enumerate(marks)
                ],
            }
        )
        for name, marks in models.items()
    ).reset_index(drop=True)


def gate(run, rule, head='candidate = "new"\nbaseline = "old"\nallow_unverified = true', **options):
    path = run.path.parent / "policy.toml"
    path.write_text(f"{head}\n[[rules]]\n{rule}\n")
    return evalharness.gate(run.path, path, **options)


def edit_record(run, change, redo_digests=False):
    path = run.path / "run.json"
    document = json.loads(path.read_text())
    change(document)
    if redo_digests:
        present = [name for name in document["files"] if (run.path / name).exists()]
        document["files"] |= {name: file_digest(run.path / name) for name in present}
        del document["digest"]
        document["digest"] = digest_of(document)
    path.write_text(json.dumps(document))


def statuses(verification):
    return {check.name: check.status for check in verification.checks}
