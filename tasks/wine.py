# evalharness run tasks/wine.py -T folds=3 --test
"""A task is data, a split rule, learners and scorers. -T sets the factory's arguments."""

from sklearn.datasets import load_wine

from evalharness import SplitRule, Task, task


@task
def cultivar(folds: int = 5) -> Task:
    return Task(
        data=load_wine(as_frame=True).frame,
        target="target",
        kind="classification",
        split=SplitRule(cv=folds),
        learners=["logistic", "knn", "tree"],
        scorers=["balanced_accuracy"],
    )
