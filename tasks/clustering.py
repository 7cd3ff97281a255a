# evalharness run tasks/clustering.py --test
"""Clusterers never see the target. Where there is one, it scores their clusters."""

from sklearn.datasets import load_iris

from evalharness import Task, task


@task
def iris_clusters() -> Task:
    return Task(data=load_iris(as_frame=True).frame, kind="clustering")
