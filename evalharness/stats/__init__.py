"""Intervals and tests on plain arrays. scipy is imported only where it is used."""
# ruff: noqa: F401

from evalharness.stats.groups import Grouping, critical_value
from evalharness.stats.jackknife import BEYOND, UNBOUNDED, Jackknife, jackknifed, paired_jackknifed
from evalharness.stats.multiple import Friedman, friedman, holm
from evalharness.stats.power import HALF, items_needed, smallest_detectable
from evalharness.stats.proportions import mcnemar, paired_proportions, proportion, tango, wilson
from evalharness.stats.ranking import Ranking, rank_shift
from evalharness.stats.resampling import paired_resampling, resampling
from evalharness.stats.tails import among_largest, extrapolated
