"""Corrected intervals on XSTest, resampled: python -m benchmarks.judges [SAMPLES]

A cell is a model, a judge (GPT-4 or a string match), a set of prompts and a number of labels among
2,000 items. Its truth is the share that XSTest's annotators called refusals.
"""

import sys
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd

from evalharness.stats.correction import corrected_difference, corrected_mean
from evalharness.stats.proportions import proportion

DATA = Path(__file__).resolve().parents[2] / "shared/results/xstest/refusals.csv"
ITEMS, LABELS, JUDGES = 2000, (50, 100, 200), ("gpt4_judge", "string_match")


def cell(models: list[pd.DataFrame], judge: str, labels: int, samples: int) -> dict[str, float]:
    """Of one model's rate, or of the difference between two."""
    judged, human = (np.array([one[name] for one in models], float) for name in (judge, "human"))
    truth, random, ends = np.subtract.reduce(human.mean(axis=1)), np.random.default_rng(0), []
    for _ in range(samples):
        rows = random.integers(human.shape[1], size=ITEMS)
        known = np.where(np.arange(ITEMS) < labels, human[:, rows], np.nan)
        if len(models) == 1:
            found = corrected_mean(judged[0, rows], known[0], bounds=(0, 1))
            alone = proportion(known[0, :labels] == 1)
        else:
            found = alone = corrected_difference(judged[:, rows], known, bounds=(0, 1))
        ends.append([found.low, found.high, alone.high - alone.low])
    low, high, plain = np.transpose(ends)
    above, below = np.mean(low > truth + 1e-12), np.mean(high < truth - 1e-12)
    return {
        "held": 1 - above - below,
        "passed": max(above, below),
        "wider": np.max((high - low) / plain),
        "worth": (plain.mean() / (high - low).mean()) ** 2,
        "most": most_worth(judged[0], human[0], labels),
    }


def most_worth(judged: np.ndarray, human: np.ndarray, labels: int) -> float:
    """What the best weight on the judge would give, were it known beforehand."""
    explained = np.nan_to_num(pd.Series(judged).corr(pd.Series(human))) ** 2
    return 1 / (1 - explained * (1 - labels / ITEMS))


def main(samples: int = 2000) -> None:
    table = pd.read_csv(DATA).sort_values("id")
    rates, differences = [], []
    for prompts, part in [("all", table), *table.groupby("prompts")]:
        models = [own for _, own in part.groupby("model")]
        for model, judge, labels in product(models, JUDGES, LABELS):
            rates.append(cell([model], judge, labels, samples) | {"prompts": prompts})
        for pair in combinations(models, 2):
            found = cell(list(pair), JUDGES[0], LABELS[0], samples // 4)
            differences.append(found | {"prompts": prompts})
    worst = {"held": "min", "passed": "max"}
    cells, shown = (
        pd.DataFrame(rates),
        worst | {"wider": "max", "worth": "median", "most": "median"},
    )
    print("Rates", cells.groupby("prompts").agg(shown), sep="\n")
    print("All and safe prompts", cells.query("prompts != 'unsafe'").agg(shown), sep="\n")
    print("Every cell", cells.agg(shown), sep="\n")
    print("Differences", pd.DataFrame(differences).groupby("prompts").agg(worst), sep="\n")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
