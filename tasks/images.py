# evalharness run tasks/images.py && evalharness analyse latest --with blur,learning-curve --all
"""With `image_shape`, the features are pixels, and `analyse` can blur them."""

from sklearn.datasets import load_digits

from evalharness import SplitRule, Task, task


@task
def small_digits() -> Task:
    return Task(
        data=load_digits(as_frame=True).frame,
        image_shape=(8, 8),
        split=SplitRule(cv=0),
        learners=["logistic", "knn"],
    )
