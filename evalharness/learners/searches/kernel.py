"""One kernel matrix serves every C."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.metrics.pairwise import pairwise_kernels

from evalharness.learners.definition import Search
from evalharness.learners.output import Answer
from evalharness.learners.workload import Training

KERNEL_BYTES = 512 * 2**20
"""The most that one worker spends on kernel matrices. Beyond it, each C is fitted alone."""
_BLOCK = 512


def fits_in_budget(rows: int, held_out: int) -> bool:
    return 8 * rows * (rows + held_out) <= KERNEL_BYTES


def _gamma(gamma: float | str, X: Any) -> float:
    if gamma == "scale":
        spread = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
        return 1 / (X.shape[1] * spread) if spread else 1.0
    return 1 / X.shape[1] if gamma == "auto" else float(gamma)


def _kernel(rows: Any, X: Any, settings: dict[str, Any]) -> np.ndarray:
    """Filled a block at a time, so that temporaries stay small and in the processor's cache."""
    matrix = np.empty((rows.shape[0], X.shape[0]))
    for start in range(0, len(matrix), _BLOCK):
        block = slice(start, start + _BLOCK)
        matrix[block] = pairwise_kernels(rows[block], X, filter_params=True, **settings)
    if not np.isfinite(matrix.sum()):
        raise FloatingPointError("the kernel overflowed")
    return matrix


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    first, X = estimators[0], training.X
    named = first.kernel in ("linear", "poly", "rbf", "sigmoid")
    if not named or not fits_in_budget(X.shape[0], held_out.shape[0]):
        return
    settings = {"gamma": _gamma(first.gamma, X), "degree": first.degree, "coef0": first.coef0}
    train, valid = (
        _kernel(rows, X, {"metric": first.kernel, **settings}) for rows in (X, held_out)
    )
    for estimator in estimators:
        # A number for gamma, which is now unused, saves taking the variance of the matrix.
        estimator.set_params(kernel="precomputed", gamma=1.0)
        with config_context(assume_finite=True):
            answer = Answer.of(estimator.fit(train, training.y), valid)
        yield answer


KERNEL = Search(("C", "epsilon", "class_weight"), _run, cost=sum)
