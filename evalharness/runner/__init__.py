"""The main job: from a task to a stored run, and from a run to its test scores."""

from evalharness.runner.auditing import Audit, audit
from evalharness.runner.experiment import Execution
from evalharness.runner.running import run
from evalharness.runner.testing import test

__all__ = ["Audit", "Execution", "audit", "run", "test"]
