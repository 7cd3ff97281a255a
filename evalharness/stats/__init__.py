"""Intervals and tests on plain arrays. scipy is imported only where it is used."""

from evalharness.stats.dirichlet import BEYOND, UNBOUNDED, Jackknife, dirichlet, paired_dirichlet
from evalharness.stats.groups import Grouping, critical_value
from evalharness.stats.multiple import Friedman, RankDifference, friedman, holm
from evalharness.stats.power import items_needed, smallest_detectable
from evalharness.stats.proportions import mcnemar, paired_proportions, proportion, tango, wilson
from evalharness.stats.ranking import Ranking, delong
from evalharness.stats.resampling import paired_resampling, resampling

__all__ = [
    "BEYOND",
    "UNBOUNDED",
    "Friedman",
    "Grouping",
    "Jackknife",
    "RankDifference",
    "Ranking",
    "critical_value",
    "delong",
    "dirichlet",
    "friedman",
    "holm",
    "items_needed",
    "mcnemar",
    "paired_dirichlet",
    "paired_proportions",
    "paired_resampling",
    "proportion",
    "resampling",
    "smallest_detectable",
    "tango",
    "wilson",
]
