"""A judge, measured against people. Reviews and `calibrate` both come here."""

import numpy as np

from evalharness.core import ALPHA, Estimate
from evalharness.core.review import Agreement
from evalharness.stats.correction import scale_of
from evalharness.stats.groups import Grouping
from evalharness.stats.jackknife import UNBOUNDED
from evalharness.stats.means import Bounds, paired_means
from evalharness.stats.proportions import proportion


def against_people(
    judged: np.ndarray,
    people: np.ndarray,
    groups: np.ndarray | None = None,
    bounds: Bounds = UNBOUNDED,
) -> Agreement:
    """`people` has a row for each of the judge's grades and a column for each person; NaN is a gap.

    Where the judge gave no grade, it agrees with nobody.
    """
    people = people.reshape(len(judged), -1)
    units = np.arange(len(judged)) if groups is None else groups
    rows, persons = np.nonzero(~np.isnan(people))
    if not len(rows):
        return Agreement()
    labels, bounds = people[rows, persons], scale_of(bounds, judged, people.ravel())
    grades = _as_labels(judged, labels)[rows]

    def share(among: np.ndarray) -> Estimate:
        return proportion((grades == labels)[among], units[rows][among])

    found = Agreement(agreement=share(np.full(len(rows), True)))
    if bounds == (0, 1):
        decided = np.isin(grades, bounds)
        found.sensitivity, found.specificity = (share(decided & (labels == n)) for n in (1, 0))
    if len(both := np.unique(rows[~np.isnan(grades)])):
        grouping, means = Grouping.of(units[both], len(both)), np.nanmean(people[both], axis=1)
        found.bias = Estimate(**dict(paired_means(judged[both], means, grouping, ALPHA, bounds)))
    first, second = (people[:, side] for side in np.triu_indices(people.shape[1], 1))
    if (pairs := ~np.isnan(first + second)).any():
        found.between_people = proportion((first == second)[pairs], units[np.nonzero(pairs)[0]])
    return found


def _as_labels(judged: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Where people give whole numbers, a judge's 0.8 says 1. A half is a grade of its own."""
    are_whole = not (labels % 1).any()
    return np.where(are_whole & (judged % 1 != 0.5), judged.round(), judged)
