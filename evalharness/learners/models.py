"""Small changes to scikit-learn estimators that the built-in learners need."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, ClusterMixin, clone
from sklearn.dummy import DummyClassifier
from sklearn.svm import SVR

from evalharness.learners.preparation import tags_of

if TYPE_CHECKING:
    from evalharness.learners.workload import Training


class ScaledSVR(SVR):
    """`SVR` on the standardised target, so that `C` and `epsilon` do not depend on its units."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        y = np.asarray(y, dtype=float)
        self.target_mean_, self.target_scale_ = y.mean(), y.std() or 1.0
        return super().fit(X, (y - self.target_mean_) / self.target_scale_, sample_weight)

    def predict(self, X: Any) -> np.ndarray:
        return self.unscaled(super().predict(X))

    def unscaled(self, values: np.ndarray) -> np.ndarray:
        return values * self.target_scale_ + self.target_mean_


class RandomClusters(ClusterMixin, BaseEstimator):
    """The baseline for clustering: two clusters, by the toss of a coin."""

    def __init__(self, random_state: Any = None) -> None:
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.labels_ = self.predict(X)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return np.random.RandomState(self.random_state).randint(2, size=len(X))


class NamedClasses(ClassifierMixin, BaseEstimator):
    """Any labels, for a classifier that takes only 0, 1, 2 and so on."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        weights = {} if sample_weight is None else {"sample_weight": sample_weight}
        self.estimator_ = clone(self.estimator).fit(X, codes, **weights)
        return self

    def predict(self, X: Any, **options: Any) -> np.ndarray:
        return self.classes_[self.estimator_.predict(X, **options)]

    def predict_proba(self, X: Any, **options: Any) -> np.ndarray:
        return self.estimator_.predict_proba(X, **options)[:, : len(self.classes_)]


class EachLabel(ClassifierMixin, BaseEstimator):
    """A fitted classifier for each label. scikit-learn's wrappers pass on no groups, and one
    fails on a label that a fold lacks."""

    estimators_: list[Any]

    @classmethod
    def of(cls, training: "Training", fit: Callable[["Training"], Any]) -> Self:
        made, alone = cls(), (replace(training, y=column) for column in training.y.T)
        made.estimators_ = [
            fit(one) if np.ptp(one.y) else DummyClassifier().fit(one.X, one.y) for one in alone
        ]
        return made

    def fit(self, X: Any, y: Any) -> Self:
        raise TypeError("This model is already fitted. Make a new run to fit another.")

    def predict(self, X: Any) -> np.ndarray:
        return np.column_stack([one.predict(X) for one in self.estimators_])


def takes_label_sets(estimator: Any) -> bool:
    """Whether it is fitted to all the labels at once, as a forest or a `ClassifierChain` is."""
    last = estimator.steps[-1][1] if hasattr(estimator, "steps") else estimator
    tags = tags_of(last)
    is_able = tags.classifier_tags and tags.classifier_tags.multi_label
    return not tags.target_tags.single_output or bool(is_able)


def for_labels(estimator: Any, labels: Any) -> Any:
    """The estimator itself, unless it is XGBoost's classifier and would refuse these labels."""
    parts = [estimator, *estimator.get_params().values()]
    if not any(is_from(one, "xgboost") and hasattr(one, "predict_proba") for one in parts):
        return estimator
    classes = np.unique(labels)
    return estimator if list(classes) == list(range(len(classes))) else NamedClasses(estimator)


def is_from(model: Any, package: str) -> bool:
    return any(one.__module__.partition(".")[0] == package for one in type(model).__mro__)
