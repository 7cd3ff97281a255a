"""Textbook methods as scikit-learn estimators, each usable without the rest of the harness."""

from evalharness.estimators.boosting import RealBoostClassifier, StumpBoostClassifier
from evalharness.estimators.mlp import EarlyStoppingMLPClassifier, EarlyStoppingMLPRegressor
from evalharness.estimators.pair_boosting import ConjunctionBoostClassifier, XorBoostClassifier
from evalharness.estimators.som import SelfOrganisingMap

__all__ = [
    "ConjunctionBoostClassifier",
    "EarlyStoppingMLPClassifier",
    "EarlyStoppingMLPRegressor",
    "RealBoostClassifier",
    "SelfOrganisingMap",
    "StumpBoostClassifier",
    "XorBoostClassifier",
]
