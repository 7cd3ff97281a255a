"""Coverage under weights, and how often a gap at its bound passes. Exit 1 if a target is missed.

python -m benchmarks.weights [coverage] [gaps]
"""

import sys
from functools import partial

import numpy as np

from evalharness.core import Problem
from evalharness.scoring import SCORERS, Outcomes
from evalharness.stats.gaps import Gap

SAMPLES, ROWS, POPULATION = 400, 1000, 400_000
LEAST_COVERAGE, MOST_FALSE_PASSES = 0.92, 0.05
"""95% less three standard errors of the simulation."""
BINARY = Problem(kind="classification", classes=["no", "yes"], positive="yes").with_costs(
    {"fn": 10, "fp": 1}
)
OF_LABELS = ("accuracy", "sensitivity", "precision", "f1", "macro_f1", "mcc", "expected_cost")
METRICS = {
    "classes": (*OF_LABELS, "roc_auc", "pr_auc", "log_loss", "brier"),
    "amounts": ("rmse", "mae", "r2", "mape", "pinball_90"),
    "claims": ("poisson_deviance",),
}


THINNED = "negatives weigh 20"


def few_heavy(random, n, share=0.01, weight=30):
    return np.where(random.random(n) < share, weight, 1.0)


WEIGHTS = {
    "none": (lambda random, n: np.ones(n), 1),
    "lognormal": (lambda random, n: random.lognormal(size=n), 1),
    THINNED: (lambda random, n: np.ones(n), 1),
    "1% weigh 30": (few_heavy, 1),
    "1% weigh 30, and are harder": (few_heavy, 2),
    "0.5% weigh 100, and are harder": (partial(few_heavy, share=0.005, weight=100), 2),
}
"""How they are drawn, and how many times noisier the heaviest rows are."""


def population(task, scheme, random, n=POPULATION):
    """Two models' outcomes on the same weighted rows."""
    draw, hardness = WEIGHTS[scheme]
    weights = draw(random, n)
    scale, shared = np.where(weights >= 30, hardness, 1), random.normal(size=n)
    noises = [scale * (0.8 * shared + own * random.normal(size=n)) for own in (0.6, 0.7)]
    if task == "classes":
        target = (random.random(n) < 0.3).astype(int)
        weights = np.where(target, 1.0, 20) if scheme == THINNED else weights
        chances = [1 / (1 + np.exp(1.8 - 2 * target - 1.4 * noise)) for noise in noises]
        answers = [((p > 0.5).astype(int), np.column_stack([1 - p, p])) for p in chances]
        return [Outcomes(BINARY, target, *one, weights=weights) for one in answers]
    level = random.lognormal(0, 0.5, n)
    if task == "claims":
        weights = weights * random.uniform(0.02, 1, n)
        target = random.poisson(0.15 * level * weights) / weights
        answers = [0.15 * level * np.exp(0.3 * noise) for noise in noises]
    else:
        target, answers = 10 * level, [10 * level + 2 * noise for noise in noises]
    return [Outcomes(Problem(kind="regression"), target, one, weights=weights) for one in answers]


def coverage(models, metric, samples=SAMPLES, rows=ROWS):
    """Of the figure and of the difference, and the false passes of a rule at the true value."""
    scorer, random = SCORERS[metric], np.random.default_rng(1)
    truth = scorer.value(models[0])
    truths, ends = np.array([truth, truth - scorer.value(models[1])]), []
    for _ in range(samples):
        drawn = random.integers(len(models[0]), size=rows)
        ours, theirs = (one.take(drawn) for one in models)
        ends.append(
            [(x.low, x.high) for x in (scorer.estimate(ours), scorer.difference(ours, theirs))]
        )
    low, high = np.array(ends).T
    over, under = low > truths[:, None], high < truths[:, None]
    passes = over if scorer.higher_is_better else under
    return (*(~over & ~under).mean(axis=1), passes.mean(axis=1).max())


GAPS = {
    "two slices of 1,000": ([0.4, 0.5], [1000, 1000], "none"),
    "a slice of 30": ([0.4, 0.5], [30, 3000], "none"),
    "rare selections": ([0.016, 0.02], [500, 5000], "none"),
    "nearly all selected": ([0.8, 0.99], [40, 400], "none"),
    "six, with two at the ends": ([0.3, *[0.45] * 4, 0.6], [2000] * 6, "none"),
    "six, all at the ends": ([0.4, 0.5] * 3, [300] * 6, "none"),
    "two, where 1% weigh 30": ([0.4, 0.5], [1000, 1000], "1% weigh 30"),
}


def selection_rates(parts, alpha):
    return [{name: SCORERS["selection_rate"].estimate(one, alpha) for name, one in parts.items()}]


def gap_errors(rates, sizes, scheme, is_ratio, samples=5 * SAMPLES):
    """How often a rule whose bound is the true gap passes, and how often it fails."""
    random, outcomes = np.random.default_rng(2), []
    truth = min(rates) / max(rates) if is_ratio else max(rates) - min(rates)
    for _ in range(samples):
        parts = {}
        for place, (rate, n) in enumerate(zip(rates, sizes, strict=True)):
            chosen, weights = (random.random(n) < rate).astype(int), WEIGHTS[scheme][0](random, n)
            parts[str(place)] = Outcomes(BINARY, chosen, chosen, weights=weights)
        found = Gap(is_ratio).estimate(partial(selection_rates, parts))
        outcomes.append((found.low > truth, found.high < truth)[:: 1 if is_ratio else -1])
    return np.mean(outcomes, axis=0)


def report_coverage():
    print("weights | metric | figure covered | difference covered | false passes")
    for scheme in WEIGHTS:
        for task, metrics in list(METRICS.items())[: 1 if scheme == THINNED else None]:
            models = population(task, scheme, np.random.default_rng(0))
            for metric in metrics:
                *covered, passes = found = coverage(models, metric)
                print(scheme, metric, *(f"{one:.1%}" for one in found), sep=" | ", flush=True)
                yield min(covered) >= LEAST_COVERAGE and passes <= MOST_FALSE_PASSES


def report_gaps():
    print("slices | bound | passes at its bound | fails at its bound")
    for name, world in GAPS.items():
        for key in ("gap_at_most", "ratio_at_least"):
            found = gap_errors(*world, is_ratio=key == "ratio_at_least")
            print(name, key, *(f"{one:.1%}" for one in found), sep=" | ", flush=True)
            yield max(found) <= MOST_FALSE_PASSES


if __name__ == "__main__":
    parts = {"coverage": report_coverage, "gaps": report_gaps}
    missed = sum(not met for name in sys.argv[1:] or parts for met in parts[name]())
    print(f"{missed} rows miss a target." if missed else "Every target is met.")
    sys.exit(bool(missed))
