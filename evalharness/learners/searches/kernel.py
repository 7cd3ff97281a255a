"""One kernel matrix serves every C."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import is_classifier
from sklearn.utils import gen_batches

from evalharness.learners import Answer, Search, Training
from evalharness.learners.searches.gram import NAMES, Kernel
from evalharness.learners.searches.pairwise import answer_of
from evalharness.learners.searches.threads import on_spare_cores, spare_cores

KERNEL_BYTES = 512 * 2**20
"""The most memory that one worker takes for a kernel matrix. A larger one goes in a file."""
FILE_BYTES = 8 * 2**30
_WIDE = 100
"""With more columns than this, a file repays even a single candidate."""
_HELD_OUT_CELLS = 2**22
_BY_ROW = ("prediction", "probabilities", "decisions")


def _training_matrix(kernel: Kernel, X: Any, uses: int) -> np.ndarray | None:
    """None leaves libsvm to work out the rows that it needs, to the same result."""
    rows = X.shape[0]
    if (size := 8 * rows**2) <= KERNEL_BYTES:
        return kernel.matrix(X)
    # All the workers together leave most of the disk free.
    room = shutil.disk_usage(tempfile.gettempdir()).free / (4 * (os.cpu_count() or 1))
    if size > min(FILE_BYTES, room) or (uses == 1 and X.shape[1] <= _WIDE):
        return None
    # The file has no name, so it goes with its mapping or its process.
    with tempfile.TemporaryFile() as file:
        file.writelines(block.data for _, block in kernel.blocks(X))
        file.flush()
        return np.memmap(file, float, "r+", shape=(rows, rows))


def _fit(estimators: list[Any], kernel: Kernel, training: Training) -> None:
    matrix = _training_matrix(kernel, training.X, len(estimators))

    def fit(svm: Any) -> None:
        if matrix is None:
            # Its own "scale" would sum the rows in their new order, and differ in the last bit.
            svm.set_params(gamma=kernel.gamma, cache_size=KERNEL_BYTES / 2**20 / spare_cores())
            training.fit(svm)
            return
        # A number for gamma, which is then unused, saves taking the variance of the matrix.
        # A row is now nearly as quick to read again as to keep, so the cache can be small.
        svm.set_params(kernel="precomputed", gamma=1.0, cache_size=50)
        with config_context(assume_finite=True):
            svm.fit(matrix, training.y)

    if hasattr(estimators[0], "predict_proba"):  # libsvm draws for it from one global generator
        for svm in estimators:
            fit(svm)
    else:
        on_spare_cores(fit, estimators)


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    if estimators[0].kernel not in NAMES:
        return
    kernel = Kernel.of(estimators[0], training.X)
    if is_classifier(estimators[0]):
        # libsvm takes the rows in this order anyway, and then reads each class's in one run.
        order = np.argsort(training.y, kind="stable")
        training = Training(training.X[order], training.y[order])
    _fit(estimators, kernel, training)
    # An SVR may have no support vector, so the first row is always among them.
    used = np.unique(np.concatenate([[0], *(one.support_ for one in estimators)]))
    vectors, parts = training.X[used], []
    for part in gen_batches(held_out.shape[0], max(_HELD_OUT_CELLS // len(training.y), 1)):
        matrix = kernel.between(vectors, rows := held_out[part])
        parts.append([answer_of(one, matrix, used, rows) for one in estimators])
    yield from map(_joined, zip(*parts, strict=True))


def _joined(parts: Sequence[Answer]) -> Answer:
    names = (name for name in _BY_ROW if getattr(parts[0], name) is not None)
    arrays = {name: np.concatenate([getattr(one, name) for one in parts]) for name in names}
    return replace(parts[0], **arrays)


KERNEL = Search(("C", "epsilon", "class_weight"), _run, cost=sum)
