"""The one seam through which every fit runs: on this machine's cores, or on a Dask cluster."""

from evalharness.learners.execution.executor import Executor, open_executor
from evalharness.learners.execution.process import Lost

__all__ = ["Executor", "Lost", "open_executor"]
