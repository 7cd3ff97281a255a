"""Print the tables of docs/statistics.md, and exit 1 if a target is missed.

Name parts to run only those: python -m benchmarks.coverage counts rivals
"""

import sys
import time
from itertools import product

import numpy as np

from benchmarks.coverage import worlds
from benchmarks.coverage.rivals import rivals
from benchmarks.coverage.trials import misses, simulate
from evalharness.scoring import SCORERS, Scorer

SIZES = (30, 100, 1000, 10_000)
ACCURACIES = (0.6, 0.9, 0.99)
SHAPES = ((2, 1), (2, 9), (5, 1), (10, 9))
STYLES = ("plain", "calibrated", "label noise", "hard")
RANKED_SHAPES = ((0.7, 2, 1), (0.97, 2, 1), (0.9, 2, 9), (0.9, 3, 3))
COUNTS = "accuracy sensitivity specificity precision f1 balanced_accuracy macro_f1 weighted_f1"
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


PARTS = {
    "counts": lambda: run(worlds.classification, label_grid(), f"{COUNTS} mcc kappa"),
    "probabilities": lambda: run(
        worlds.confidence, ranked_grid(), "roc_auc pr_auc log_loss brier ece", (30, 100, 1000)
    ),
    "numbers": lambda: (
        run(worlds.regression, product(worlds.NOISES), "rmse mae r2", (30, 50, *SIZES[1:]))
        + run(worlds.score, product(worlds.SCORES), "score")
    ),
    "resampled": lambda: run(
        worlds.regression, [("log-normal",)], "resampled", (30, 100, 500), most=400
    ),
}


def print_table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def summary(cells):
    """Over the intervals that carry no mark: mean and lowest coverage, and most false passes."""
    firm = [cell for cell in cells if cell.firm]
    return [
        f"{np.mean([cell.coverage(first=True) for cell in firm]):.1%}",
        f"{min(cell.coverage() for cell in firm):.1%}",
        f"{max(cell.false_pass() for cell in firm):.1%}",
    ]


def width(cells, n):
    widths = [cell.width() for cell in cells if cell.n == n and cell.grouping == "none"]
    return f"{np.mean(widths):.3f}" if widths else ""


def report(cells):
    rows = []
    for name in dict.fromkeys(cell.scorer.name for cell in cells):
        own = [cell for cell in cells if cell.scorer.name == name]
        alone, paired = ([cell for cell in own if cell.paired == kind] for kind in (False, True))
        widths = [width(alone, n) for n in (100, 1000)]
        rows.append([f"`{name}`", *summary(alone), *widths, *summary(paired), width(paired, 1000)])
    figures = ["mean", "lowest", "at margin"]
    header = ["metric", *figures, "width, n=100", "n=1,000", "paired: mean", *figures[1:], "width"]
    print_table(header, rows)


def report_rivals():
    labels = [worlds.classification(*settings, "none") for settings in label_grid()]
    families = {
        "accuracy": labels,
        "macro_f1": labels,
        "log_loss": [worlds.confidence(*settings, "none") for settings in ranked_grid()],
        "rmse": [worlds.regression(noise, "none") for noise in worlds.NOISES],
        "score": [worlds.score(name, "none") for name in worlds.SCORES],
    }
    rows = []
    for (name, family), n in product(families.items(), (30, 100, 1000)):
        found = np.array([rivals(world, SCORERS[name], n) for world in family])
        figures = [
            f"{covered.mean():.0%}, {covered.min():.0%}, {widths.mean():.3f}"
            for covered, widths in found.T
        ]
        rows.append([f"`{name}`", f"{n:,}", *figures])
    print_table(["metric", "n", "evalharness", "± 1.96 se", "percentile bootstrap"], rows)


def main(parts):
    missed = []
    for part in parts:
        if part == "rivals":
            report_rivals()
        else:
            cells = PARTS[part]()
            report(cells)
            missed += misses(cells)
    print("\n".join(missed) or "Every target is met.")
    print(f"{time.process_time():.0f} s of CPU time")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or [*PARTS, "rivals"]))
