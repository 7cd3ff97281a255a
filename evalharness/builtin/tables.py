"""Well-known tables: four that ship with scikit-learn, and two from OpenML."""

from typing import Any

from evalharness.core import InputError, describe
from evalharness.core.task import Task, task


@task
def breast_cancer() -> Task:
    """Benign or malignant, from 30 measurements of 569 biopsies."""
    return Task(data=_shipped("breast_cancer"), positive="malignant")


@task
def digits() -> Task:
    """1,797 handwritten digits of 8 by 8 pixels."""
    return Task(data=_shipped("digits"), kind="classification", image_shape=(8, 8))


@task
def wine() -> Task:
    """The cultivar of 178 wines, from their chemistry."""
    return Task(data=_shipped("wine"))


@task
def diabetes_progression() -> Task:
    """How far diabetes progressed in a year, for 442 patients (regression)."""
    # The default copy is scaled by the mean and spread of all rows, test rows included.
    return Task(data=_shipped("diabetes", scaled=False), kind="regression")


@task
def pima(path: str | None = None) -> Task:
    """Diabetes in 768 Pima women. From OpenML, or -T path=FILE."""
    return Task(data=path or _openml(37), target="9")


@task
def mnist(path: str | None = None, target: str = "785") -> Task:
    """70,000 handwritten digits. From OpenML, or -T path=FILE."""
    return Task(
        data=path or _openml(554), target=target, kind="classification", image_shape=(28, 28)
    )


def _shipped(name: str, **options: Any) -> Any:
    from sklearn import datasets

    bunch = getattr(datasets, f"load_{name}")(as_frame=True, **options)
    if "target_names" not in bunch:
        return bunch.frame
    return bunch.frame.assign(target=bunch.target_names[bunch.target].astype(str))


def _openml(data_id: int) -> Any:
    from sklearn.datasets import fetch_openml

    try:
        return fetch_openml(data_id=data_id, as_frame=True, n_retries=1).frame
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot fetch data set {data_id} from OpenML ({describe(error)}). "
            "Give a local copy with -T path=FILE."
        ) from error
