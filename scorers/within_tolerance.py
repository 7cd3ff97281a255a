"""A scorer that grades each item: is a regression's prediction close enough to use?"""

from evalharness import scorer


@scorer(higher_is_better=True, bounds=(0, 1), kinds=("regression",))
def within_tolerance(target, prediction):
    """Share of predictions within 25% of the target"""
    return abs(prediction - target) <= 0.25 * abs(target)
