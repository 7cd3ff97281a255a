# evalharness run tasks/own_scorer.py --test
"""A scorer is one decorated function. The first in `scorers` selects the model."""

from sklearn.datasets import load_diabetes

from evalharness import Task, scorer, task


@scorer(higher_is_better=True, bounds=(0, 1))
def within_fifty(target, prediction):
    """The share of predictions within 50 units."""
    return abs(target - prediction) <= 50


@task
def progression() -> Task:
    return Task(
        data=load_diabetes(as_frame=True, scaled=False).frame,
        learners=["linear", "knn"],
        scorers=[within_fifty],
    )
