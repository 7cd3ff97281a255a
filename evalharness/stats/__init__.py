"""Intervals and tests on plain arrays. scipy is imported only where it is used."""
# ruff: noqa: F401

from evalharness.stats.dirichlet import BEYOND, UNBOUNDED, Jackknife, dirichlet, paired_dirichlet
from evalharness.stats.groups import Grouping, critical_value
from evalharness.stats.multiple import Friedman, friedman, holm
from evalharness.stats.power import items_needed, smallest_detectable
from evalharness.stats.proportions import mcnemar, paired_proportions, proportion, tango, wilson
from evalharness.stats.ranking import Ranking
from evalharness.stats.resampling import paired_resampling, resampling
