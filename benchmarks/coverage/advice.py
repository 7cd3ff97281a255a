"""Whether the advice on sample size is right to within a factor."""

from itertools import islice

import numpy as np

from benchmarks.coverage import real, retrains, worlds
from evalharness.scoring import SCORERS
from evalharness.stats import HALF, items_needed

FACTOR = 1.5


def cases():
    """A world, a metric, how far inside its margin the candidate truly is, and a pilot's size."""
    rare = retrains.rare_positives(0.015, 0.98)
    errors, refitted = worlds.regression, retrains.refitted_regression
    return [
        (rare, "roc_auc", 0.01, 1500),
        (rare, "sensitivity", 0.1, 1500),
        (real.retrain("Default", "logistic"), "roc_auc", 0.001, 1500),
        (real.retrain("Default", "logistic"), "accuracy", 0.002, 500),
        (real.retrain("bank", "boosting"), "f1", 0.02, 500),
        (real.regression("randhie"), "rmse", 0.1, 500),
        (real.mmlu_pro(), "accuracy", 0.02, 500),
        (retrains.many_classes(40, 1.2), "macro_f1", 0.03, 500),
        (worlds.classification(0.9, 2, 9, "clusters"), "accuracy", 0.02, 500),
        (real.retrain("bank", "boosting"), "log_loss", 0.003, 500),
        (real.forests("adult"), "log_loss", 0.008, 500),
        (real.forests("flights"), "rmse", 0.3, 500),
        (real.regression("wine"), "rmse", 0.03, 300),
        (real.regression("randhie"), "mae", 0.05, 500),
        (errors("normal", "none"), "rmse", 0.03, 300),
        (errors("normal", "clusters"), "rmse", 0.05, 600),
        (errors("normal", "subjects"), "mae", 0.06, 600),
        (errors("log-normal", "none"), "rmse", 0.15, 300),
        (errors("log-normal", "none"), "rmse", 0.1, 1000),
        (errors("log-normal", "none"), "mae", 0.04, 300),
        (errors("t with 5 degrees", "none"), "rmse", 0.06, 300),
        (errors("t with 3 degrees", "none"), "rmse", 0.2, 300),
        (errors("t with 3 degrees", "none"), "mae", 0.04, 300),
        (refitted(0.98), "rmse", 0.02, 300),
        (refitted(0.98), "mae", 0.01, 300),
        (refitted(0.98, "copies"), "rmse", 0.02, 500),
        (refitted(0.98, "subjects"), "rmse", 0.08, 1000),
        (refitted(0.98, "clusters"), "rmse", 0.05, 600),
        (refitted(0.98, "clusters"), "rmse", 0.05, 2000),
        (refitted(0.98, "clusters"), "mae", 0.03, 600),
        (refitted(0.9, "clusters"), "rmse", 0.08, 600),
        (worlds.score("log-normal cost", "none"), "score", 0.1, 300),
        (worlds.score("rare harm", "none"), "score", 0.005, 300),
        (retrains.epochs(5), "accuracy", 0.015, 300),
        (worlds.classification(0.99, 2, 1, "none"), "accuracy", 0.01, 300),
        (worlds.classification(0.9, 2, 9, "subjects"), "f1", 0.08, 600),
        (retrains.rare_positives(0.05, 0.98, "clusters"), "roc_auc", 0.01, 1000),
    ]


def checked(world, metric, room, n, samples=400):
    """The median advice of 50 pilots, and the pass rates with that many rows, less and more."""
    scorer = SCORERS[metric]
    truth = scorer.value(world.candidate) - scorer.value(world.baseline)
    margin = truth - room if scorer.higher_is_better else truth + room

    def advice(pair):
        found, half = scorer.difference(*pair), scorer.difference(*pair, HALF)
        return items_needed(found, margin, half=half, truth=truth) * n / found.n

    def passes(pair):
        found = scorer.difference(*pair)
        return found.low > margin if scorer.higher_is_better else found.high < margin

    rows = round(np.median([advice(pair) for pair in islice(world.samples(n), 50)]))
    sizes = round(rows / FACTOR), rows, round(rows * FACTOR)
    return rows, [np.mean([*map(passes, islice(world.samples(size), samples))]) for size in sizes]


def advice():
    """The table's rows, and a sentence for each case in which 80% is not between those rates."""
    rows, missed = [], []
    for world, metric, room, n in cases():
        advised, rates = checked(world, metric, room, n)
        figures = f"{room:g}", f"{n:,}", f"{advised:,}", *(f"{rate:.0%}" for rate in rates)
        rows.append([world.name, world.grouping, f"`{metric}`", *figures])
        if not rates[0] <= 0.8 <= rates[-1]:
            case = f"{metric} ({world.name}; groups: {world.grouping})"
            missed.append(f"The advice for {case} is out by over {FACTOR} times")
    return rows, missed
