"""`predict` on a million rows of 24 columns, and loading its model in a fresh process."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

import evalharness
from benchmarks.processes import run_command

LOAD = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"
PEER = "import pandas, sklearn.pipeline, sklearn.linear_model"


def table(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 20)).round(6)).add_prefix("x")
    levels = {"town": [" Ash", "Elm", "OAK"], "rate": ["17%", "2.5%"], "code": ["007", "012"]}
    frame = frame.assign(**{name: random.choice(cells, rows) for name, cells in levels.items()})
    return frame.assign(target=np.where(frame.x0 + random.normal(size=rows) > 0, "yes", "no"))


def measure():
    with TemporaryDirectory() as name:
        folder, rows = Path(name), table(1_000_000)
        run = evalharness.run(rows[:2000], learners=["logistic"], test=True, log_dir=name, jobs=1)
        csv.write_csv(pa.Table.from_pandas(rows), folder / "new.csv")
        rows.to_parquet(folder / "new.parquet")
        del rows
        predict = ["-m", "evalharness", "predict", run.path, "--out", "out.csv"]
        work = {file: [[*predict, file]] for file in ("new.csv", "new.parquet")}
        work["load the model"] = [["-c", LOAD, run.path / run.model("logistic").file]] * 3
        work["import pandas and scikit-learn"] = [["-c", PEER]] * 3
        costs = {
            title: [run_command([sys.executable, *words], folder)[1] for words in repeats]
            for title, repeats in work.items()
        }
    return [
        {"work": title, **vars(min(found, key=lambda cost: cost.seconds))}
        for title, found in costs.items()
    ]
