"""One neighbour query serves every k and both weightings."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evalharness.learners import Answer, Search, Training

_SPARE = 8
"""Neighbours found beyond the largest k, to see how far a tie reaches."""


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    if any(e.algorithm == "auto" or e.weights not in ("uniform", "distance") for e in estimators):
        return  # "auto" chooses by k
    model = estimators[0].fit(training.X, training.y)
    classes = getattr(model, "classes_", None)
    y = training.y if classes is None else np.searchsorted(classes, training.y)
    reach = min(max(estimator.n_neighbors for estimator in estimators) + _SPARE, len(y))
    all_distances, all_neighbours = model.kneighbors(held_out, reach)
    nearest = {}
    for estimator in estimators:
        if (k := estimator.n_neighbors) not in nearest:
            if k > reach:
                return
            distances, targets = all_distances[:, :k].copy(), y[all_neighbours[:, :k]]
            # Which of several equally distant rows scikit-learn keeps depends on k, so ask it.
            if len(rows := _contested(all_distances, y[all_neighbours], k)):
                distances[rows], neighbours = model.kneighbors(held_out[rows], k)
                targets[rows] = y[neighbours]
            nearest[k] = distances, targets
        yield _vote(*nearest[k], estimator.weights, classes)


def _contested(distances: np.ndarray, targets: np.ndarray, k: int) -> np.ndarray:
    """Rows where the k-th place is tied with the next, and the choice could matter."""
    if k == distances.shape[1]:
        return np.empty(0, dtype=int)
    tied = distances == distances[:, [k - 1]]
    disagree = (tied & (targets != targets[:, [k - 1]])).any(axis=1)
    return np.flatnonzero(tied[:, k] & (disagree | tied[:, -1]))


def _vote(distances: np.ndarray, targets: np.ndarray, weighting: str, classes: Any) -> Answer:
    weights = np.ones_like(distances)
    if weighting == "distance":
        exact = distances == 0  # a row that matches exactly takes the whole vote
        weights = np.where(exact.any(axis=1, keepdims=True), exact, 1 / (distances + exact))
    if classes is None:
        return Answer((targets * weights).sum(axis=1) / weights.sum(axis=1))
    cells = targets + len(classes) * np.arange(len(targets))[:, None]
    votes = np.bincount(cells.ravel(), weights.ravel(), len(targets) * len(classes))
    votes = votes.reshape(len(targets), len(classes))
    shares = votes / votes.sum(axis=1, keepdims=True)
    return Answer(classes[votes.argmax(axis=1)], shares, classes=classes)


NEIGHBOURS = Search(("n_neighbors", "weights"), _run)
