"""A default `run`, as a process, beside a GridSearchCV script with the same pipelines and grids.

Both read one CSV file and use two workers. The script is handed our split, and has no audit,
intervals or record to make. Its AdaBoost is scikit-learn's own. Memory is the peak of the resident
sizes of each side's processes, summed. The rerun adds `delta-rule` to a finished run.
"""

import json
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.utils.validation import has_fit_parameter

from benchmarks.processes import DATA, run_command
from benchmarks.tuning import TOLERANCE, peer_search
from evalharness import Task
from evalharness.data import load_dataset, make_split
from evalharness.data.readers import read_table
from evalharness.learners import Shape, resolve_learner

SCRIPT = Path(__file__).with_name("grid_search_script.py")
SCORING = {"rmse": "neg_root_mean_squared_error", "macro_f1": "f1_macro", "roc_auc": "roc_auc"}


def tables():
    adult = read_table(DATA / "csv/adult.data").frame.add_prefix("c")
    yield "adult", adult.rename(columns={"c15": "target"})
    bikes = read_table(DATA / "csv/bike_hour.csv").frame
    yield (
        "bike_hour",
        bikes.drop(columns=["casual", "registered"]).rename(columns={"cnt": "target"}),
    )
    X, y = make_classification(8000, 30, n_informative=10, n_classes=4, random_state=0)
    yield "generated", pd.DataFrame(X).round(4).add_prefix("x").assign(target=y)


def plan_for(file, names, metric):
    task = Task(data=file)
    split = make_split(dataset := load_dataset(task), task.split)
    features, rows = dataset.frame[dataset.features], split.development
    shape = Shape.of(features.take(rows), dataset.problem, len(split.folds[0][0]))
    units = pd.Series(pd.factorize(dataset.units[rows])[0], rows).reindex(features.index).to_numpy()
    learners = {}
    for name in names:
        pipeline, grid = peer_search(resolve_learner(name, shape), shape.kind)
        grouped = has_fit_parameter(pipeline[-1], "groups")
        learners[name] = (pipeline, grid, {"model__groups": units} if grouped else {})
    return {
        "file": file,
        "types": dict.fromkeys(features.select_dtypes("category"), "category"),
        "dates": list(features.select_dtypes("datetime")),
        "features": dataset.features,
        "target": dataset.target,
        "scoring": SCORING[metric],
        "folds": [(rows[fitted], rows[scored]) for fitted, scored in split.folds],
        "learners": learners,
    }


def compare_on(name, frame, folder):
    frame.to_csv(file := folder / "table.csv", index=False)
    command = [sys.executable, "-m", "evalharness", "run", file, "--jobs", 2, "--json"]
    command += ["--log-dir", folder]
    printed, ours = run_command(command, folder)
    run = json.loads(printed)
    scores = {m["name"]: m["metrics"]["validation"][run["metric"]]["value"] for m in run["models"]}
    printed, again = run_command(
        [*command, "--learners", ",".join([*scores, "delta-rule"])], folder
    )
    old = json.loads(printed)["models"][:-1]

    (folder / "plan").write_bytes(pickle.dumps(plan_for(file, scores, run["metric"])))
    printed, peer = run_command([sys.executable, SCRIPT, folder / "plan"], folder)
    gaps = {n: abs(scores[n] - value) / max(value, 1) for n, value in json.loads(printed).items()}
    return {
        "input": f"{name} ({len(frame):,})",
        "ours": ours.seconds,
        "peer": peer.seconds,
        "ratio": peer.seconds / ours.seconds,
        "agrees": all(gap <= TOLERANCE.get(name, 1e-6) for name, gap in gaps.items()),
        "largest gap": "{1:.1g} ({0})".format(*max(gaps.items(), key=lambda pair: pair[1])),
        "our MB": round(ours.megabytes),
        "peer MB": round(peer.megabytes),
        "rerun": again.seconds,
        "refitted": sum(len(model["candidates"]) - model["cached_fits"] for model in old),
    }


def measure():
    rows = []
    for name, frame in tables():
        with TemporaryDirectory() as folder:
            rows.append(compare_on(name, frame, Path(folder)))
    return rows
