"""The cores that other workers leave idle, for compiled code that lets go of Python's lock."""

import os
from collections.abc import Callable, Iterable
from typing import Any

from joblib import parallel_config
from sklearn.utils.parallel import Parallel, delayed

from evalharness.learners.execution.process import CORES


def spare_cores() -> int:
    """With the worker's own. No answer may depend on this."""
    return int(os.environ.get(CORES, 1))


def using_spare_cores() -> parallel_config:
    """Within it, an estimator that has no `n_jobs` of its own has a thread for each."""
    return parallel_config("threading", n_jobs=spare_cores())


def on_spare_cores(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    with using_spare_cores():
        return list(Parallel()(delayed(function)(item) for item in items))
