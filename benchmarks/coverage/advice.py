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
        (worlds.regression("normal", "none"), "rmse", 0.03, 300),
        (worlds.regression("log-normal", "none"), "rmse", 0.15, 300),
        (retrains.refitted_regression(0.98, "clusters"), "rmse", 0.05, 600),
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
        rows.append([world.name, f"`{metric}`", *figures])
        if not rates[0] <= 0.8 <= rates[-1]:
            missed.append(f"The advice for {metric} ({world.name}) is out by over {FACTOR} times")
    return rows, missed
