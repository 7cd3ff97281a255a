"""Run the product's own intervals on samples, and count how they fare."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from evalharness.core import ALPHA
from evalharness.scoring import Scorer

MEAN_COVERAGE = 0.94
COVERAGE = 0.90
FALSE_PASS = 0.05


@dataclass
class Cell:
    """One metric, alone or as a paired difference, on samples of one size from one world."""

    scorer: Scorer
    paired: bool
    world: str
    grouping: str
    n: int
    truth: float
    higher_is_better: bool
    alpha: float
    attempts: int = 0
    intervals: list = field(default_factory=list)
    """Those that a rule could rest on: defined, and not marked approximate."""
    first: int = 0
    """How many came before any decision to go on. Averages use only these, to stay unbiased."""

    def attempt(self, candidate, baseline):
        if self.paired:
            found = self.scorer.difference(candidate, baseline, self.alpha)
        else:
            found = self.scorer.estimate(candidate, self.alpha)
        self.attempts += 1
        if found.low is not None and not found.approximate:
            self.intervals.append((found.low, found.high))

    @property
    def firm(self):
        """Whether a rule could rest on at least a quarter of the samples."""
        return 4 * len(self.intervals) >= self.attempts

    def coverage(self, first=False):
        low, high = np.transpose(self.intervals[: self.first if first else None])
        return float(np.mean((low <= self.truth) & (self.truth <= high)))

    def false_pass(self):
        """How often a rule whose bound is exactly the true value would pass.

        Of two models either could be the candidate, so there the worse way round counts.
        """
        low, high = np.transpose(self.intervals)
        above, below = float(np.mean(low > self.truth)), float(np.mean(high < self.truth))
        return max(above, below) if self.paired else above if self.higher_is_better else below

    def width(self):
        return float(np.median(np.diff(self.intervals)))

    def in_doubt(self):
        """Whether a target is neither met by 1.25 standard errors nor missed by 3."""
        if not self.firm:
            return False
        rates = (1 - self.coverage(), 1 - COVERAGE), (self.false_pass(), FALSE_PASS)
        excess = max((rate - most) / np.sqrt(most * (1 - most)) for rate, most in rates)
        return -1.25 < excess * np.sqrt(len(self.intervals)) < 3


def simulate(world, scorers, sizes, batch=100, most=3000, alpha=ALPHA, kinds=(False, True)):
    """A batch of samples for every cell, then more for each cell whose verdict is in doubt.

    `kinds` are the values that `paired` takes.
    """
    truths = {one: (one.value(world.candidate), one.value(world.baseline)) for one in scorers}
    problem, done = world.candidate.problem, []
    for n in sizes:
        where = world.name, world.grouping, n
        cells = [
            Cell(one, paired, *where, ours - theirs * paired, one.direction(problem), alpha)
            for one, (ours, theirs) in truths.items()
            for paired in kinds
        ]
        samples, running = world.samples(n), cells
        for _ in range(most // batch):
            for sample in islice(samples, batch):
                for cell in running:
                    cell.attempt(*sample)
            for cell in running:
                cell.first = cell.first or len(cell.intervals)
            if not (running := [cell for cell in running if cell.in_doubt()]):
                break
        done += cells
    return done


def misses(cells):
    """A sentence for each target that these cells miss."""
    found, coverages = [], defaultdict(list)
    for cell in (cell for cell in cells if cell.firm):
        name = "paired " * cell.paired + cell.scorer.name
        coverages[name].append(cell.coverage(first=True))
        if cell.coverage() < COVERAGE or cell.false_pass() > FALSE_PASS:
            found.append(
                f"{name} ({cell.world}; groups: {cell.grouping}; n={cell.n}) covers "
                f"{cell.coverage():.1%} and passes at its margin {cell.false_pass():.1%} "
                f"of {len(cell.intervals):,} times"
            )
    means = {name: np.mean(values) for name, values in coverages.items()}
    return found + [
        f"{name} covers {mean:.1%} on average"
        for name, mean in means.items()
        if mean < MEAN_COVERAGE
    ]
