"""An SVM's labels and decisions from one matrix product.

scikit-learn goes through every pair of classes twice for them, which with many classes takes
longer than the fit.
"""

from typing import Any

import numpy as np
from scipy import sparse

from evalharness.learners.models import ScaledSVR
from evalharness.learners.output import Answer

_CELLS = 2**21
"""Margins held at a time."""
_CLOSE = 1e-9


def answer_of(svm: Any, kernel: np.ndarray, rows: Any) -> Answer:
    """`Answer.of` an SVM for these rows, given their kernel with every training row."""
    rows = kernel if svm.kernel == "precomputed" else rows
    if isinstance(svm, ScaledSVR):
        return Answer(svm.unscaled(_margins(svm, kernel)), model=svm)
    classes = getattr(svm, "classes_", None)
    plain = classes is not None and svm.decision_function_shape == "ovr" and not svm.break_ties
    if not plain or hasattr(svm, "predict_proba"):
        return Answer.of(svm, rows)
    labels, decisions, close = _vote(svm, kernel)
    if close.any():  # rounding could turn these rows' votes, so scikit-learn decides them
        labels[close] = svm.predict(rows[close])
        decisions[close] = svm.decision_function(rows[close])
    return Answer(labels, None, decisions, classes, svm)


def _coefficients(svm: Any) -> np.ndarray:
    return svm.dual_coef_.toarray() if sparse.issparse(svm.dual_coef_) else svm.dual_coef_


def _margins(svm: Any, kernel: np.ndarray) -> np.ndarray:
    weights = np.bincount(svm.support_, _coefficients(svm)[0], kernel.shape[1])
    return kernel @ weights + svm.intercept_


def _vote(svm: Any, kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count = len(svm.classes_)
    if count == 2:
        margins = _margins(svm, kernel)
        return svm.classes_[(margins > 0).astype(int)], margins, np.abs(margins) < _CLOSE
    first, second = np.triu_indices(count, 1)
    pairs, pair_of = np.arange(len(first)), np.zeros((count, count), dtype=int)
    pair_of[first, second] = pair_of[second, first] = pairs
    # A support vector has a coefficient against each class but its own.
    coefficients = _coefficients(svm)
    rank, vector = coefficients.nonzero()
    own = np.repeat(np.arange(count), svm.n_support_)[vector]
    cells = pair_of[own, rank + (rank >= own)], svm.support_[vector]
    by_pair = sparse.csr_array((coefficients[rank, vector], cells), (len(pairs), kernel.shape[1]))
    signs = np.repeat([1.0, -1.0], len(pairs))
    sides = sparse.csr_array((signs, (np.r_[first, second], np.r_[pairs, pairs])))
    parts, step = [], max(1, _CELLS // max(by_pair.shape))
    for start in range(0, len(kernel), step):
        margins = by_pair @ kernel[start : start + step].T + svm.intercept_[:, None]
        # Class k is second in k pairs, and wins those that the first does not.
        votes, lead = (sides @ (margins > 0)).T + np.arange(count), (sides @ margins).T
        decisions = votes + lead / (3 * (np.abs(lead) + 1))
        parts.append((votes.argmax(axis=1), decisions, np.abs(margins).min(axis=0) < _CLOSE))
    codes, decisions, close = map(np.concatenate, zip(*parts, strict=True))
    return svm.classes_[codes], decisions, close
