"""One Gram matrix serves every ridge penalty."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from evalharness.learners import Answer, Search, Training


def _run(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    model, penalties = estimators[0], np.array([estimator.alpha for estimator in estimators])
    direct = model.solver in ("auto", "cholesky") and not model.positive
    if sparse.issparse(training.X) or not direct or not penalties.all():
        return  # iterative solvers, and the fallback for a singular matrix, share nothing
    # Ridge takes a penalty for each target, so each candidate gets a copy of the target.
    targets = np.repeat(training.y[:, None], len(penalties), axis=1)
    model.set_params(alpha=penalties, copy_X=True).fit(training.X, targets)
    yield from map(Answer, model.predict(held_out).reshape(-1, len(penalties)).T)


RIDGE_PATH = Search(("alpha",), _run)
