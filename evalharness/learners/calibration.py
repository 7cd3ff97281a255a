"""Probabilities that mean what they say, learnt within a fold's own training rows."""

from typing import Any

import numpy as np

from evalharness.data.folds import dealt
from evalharness.learners.workload import Training

PARTS = 3


def calibrated(estimator: Any, training: Training) -> Any:
    """It is fitted on every row, and a sigmoid on its scores for rows that it had not seen."""
    from sklearn.calibration import CalibratedClassifierCV

    parts = dealt(training.groups, training.y, PARTS)
    folds = [(np.flatnonzero(parts != k), np.flatnonzero(parts == k)) for k in np.unique(parts)]
    return CalibratedClassifierCV(estimator, method="sigmoid", cv=folds, ensemble=False)
