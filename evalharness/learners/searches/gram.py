"""Kernel matrices by matrix products, which lead libsvm along the path of its own kernels.

Its solver stops within a tolerance, so one changed bit can move an answer by a thousandth. It reads
the diagonal in double precision and the rest in single. So the diagonal, and any entry that lies
about midway between two single-precision numbers, are worked out again in libsvm's own way.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.linalg.blas import ddot
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms, safe_sparse_dot

NAMES = ("linear", "poly", "rbf", "sigmoid")
_BLOCK = 128
"""Rows in one matrix product."""
_STRIP = 2**15
"""Entries that go through the remaining steps together, to stay in the processor's cache."""
_ROUNDING = 8 * np.finfo(float).eps
"""How far two orders of summing may differ, as a share of the most that the sum could be."""


@dataclass(frozen=True)
class Kernel:
    name: str
    gamma: float
    coef0: float
    degree: int

    @classmethod
    def of(cls, svm: Any, X: Any) -> Self:
        gamma = 1 / X.shape[1] if svm.gamma == "auto" else svm.gamma
        if gamma == "scale":
            spread = X.multiply(X).mean() - X.mean() ** 2 if sparse.issparse(X) else X.var()
            gamma = 1 / (X.shape[1] * spread) if spread else 1.0
        return cls(svm.kernel, float(gamma), svm.coef0, svm.degree)

    def between(self, rows: Any, X: Any) -> np.ndarray:
        """Right to rounding, which is enough for predictions."""
        matrix = safe_sparse_dot(rows, X.T, dense_output=True)
        for _ in self._convert(matrix, row_norms(rows, squared=True), row_norms(X, squared=True)):
            pass
        return matrix

    def matrix(self, X: Any) -> np.ndarray:
        """Of the training rows. One half mirrors the other."""
        matrix = np.empty((X.shape[0], X.shape[0]))
        for part, block in self.blocks(X, is_half=True):
            matrix[part, : part.stop] = block
            matrix[: part.start, part] = block[:, : part.start].T
        return matrix

    def blocks(self, X: Any, is_half: bool = False) -> Iterator[tuple[slice, np.ndarray]]:
        """Runs of that matrix's rows: whole, or as far as the diagonal."""
        every = np.arange(X.shape[0])
        squares = _dots(X, every, every)
        slack = self._slack(squares)
        for part in gen_batches(len(every), _BLOCK):
            reach = slice(part.stop if is_half else None)
            block = safe_sparse_dot(X[part], X[reach].T, dense_output=True)
            doubtful = np.empty(block.shape, bool)
            for strip in self._convert(block, squares[part], squares[reach]):
                error = slack[part][strip, None] * slack[reach]
                if self.name == "rbf":
                    error *= block[strip]
                doubtful[strip] = _rounds_either_way(block[strip], error)
            np.fill_diagonal(doubtful[:, part], True)
            i, j = np.divmod(np.flatnonzero(doubtful), block.shape[1])
            values = _dots(X, i + part.start, j)
            self._apply(values, squares[part][i] + squares[j], is_exact=True)
            block[i, j] = values
            yield part, block

    def _convert(self, dots: np.ndarray, own: np.ndarray, theirs: np.ndarray) -> Iterator[slice]:
        """Dot products become the kernel in place. Yields each strip of rows as it is done."""
        for strip in gen_batches(len(dots), max(_STRIP // len(theirs), 1)):
            self._apply(dots[strip], own[strip, None] + theirs if self.name == "rbf" else 0)
            if not np.isfinite(dots[strip].sum()):
                raise FloatingPointError("the kernel overflowed")
            yield strip

    def _apply(self, dots: np.ndarray, squares: Any, is_exact: bool = False) -> None:
        """libsvm's steps in its order. NumPy's exp and tanh may differ from C's in the last bit."""
        if self.name == "rbf":
            dots *= 2
            dots -= squares
            dots *= self.gamma
        elif self.name != "linear":
            dots *= self.gamma
            dots += self.coef0
        if self.name == "poly":
            base, dots[:] = dots.copy(), 1
            for place in range(int(self.degree).bit_length()):
                base *= base if place else 1
                dots *= base if self.degree >> place & 1 else 1
        elif function := {"rbf": "exp", "sigmoid": "tanh"}.get(self.name):
            if is_exact:
                dots[:] = list(map(getattr(math, function), dots))
            else:
                getattr(np, function)(dots, out=dots)

    def _slack(self, squares: np.ndarray) -> np.ndarray:
        """Two rows' slacks multiply to their entry's rounding error; for RBF, the relative one."""
        size = self.gamma * squares + abs(self.coef0)
        if self.name == "poly":
            size = self.degree * size**self.degree
        sizes = {"linear": squares, "rbf": (1 + self.gamma * squares) ** 2}
        return np.sqrt(_ROUNDING * sizes.get(self.name, size))


def _rounds_either_way(values: np.ndarray, error: np.ndarray) -> np.ndarray:
    """Not an exact zero, which rows with no column in common give in any order."""
    low, high = (values - error).astype(np.float32), (values + error).astype(np.float32)
    return (low != high) & (values != 0)


def _dots(X: Any, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of these pairs of rows, summed as libsvm sums them."""
    if sparse.issparse(X):
        return X[first].multiply(X[second]).sorted_indices() @ np.ones(X.shape[1])
    return np.array([ddot(X[i], X[j]) for i, j in zip(first, second, strict=True)])
