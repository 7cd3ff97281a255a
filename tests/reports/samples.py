"""What the tests of reports are run on."""

import numpy as np
import pandas as pd

from tests.tables import table

FORMATS = ["html", "md", "model-card", "cyclonedx", "eee"]
HOSTILE = ["<script>alert(1)</script>", "a|b `c` {{7*7}}", "![x](http://example.org/x)", "*d* &lt;"]
CHEAP = {"learners": ["tree"], "grid": {"tree": {"max_depth": [1, 2]}}, "cv": 0, "jobs": 1}
POLICY = """# ``` </pre><script>alert(2)</script>
candidate = "tree"
baseline = "dummy"

[[rules]]
metric = "accuracy"
better_by = 0.01

[[rules]]
metric = "accuracy"
at_least = 0.5
by = "colour"
"""


def people():
    frame = table(1500)
    frame["target"] = frame["target"].map({"yes": HOSTILE[0], "no": HOSTILE[1]})
    frame["colour"] = np.where(frame["colour"] == "red", *HOSTILE[2:])
    return frame


def participants(rows=300):
    rng = np.random.default_rng(0)
    arm = rng.choice(["control", "old", HOSTILE[0]], rows)
    pre = rng.uniform(20, 60, rows)
    post = pre + 8 * (arm != "control") + rng.uniform(-5, 5, rows)
    accuracy = np.where(arm == "control", np.nan, rng.uniform(0.5, 1, rows))
    return pd.DataFrame({"arm": arm, "pre": pre, "post": post, "accuracy": accuracy})
