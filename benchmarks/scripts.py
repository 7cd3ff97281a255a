"""Our `run` and the scikit-learn scripts that make the same search, each as a process.

All read one CSV file and use two workers. The scripts are handed our split, and have no audit,
intervals or record to make. Their AdaBoost is scikit-learn's own. `agrees` says that each candidate
that finished the race has the score that GridSearchCV gives it. HalvingGridSearchCV refits and
tests its winner, so it is set beside `run --test`. Memory is the peak of the resident sizes of each
side's processes, summed.
"""

import json
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.utils.validation import has_fit_parameter

from benchmarks.processes import run_command
from benchmarks.tuning import TOLERANCE, peer_search
from evalharness import Task
from evalharness.data import load_dataset, make_split
from evalharness.learners import Shape, estimate_seconds, resolve_learner, with_grid

SCORING = {
    "rmse": "neg_root_mean_squared_error",
    "macro_f1": "f1_macro",
}


def our_run(file, logs, *options):
    """Its record and its cost."""
    command = [sys.executable, "-m", "evalharness", "run", file, "--target", "target", "--jobs", 2]
    printed, cost = run_command([*command, "--json", "--log-dir", logs, *options], file.parent)
    return json.loads(printed), cost


def peer_run(script, plan, folder):
    (folder / "plan").write_bytes(pickle.dumps(plan))
    command = [sys.executable, "-W", "ignore", Path(__file__).with_name(script), folder / "plan"]
    printed, cost = run_command(command, folder)
    return json.loads(printed), cost


def plan_for(file, run):
    """What a script needs to make the same search as this run, and our estimate of its seconds."""
    task = Task(data=file, target="target").with_options(**run["settings"]["split"])
    split = make_split(dataset := load_dataset(task), task.split)
    features, rows = dataset.frame[dataset.features], split.development
    shape = Shape.of(features.take(rows), dataset.problem, len(split.folds[-1][0]))
    units = pd.Series(pd.factorize(dataset.units[rows])[0], rows).reindex(features.index).to_numpy()
    ours = [
        with_grid(resolve_learner(model["name"], shape), model["identity"]["grid"])
        for model in run["models"]
    ]
    learners = {}
    for learner in ours:
        pipeline, grid = peer_search(learner, shape.kind)
        grouped = has_fit_parameter(pipeline[-1], "groups")
        learners[learner.name] = (pipeline, grid, {"model__groups": units} if grouped else {})
    plan = {
        "file": file,
        "types": dict.fromkeys(features.select_dtypes("category"), "category"),
        "dates": list(features.select_dtypes("datetime")),
        "features": dataset.features,
        "target": dataset.target,
        "scoring": SCORING.get(run["metric"], run["metric"]),
        "folds": [(rows[fitted], rows[scored]) for fitted, scored in split.folds],
        "development": rows,
        "test": np.flatnonzero(split.sealed),
        "learners": learners,
    }
    return plan, estimate_seconds(ours, shape, split.folds)


def scores_of(run, split):
    scored = (model for model in run["models"] if split in model["metrics"])
    return {model["name"]: model["metrics"][split][run["metric"]]["value"] for model in scored}


def test_score(run):
    return scores_of(run, "test")[run["selected"]]


def lead(run, other):
    sign = 1 if run["metrics"][run["metric"]]["higher_is_better"] else -1
    return 100 * sign * (test_score(run) - other) / other


def against_halving(plan, run, ours, folder):
    score, peer = peer_run("halving_script.py", plan, folder)
    return {
        "halving lead": lead(run, score),
        "halving ratio": peer.seconds / ours.seconds,
        "halving CPU ratio": peer.processor_seconds / ours.processor_seconds,
    }


def against_grid_search(plan, run, ours, folder):
    scores, peer = peer_run("grid_search_script.py", plan, folder)
    gaps = [
        (abs(one["score"] - score) / max(score, 1), model["name"])
        for model in run["models"]
        for one, score in zip(model["candidates"], scores[model["name"]], strict=True)
        if one["score"] is not None
    ]
    best = (min if run["metric"] == "rmse" else max)(np.concatenate([*scores.values()]))
    return {
        "ours": ours.seconds,
        "peer": peer.seconds,
        "ratio": peer.seconds / ours.seconds,
        "CPU ratio": peer.processor_seconds / ours.processor_seconds,
        "agrees": all(gap <= TOLERANCE.get(name, 1e-6) for gap, name in gaps),
        "largest gap": "{:.1g} ({})".format(*max(gaps)),
        "our best": scores_of(run, "validation")[run["selected"]],
        "peer's best": best,
        "our MB": round(ours.megabytes),
        "peer MB": round(peer.megabytes),
    }
