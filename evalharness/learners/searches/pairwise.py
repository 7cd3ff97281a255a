"""An SVM's labels and decisions from matrix products.

scikit-learn goes through every pair of classes twice for them, which with many classes takes
longer than the fit.
"""

from typing import Any

import numpy as np
from sklearn.utils import gen_batches

from evalharness.estimators._base import dense
from evalharness.learners.models import ScaledSVR
from evalharness.learners.output import Answer

_CELLS = 2**23
"""Halves of margins held at a time."""
_ROUNDING = 1e-13


def answer_of(svm: Any, kernel: np.ndarray, used: np.ndarray, rows: Any) -> Answer:
    """`Answer.of` an SVM for these rows.

    `kernel` has a column for each, and a row for each of the training rows `used`. Those are in
    order, and include the support vectors.
    """
    vectors = np.searchsorted(used, svm.support_)

    def as_input(chosen: np.ndarray | slice) -> Any:
        if svm.kernel != "precomputed":
            return rows[chosen]
        whole = np.zeros((kernel[:, chosen].shape[1], svm.n_features_in_))
        whole[:, used] = kernel[:, chosen].T
        return whole

    if isinstance(svm, ScaledSVR):
        return Answer(svm.unscaled(_margins(svm, kernel, vectors)), model=svm)
    classes = getattr(svm, "classes_", None)
    plain = classes is not None and svm.decision_function_shape == "ovr" and not svm.break_ties
    if not plain or hasattr(svm, "predict_proba"):
        return Answer.of(svm, as_input(slice(None)))
    if (count := len(svm.classes_)) == 2:
        decisions = _margins(svm, kernel, vectors)
        codes, nearest = (decisions > 0).astype(int), np.abs(decisions)
    else:
        batches = gen_batches(kernel.shape[1], max(_CELLS // count**2, 1))
        parts = [_vote(svm, kernel[vectors, batch]) for batch in batches]
        codes, decisions, nearest = map(np.concatenate, zip(*parts, strict=True))
    labels = svm.classes_[codes]
    largest_term = max(kernel.max(), -kernel.min()) * abs(svm.dual_coef_).max()
    close = nearest <= _ROUNDING * largest_term * svm.n_support_.max()
    if close.any():  # rounding could turn these rows' votes, so scikit-learn decides them
        labels[close] = svm.predict(as_input(close))
        decisions[close] = svm.decision_function(as_input(close))
    return Answer(labels, None, decisions, classes, svm)


def _margins(svm: Any, kernel: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.bincount(vectors, dense(svm.dual_coef_)[0], len(kernel)) @ kernel + svm.intercept_


def _vote(svm: Any, kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Winners, decisions and the margins nearest to 0. Support vectors come class by class."""
    count, rows, ends = len(svm.classes_), kernel.shape[1], np.cumsum(svm.n_support_)
    # A support vector has a coefficient against each class but its own.
    coefficients, halves = dense(svm.dual_coef_), np.empty((count, count - 1, rows))
    for half, own in zip(halves, map(slice, ends - svm.n_support_, ends), strict=True):
        np.matmul(coefficients[:, own], kernel[own], out=half)
    lead, nearest = np.zeros((count, rows)), np.full(rows, np.inf)
    # Each class starts with its votes against the earlier ones, and gives up those that they win.
    votes = np.repeat(np.arange(count, dtype=np.min_scalar_type(count))[:, None], rows, axis=1)
    intercepts = np.split(svm.intercept_[:, None], np.cumsum(np.arange(count - 1, 1, -1)))
    for first, intercept in enumerate(intercepts):
        later = slice(first + 1, None)
        margins = halves[first, first:]
        margins += halves[later, first]
        margins += intercept
        wins = (margins > 0).astype(votes.dtype)
        votes[first] += wins.sum(axis=0, dtype=votes.dtype)
        votes[later] -= wins
        lead[first] += margins.sum(axis=0)
        lead[later] -= margins
        np.minimum(nearest, np.abs(margins, out=margins).min(axis=0), out=nearest)
    decisions = votes + lead / (3 * (np.abs(lead) + 1))
    return votes.argmax(axis=0), decisions.T, nearest
