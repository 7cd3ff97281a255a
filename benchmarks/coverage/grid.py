"""Which metrics are simulated on which populations, and at what sizes."""

from itertools import product

import numpy as np

from benchmarks.coverage import real, retrains, series, worlds
from benchmarks.coverage.trials import simulate
from evalharness.scoring import SCORERS, Scorer

SIZES = (30, 100, 1000, 10_000)
ACCURACIES = (0.6, 0.9, 0.99)
SHAPES = ((2, 1), (2, 9), (5, 1), (10, 9))
STYLES = ("plain", "calibrated", "label noise", "hard")
RANKED_SHAPES = ((0.7, 2, 1), (0.97, 2, 1), (0.9, 2, 9), (0.9, 3, 3))
COUNTS = "accuracy sensitivity specificity precision f1 balanced_accuracy macro_f1 weighted_f1"
BINARY, ERRORS = "accuracy f1 roc_auc pr_auc log_loss brier ece", "rmse mae r2"
RESAMPLED = Scorer(
    "resampled",
    "Median absolute error",
    ("regression",),
    lambda outcomes: np.median(np.abs(outcomes.prediction - outcomes.target)),
    higher_is_better=False,
    bounds=(0, np.inf),
)


def run(make, grid, names, sizes=SIZES, **effort):
    """Every world of the grid under every grouping. The costly largest size takes them in turn."""
    cells = []
    for row, settings in enumerate(grid):
        for column, grouping in enumerate(worlds.GROUPINGS):
            world = make(*settings, grouping)
            scorers = [SCORERS.get(name, RESAMPLED) for name in names.split()]
            fitting = [one for one in scorers if not one.misfit(world.candidate.problem)]
            turn = (row + row // 4) % len(worlds.GROUPINGS) == column
            cells += simulate(world, fitting, [n for n in sizes if n < 10_000 or turn], **effort)
    return cells


def label_grid():
    return [(accuracy, *shape) for accuracy, shape in product(ACCURACIES, SHAPES)]


def ranked_grid():
    return [(style, *shape) for style, shape in product(STYLES, RANKED_SHAPES)]


def each(world, names, sizes, **effort):
    return simulate(world, [SCORERS[name] for name in names.split()], sizes, **effort)


def retrained(**effort):
    """The populations on which power is measured."""
    cells = each(retrains.many_classes(40, 1.2), "macro_f1", (500, 2000), **effort)
    for correlation in 0.81, 0.98:
        cells += each(retrains.rare_positives(0.015, correlation), BINARY, [2000], **effort)
    for count, n in (5, 200), (10, 50):
        cells += each(retrains.epochs(count), "accuracy", [n], **effort)
    return cells


def damaged(**effort):
    """A retrain that ruins a few items, against the model before it."""
    cells, effort = [], effort | {"kinds": [True]}
    for share in 0.01, 0.02, 0.04:
        for how, (positives, n) in product(("wrong", "blank"), ((0.015, 2000), (0.3, 200))):
            world = retrains.ruined(retrains.rare_positives(positives, 0.98), share, how)
            cells += each(world, BINARY, [n], **effort)
        world = retrains.ruined(retrains.refitted_regression(0.98), share, "wrong")
        cells += each(world, ERRORS, (100, 1000), **effort)
        for grouping in "clusters", "subjects":
            world = retrains.ruined(retrains.refitted_regression(0.98, grouping), share, "wrong")
            cells += each(world, ERRORS, (1000, 3000), **effort)
        world = retrains.ruined(retrains.unchanged(retrains.many_classes(40, 1.2)), share, "wrong")
        cells += each(world, "accuracy macro_f1", (100, 500), **effort)
    return cells


def predicted(**effort):
    cells = each(real.mmlu_pro(), "accuracy macro_f1", (100, 1000), **effort)
    for name in "randhie", "wine":
        cells += each(real.regression(name), ERRORS, (100, 1000), **effort)
    for name, learner in product(("Caravan", "Default", "bank"), ("logistic", "boosting")):
        cells += each(real.retrain(name, learner), BINARY, (300, 1500), **effort)
    return cells


def held_out(**effort):
    """Real predictions on which no constant was chosen."""
    effort |= {"batch": 1000}  # a metric has two cells here, too few for a mean from 300 samples
    cells = each(real.forests("flights"), ERRORS, (100, 1000), **effort)
    cells += each(real.forests("adult"), BINARY, (300, 1500), **effort)
    cells += each(real.forests("digits"), "accuracy macro_f1 log_loss", (100, 1000), **effort)
    models = real.mmlu_pro("Mixtral-8x7B-Instruct-v0.1", "Mixtral-8x7B-v0.1")
    return cells + each(models, "accuracy macro_f1", (100, 1000), **effort)


def in_time(**effort):
    cells = each(series.tracked(), ERRORS, (200, 600), **effort)
    cells += each(series.bikes(), ERRORS, [3000], **effort)
    for memory, n in (0.5, 200), (0.8, 200), (0.95, 2000):
        cells += each(series.drifting_errors(memory), ERRORS, [n], **effort)
        cells += each(series.drifting_labels(memory), BINARY, [n], **effort)
    return cells


GRID = {
    "counts": lambda: run(worlds.classification, label_grid(), f"{COUNTS} mcc kappa"),
    "probabilities": lambda: run(
        worlds.confidence, ranked_grid(), "roc_auc pr_auc log_loss brier ece", (30, 100, 1000)
    ),
    "numbers": lambda: (
        run(worlds.regression, product(worlds.NOISES), ERRORS, (30, 50, *SIZES[1:]))
        + run(worlds.score, product(worlds.SCORES), "score")
    ),
    "resampled": lambda: run(
        worlds.regression, [("log-normal",)], "resampled", (30, 100, 500), most=400
    ),
}
HARD = {
    "retrains": retrained,
    "ruined": damaged,
    "real": predicted,
    "held-out": held_out,
    "time": in_time,
}
