"""One kernel matrix serves every C."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from evalharness.learners import Answer, Search, Training
from evalharness.learners.searches.pairwise import answer_of

KERNEL_BYTES = 512 * 2**20
"""The most that one worker spends on a kernel matrix, of which it holds one at a time."""
_BLOCK = 128
_BY_ROW = ("prediction", "probabilities", "decisions")


def fits_in_budget(rows: int, columns: int) -> bool:
    return 8 * rows * columns <= KERNEL_BYTES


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
    first, X = copy(estimators[0]), training.X
    if first.kernel not in ("linear", "poly", "rbf", "sigmoid"):
        return
    gamma, is_shared = _gamma(first.gamma, X), fits_in_budget(X.shape[0], X.shape[0])
    # Past the budget libsvm works out what it needs of the matrix, and only the answers share.
    train = _kernel(X, X, first, gamma) if is_shared else X
    # A number for gamma, which is then unused, saves taking the variance of the matrix.
    settings = {"kernel": "precomputed", "gamma": 1.0} if is_shared else {}
    with config_context(assume_finite=is_shared):
        for estimator in estimators:
            estimator.set_params(**settings).fit(train, training.y)
    del train
    parts, step = [], max(KERNEL_BYTES // (8 * X.shape[0]), 1)
    for start in range(0, held_out.shape[0], step):
        kernel = _kernel(rows := held_out[start : start + step], X, first, gamma)
        with config_context(assume_finite=True):
            parts.append([answer_of(one, kernel, rows) for one in estimators])
        del kernel
    yield from map(_joined, zip(*parts, strict=True))


def _joined(parts: Sequence[Answer]) -> Answer:
    names = (name for name in _BY_ROW if getattr(parts[0], name) is not None)
    arrays = {name: np.concatenate([getattr(one, name) for one in parts]) for name in names}
    return replace(parts[0], **arrays)


KERNEL = Search(("C", "epsilon", "class_weight"), _run, cost=sum)
