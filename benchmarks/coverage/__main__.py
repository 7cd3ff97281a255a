"""Print the tables of docs/statistics.md, and exit 1 if a target is missed.

Name parts to run only those: python -m benchmarks.coverage counts power
"""

import sys
import time
from functools import partial
from itertools import product

import numpy as np

from benchmarks.coverage import real, retrains, series
from benchmarks.coverage.advice import advice
from benchmarks.coverage.grid import GRID, HARD, each
from benchmarks.coverage.power import costs, same_model
from benchmarks.coverage.rivals import rivals
from benchmarks.coverage.trials import misses
from evalharness.scoring import SCORERS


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


def report_hard(part):
    cells = HARD[part](batch=300)
    kinds = {"one model": False, "paired": True}
    split = {name: [one for one in cells if one.paired == kind] for name, kind in kinds.items()}
    rows = [[part, name, str(len(own)), *summary(own)] for name, own in split.items() if own]
    print_table(["populations", "figure", "cells", "mean", "lowest", "at margin"], rows)
    return misses(cells)


def report_strict(alpha=0.003, samples=1000):
    """Too few samples to hold one cell to so small an alpha, so the cells are pooled."""
    rows = []
    for part, make in HARD.items():
        cells = make(batch=samples, most=samples, alpha=alpha, kinds=[True])
        rates = [cell.false_pass() for cell in cells if cell.firm]
        rows.append([part, f"{np.mean(rates):.2%}", f"{max(rates):.1%}"])
    print_table([f"alpha {alpha}", "at margin: mean", "highest"], rows)
    return []


def report_looser(alpha=0.06):
    """What shorter intervals would gain in power, and lose on a retrain that ruins a few items."""
    cells = HARD["ruined"](batch=300, alpha=alpha)
    row = [str(alpha), costs(alpha)[0][-1][4], summary(cells)[-1]]
    print_table(["alpha", "items", "ruined: at margin"], [row])
    return []


def report_limit():
    """What no interval can know of: rare errors or groups far larger than any seen, classes with a
    row or two, and slow drift."""
    world = retrains.ruined(retrains.refitted_regression(0.98), 0.01, "blank")
    cells = each(world, "rmse", (100, 300, 1000), batch=1000, most=1000, kinds=[True])
    world = retrains.ruined(retrains.refitted_regression(0.98, "clusters"), 0.01, "blank")
    cells += each(world, "rmse", (1000, 3000), batch=1000, most=1000, kinds=[True])
    world = retrains.rare_large_groups()
    cells += each(world, "score", (260, 780), batch=1000, most=1000, kinds=[True])
    world = retrains.forgetful(retrains.many_classes(40, 1.2), kept=20)
    cells += each(world, "macro_f1", (500, 1000), batch=3000, most=3000, kinds=[True])
    cells += each(series.bikes(shuffled=False), "mae", [3000], batch=300, most=300)
    rows = [[one.world, one.grouping, str(one.n), *summary([one])[1:]] for one in cells]
    print_table(["population", "groups", "n", "coverage", "at margin"], rows)
    return []


def report_rivals():
    rare = real.retrain("Default", "logistic")
    cases = [(real.mmlu_pro(), "accuracy"), (real.mmlu_pro(), "macro_f1")]
    cases += [(rare, "f1"), (rare, "pr_auc"), (rare, "log_loss")]
    cases += product(map(real.regression, ("randhie", "wine")), ("rmse", "mae"))
    cases += [(real.forests("flights"), "rmse"), (real.forests("adult"), "log_loss")]
    rows = []
    for world, name in cases:
        covered, widths = rivals(world, SCORERS[name], 1000)
        figures = *(f"{one:.0%}" for one in covered), f"{widths[0] / widths[1]:.2f}"
        rows.append([world.name, f"`{name}`", *figures])
    print_table(["population", "metric", "coverage", "BCa's", "width over BCa's"], rows)
    return []


def report_power():
    rows, missed = costs()
    print_table(["population", "n", "metric", "usual test", "items", "at margin", "usual"], rows)
    header = ["population", "true change", "itself passes", "retrain passes", "by DeLong"]
    print_table(header, same_model())
    return missed


def report_advice():
    rows, missed = advice()
    header = ["population", "groups", "metric", "room", "pilot", "advice"]
    print_table([*header, "passes: ÷ 1.5", "as advised", "times 1.5"], rows)
    return missed


def report_grid(part):
    report(cells := GRID[part]())
    return misses(cells)


PARTS = {
    **{part: partial(report_grid, part) for part in GRID},
    **{part: partial(report_hard, part) for part in HARD},
    "strict": report_strict,
    "looser": report_looser,
    "limit": report_limit,
    "rivals": report_rivals,
    "power": report_power,
    "advice": report_advice,
}


def main(parts):
    missed = [miss for part in parts for miss in PARTS[part]()]
    print("\n".join(missed) or "Every target is met.")
    print(f"{time.process_time():.0f} s of CPU time")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or PARTS))
