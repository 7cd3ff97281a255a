"""Textbook methods as scikit-learn estimators, each usable without the rest of the harness."""

from evalharness.estimators.boosting import RealBoostClassifier, StumpBoostClassifier
from evalharness.estimators.delta_rule import DeltaRuleClassifier, DeltaRuleRegressor
from evalharness.estimators.lwr import LocallyWeightedClassifier, LocallyWeightedRegressor
from evalharness.estimators.mlp import EarlyStoppingMLPClassifier, EarlyStoppingMLPRegressor
from evalharness.estimators.pair_boosting import ConjunctionBoostClassifier, XorBoostClassifier
from evalharness.estimators.rbf import RBFNetworkClassifier, RBFNetworkRegressor
from evalharness.estimators.som import SelfOrganisingMap
from evalharness.estimators.tan import TANClassifier
from evalharness.estimators.trees import C45Classifier, ID3Classifier
from evalharness.estimators.upgma import UPGMA

__all__ = [
    "UPGMA",
    "C45Classifier",
    "ConjunctionBoostClassifier",
    "DeltaRuleClassifier",
    "DeltaRuleRegressor",
    "EarlyStoppingMLPClassifier",
    "EarlyStoppingMLPRegressor",
    "ID3Classifier",
    "LocallyWeightedClassifier",
    "LocallyWeightedRegressor",
    "RBFNetworkClassifier",
    "RBFNetworkRegressor",
    "RealBoostClassifier",
    "SelfOrganisingMap",
    "StumpBoostClassifier",
    "TANClassifier",
    "XorBoostClassifier",
]
