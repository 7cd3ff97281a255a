"""Each held-out row's silhouette, in one space for every clusterer."""

import numpy as np
import pandas as pd
from sklearn.metrics import silhouette_samples

from evalharness.learners.output import own_levels
from evalharness.learners.preparation import Prepare

BLOCK = 3000
"""Rows are compared within blocks of at most this many, which keeps the cost linear."""


def silhouettes(training: pd.DataFrame, rows: pd.DataFrame, clusters: np.ndarray) -> np.ndarray:
    """`rows` come in key order, so each block is a random sample. NaN where it is undefined."""
    X = Prepare("scaled-dense", "clustering").fit(own_levels(training)).transform(rows)
    found = np.full(len(rows), np.nan)
    for block in np.array_split(np.arange(len(rows)), -(-len(rows) // BLOCK)):
        if 1 < len(np.unique(clusters[block])) < len(block):
            found[block] = silhouette_samples(X[block], clusters[block])
        elif 1 < len(np.unique(clusters)) < len(rows):
            found[block] = 0
    return found
