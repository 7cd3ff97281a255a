"""The model that is tested and then shipped: a `Pipeline` from the user's own rows to labels.

Its `prepare` step types and encodes the cells. Its `model` step alone gives the answer, so an
operating point belongs there, as a wrapper round the estimator.
"""

from copy import copy

import numpy as np
import pandas as pd
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.pipeline import Pipeline

from evalharness.core import Problem
from evalharness.data.readers.reading import Reading
from evalharness.learners.output import labels_of
from evalharness.learners.preparation import Prepare


def with_reading(fitted: Pipeline, reading: Reading | None) -> Pipeline:
    """The same model, taking rows through this reading or, with none, typed rows."""
    prepare = copy(fitted[0])
    if prepare == "passthrough":
        names = [one.name for one in reading.columns] if reading else []
        prepare = Prepare("raw").fit(pd.DataFrame(columns=names))
    prepare.reading_ = reading
    return Pipeline([("prepare", prepare), *fitted.steps[1:]])


def with_threshold(fitted: Pipeline, threshold: float | None, problem: Problem) -> Pipeline:
    if threshold is None:
        return fitted
    model = FixedThresholdClassifier(
        fitted[-1],
        threshold=np.float64(threshold),  # A plain float would be rounded to meet a float32.
        pos_label=labels_of(problem.classes)[problem.classes.index(str(problem.positive))].item(),
        response_method="predict_proba",
    )
    model.estimator_ = fitted[-1]
    return Pipeline([*fitted.steps[:-1], ("model", model)])


def reading_of(saved: Pipeline) -> Reading | None:
    return getattr(saved[0], "reading_", None)
