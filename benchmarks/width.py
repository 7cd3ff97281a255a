"""Each command, as a process and with its defaults, on tables of awkward shapes.

Times are processor seconds, with start-up and workers.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.processes import DATA, run_command
from benchmarks.scaling import table_of

POLICY = 'baseline = "dummy"\n[[rules]]\nmetric = "accuracy"\nnot_worse_by = 0.02\n'
COMMANDS = [
    "audit table.csv",
    "run table.csv --jobs 2",
    "test latest --jobs 2",
    "compare latest",
    "gate latest --policy policy.toml",
    "verify latest",
    "report latest --out report.html",
    "export latest --split test --out answers.csv",
    "analyse latest --jobs 2",
    "score answers.csv",
]


def wide():
    X = np.random.default_rng(0).normal(size=(400, 5000)).round(3)
    return pd.DataFrame(X).add_prefix("x").assign(target=np.where(X[:, :5].sum(1) > 0, "a", "b"))


def text():
    file = DATA / "csv/SMSSpamCollection"
    return pd.read_csv(file, sep="\t", quoting=3, names=["target", "message"])


def many_classes():
    random = np.random.default_rng(0)
    y = random.integers(300, size=9000)
    X = random.normal(size=(300, 20))[y] + random.normal(size=(9000, 20))
    return pd.DataFrame(X).round(3).add_prefix("x").assign(target=[f"c{code}" for code in y])


TABLES = {
    "5,000 columns": wide,
    "text": text,
    "300 classes": many_classes,
    "million rows": lambda: table_of(1_000_000),
}


def measure():
    rows = [{"work": words.split()[0]} for words in COMMANDS]
    for name, make in TABLES.items():
        with TemporaryDirectory() as folder:
            make().to_csv(Path(folder) / "table.csv", index=False)
            (Path(folder) / "policy.toml").write_text(POLICY)
            for row, words in zip(rows, COMMANDS, strict=True):
                command = [sys.executable, "-m", "evalharness", *words.split()]
                # A gate that fails or is inconclusive has still done its work.
                cost = run_command(command, folder, exits=(0, 1, 3))[1]
                row[name] = cost.processor_seconds
    return rows
