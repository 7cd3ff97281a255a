"""What the gate's caution costs, beside the usual one-sided 5% test on the same samples."""

from functools import partial
from itertools import islice, product

import numpy as np
from scipy import stats

from benchmarks.coverage import real, retrains
from benchmarks.coverage.rivals import bca, delong, paired_t
from evalharness.core import ALPHA
from evalharness.scoring import SCORERS

SAMPLES = 1000
MEAN_COST, COST = 1.4, 2.2
NO_PASS = -1e9, 1e9


def cells():
    rare, classes = retrains.rare_positives(0.015, 0.81), retrains.many_classes(40, 1.2)
    return [
        (rare, 2000, "roc_auc", delong),
        (rare, 2000, "pr_auc", bca),
        (rare, 2000, "f1", bca),
        (retrains.rare_positives(0.015, 0.98), 2000, "roc_auc", delong),
        (classes, 2000, "macro_f1", bca),
        (classes, 500, "macro_f1", bca),
        (real.regression("randhie"), 1000, "rmse", bca),
        (real.regression("randhie"), 1000, "mae", bca),
        (retrains.epochs(5), 200, "accuracy", paired_t),
        (retrains.epochs(10), 50, "accuracy", paired_t),
    ]


def gate(scorer, candidate, baseline, alpha=ALPHA):
    found = scorer.difference(candidate, baseline, alpha)
    return NO_PASS if found.approximate else (found.low, found.high)


def trial(world, n, metric, test, samples=SAMPLES):
    """The margin that the candidate clears four times in five, and its passes at the margin.

    The margin is measured from the true difference, as if the candidate were truly equal.
    """
    scorer = SCORERS[metric]
    truth = scorer.value(world.candidate) - scorer.value(world.baseline)
    low, high = np.transpose([test(scorer, *pair) for pair in islice(world.samples(n), samples)])
    margins = truth - low if scorer.higher_is_better else high - truth
    return np.quantile(margins, 0.8), np.mean(margins < 0)


def costs(alpha=ALPHA):
    """The table's rows, and a sentence for each target missed. Items go as the margin squared."""
    rows, ratios, missed = [], [], []
    for world, n, metric, usual in cells():
        (ours, passes), (theirs, their_passes) = (
            trial(world, n, metric, test) for test in (partial(gate, alpha=alpha), usual)
        )
        ratios.append((ours / theirs) ** 2)
        figures = f"{ratios[-1]:.2f}", f"{passes:.1%}", f"{their_passes:.1%}"
        rows.append([world.name, f"{n:,}", f"`{metric}`", usual.__doc__, *figures])
    mean = stats.gmean(ratios)
    if mean > MEAN_COST or max(ratios) > COST:
        missed.append(f"The gate needs {mean:.2f} times the items, and {max(ratios):.2f} at worst")
    return [*rows, ["geometric mean", "", "", "", f"{mean:.2f}", "", ""]], missed


def same_model(margin=0.01, n=1500, samples=300):
    """How often a real model's AUC is "not worse" than its own and its last version's."""
    scorer, rows = SCORERS["roc_auc"], []
    for name, learner in product(("Default", "Caravan", "bank"), ("logistic", "boosting")):
        world = real.retrain(name, learner)
        lows = [
            [gate(scorer, new, new)[0], gate(scorer, new, old)[0], delong(scorer, new, old)[0]]
            for new, old in islice(world.samples(n), samples)
        ]
        change = scorer.value(world.candidate) - scorer.value(world.baseline)
        passes = np.mean(np.array(lows) > -margin, 0)
        rows.append([world.name, f"{change:+.4f}", *(f"{one:.0%}" for one in passes)])
    return rows
