"""One learner on 12,000 rows, 50 columns and 5 folds, as a process, beside GridSearchCV.

That is past the kernel budget. The scripts and the check are those of `whole_run`. The metric is
accuracy, which is nearly the same whether the folds are pooled, as ours are, or averaged.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.scripts import against_grid_search, our_run, plan_for

GRIDS = {
    "svm": {"C": [0.1, 1, 10, 100], "gamma": [0.003, 0.01, 0.03]},
    "knn": {"n_neighbors": list(range(1, 34, 2))},
    "forest": {"n_estimators": [25, 50, 100, 200]},
    "adaboost": {"n_estimators": [25, 50, 100, 200]},
}


def compare_on(name, file):
    options = ["--learners", name, "--cv", 5, "--test-share", 0, "--metric", "accuracy"]
    for parameter, values in GRIDS[name].items():
        options += ["--grid", f"{name}.{parameter}={','.join(map(json.dumps, values))}"]
    run, ours = our_run(file, file.with_name(name), *options)
    return {"work": name, **against_grid_search(plan_for(file, run)[0], run, ours, file.parent)}


def measure():
    X, y = make_classification(12_000, 50, n_informative=15, random_state=1)
    with TemporaryDirectory() as folder:
        file = Path(folder, "table.csv")
        pd.DataFrame(X).round(4).add_prefix("x").assign(target=y).to_csv(file, index=False)
        return [compare_on(name, file) for name in GRIDS]
