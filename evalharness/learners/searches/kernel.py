"""One kernel matrix serves every C."""

from collections.abc import Iterator
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from evalharness.learners import Answer, Search, Training
from evalharness.learners.searches.pairwise import answer_of

KERNEL_BYTES = 512 * 2**20
"""The most that one worker spends on kernel matrices. Beyond it, each C is fitted alone."""
_BLOCK = 128


def fits_in_budget(rows: int, held_out: int) -> bool:
    return 8 * rows * (rows + held_out) <= KERNEL_BYTES


def _gamma(gamma: float | str, X: Any) -> float:
    if gamma == "scale":
        spread = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        return 1 / (X.shape[1] * spread) if spread else 1.0
    return 1 / X.shape[1] if gamma == "auto" else float(gamma)


def _kernel(rows: Any, X: Any, svm: Any, gamma: float) -> np.ndarray:
    """A block at a time, to stay in the processor's cache. `X` with itself needs only half."""
    matrix = np.empty((rows.shape[0], X.shape[0]))
    own, theirs = row_norms(rows, squared=True), row_norms(X, squared=True)
    for start in range(0, len(matrix), _BLOCK):
        part = slice(start, start + _BLOCK)
        reach = slice(part.stop if rows is X else None)
        block = safe_sparse_dot(rows[part], X[reach].T, dense_output=True)
        if svm.kernel == "rbf":
            block *= 2
            block -= own[part, None]
            block -= theirs[reach]
            block *= gamma
            np.exp(block, out=block)
        elif svm.kernel != "linear":
            block *= gamma
            block += svm.coef0
        if svm.kernel == "sigmoid":
            np.tanh(block, out=block)
        elif svm.kernel == "poly":  # repeated products, since np.power is slow
            block = reduce(np.multiply, [block] * svm.degree or [np.ones_like(block)])
        if not np.isfinite(block.sum()):
            raise FloatingPointError("the kernel overflowed")
        matrix[part, reach] = block
        if rows is X:
            matrix[:start, part] = block[:, :start].T
    if rows is X and svm.kernel == "rbf":
        np.fill_diagonal(matrix, 1)  # exactly, as in libsvm, or the solver takes another path
    return matrix


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    first, X = estimators[0], training.X
    named = first.kernel in ("linear", "poly", "rbf", "sigmoid")
    if not named or not fits_in_budget(X.shape[0], held_out.shape[0]):
        return
    gamma = _gamma(first.gamma, X)
    train, valid = (_kernel(rows, X, first, gamma) for rows in (X, held_out))
    for estimator in estimators:
        # A number for gamma, which is now unused, saves taking the variance of the matrix.
        estimator.set_params(kernel="precomputed", gamma=1.0)
        with config_context(assume_finite=True):
            answer = answer_of(estimator.fit(train, training.y), valid)
        yield answer


KERNEL = Search(("C", "epsilon", "class_weight"), _run, cost=sum)
