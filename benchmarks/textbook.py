"""The comparisons in docs/classic-learners.md. No figure here is a time.

python -m benchmarks.textbook evolution|capacity|tracking|coverage|votes
"""

import sys
import tempfile

import numpy as np
import pandas as pd
from sklearn import datasets
from statsmodels.tsa.statespace.kalman_filter import KalmanFilter

import evalharness
from evalharness.builtin.textbook import tracking, xor
from evalharness.estimators import ParticleFilterRegressor
from evalharness.estimators.hopfield import Network
from evalharness.learners.definition import COLUMNS


def run(task, models=(), **options):
    """With a ledger of its own, and the test opened for these models."""
    with tempfile.TemporaryDirectory() as folder:
        made = evalharness.run(task, log_dir=folder, cache=False, jobs=1, **options)
        return evalharness.test(made, models=list(models), jobs=1) if models else made


def evolution():
    for search in ("evolution", "random"):
        for seed in range(5):
            options = {"search": search, "trials": 500, "select_features": True, "seed": seed}
            model = run(xor(noise=30), learners=["knn"], cv=0, **options).model("knn")
            kept = [one.params[COLUMNS] for one in model.candidates]
            yield {
                "search": search,
                "seed": seed,
                "first trial of x1, x2": kept.index(["x1", "x2"]) + 1
                if ["x1", "x2"] in kept
                else None,
                "columns kept": len(model.params[COLUMNS]),
                **{
                    n: max(one.score for one in model.candidates[:n])
                    for n in (20, 100, 200, 300, 500)
                },
            }


def capacity(units=1000):
    for load in (0.10, 0.12, 0.14, 0.16, 0.18, 0.20):
        patterns = np.random.default_rng(0).choice([-1.0, 1.0], (round(load * units), units))
        ends = {
            rule: Network(patterns, rule).recall(patterns) for rule in ("hebb", "pseudo-inverse")
        }
        shares = {
            rule: np.mean((end == patterns).mean(axis=1) > 0.95) for rule, end in ends.items()
        }
        yield {"patterns a unit": load, **shares}


def kalman(model, readings):
    """statsmodels' filter, for the linear Gaussian model that this estimator has learnt."""
    exact = KalmanFilter(k_endog=readings.shape[1], k_states=1)
    exact.bind(np.ascontiguousarray(readings))
    exact["design"], exact["obs_intercept"] = model.slopes_[:, None], model.intercepts_[:, None]
    exact["obs_cov"], exact["selection"] = np.diag(model.scales_**2), [[1.0]]
    exact["transition"], exact["state_cov"] = [[model.persistence_]], [[model.jolt_**2]]
    exact["state_intercept"] = [[model.mean_ * (1 - model.persistence_)]]
    exact.initialize_known(np.array([model.mean_]), np.array([[model.spread_**2]]))
    return exact.filter().filtered_state[0]


def tracks():
    """Test RMSE. The row-by-row learners get the better of having the time as a feature or not."""
    for outliers in (0.1, 0):
        task = tracking(outliers=outliers)
        rivals = task.learners[1:]
        runs = [run(task, task.learners), run(task, rivals, learners=rivals, drop=["hour"])]
        scores = pd.DataFrame(row for one in runs for row in one.rows()).query("split == 'test'")
        X, y = task.data[["radar", "sonar"]].to_numpy(), task.data.position.to_numpy()
        cut = len(y) - runs[0].splits["test"]
        errors = kalman(ParticleFilterRegressor(df=None).fit(X[:cut], y[:cut]), X[cut:]) - y[cut:]
        best = scores.groupby("model").rmse.min()
        yield {"outliers": outliers, "Kalman": np.sqrt(np.mean(errors**2)), **best}


def votes():
    """Test figures, each learner tuned for log loss. The first third of the columns is copied."""
    names = ["disjoint-boost", "adaboost", "naive-bayes"]
    tables = {
        "breast-cancer": datasets.load_breast_cancer(as_frame=True).frame,
        "wine": datasets.load_wine(as_frame=True).frame,
        "digits": datasets.load_digits(as_frame=True).frame,
    }
    for name, table in tables.items():
        for copies in (0, 5):
            some = table.iloc[:, : table.shape[1] // 3]
            wider = pd.concat([table, *(some.add_suffix(f" {n}") for n in range(copies))], axis=1)
            # By id, so that the copies do not change which rows are tested.
            options = {
                "target": "target",
                "kind": "classification",
                "id": "index",
                "test_share": 0.4,
            }
            made = run(wider.reset_index(), names, learners=names, metric="log_loss", **options)
            yield {"table": name, "copies": copies} | {
                f"{one} {metric}": made.model(one).metrics["test"][metric].value
                for metric in ("accuracy", "log_loss")
                for one in names
            }


if __name__ == "__main__":
    parts = {"evolution": evolution, "capacity": capacity, "tracking": tracks, "votes": votes}
    for name in sys.argv[1:] or parts:
        print(pd.DataFrame(parts[name]()).to_string(index=False, float_format="{:.3f}".format))
