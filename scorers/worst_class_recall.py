"""A scorer that gives one number for all the items: how well is the hardest class served?"""

from evalharness import scorer


@scorer(higher_is_better=True, bounds=(0, 1), kinds=("classification",))
def worst_class_recall(target, prediction):
    """Share found of the class that is found least"""
    return min((prediction[target == label] == label).mean() for label in set(target))
