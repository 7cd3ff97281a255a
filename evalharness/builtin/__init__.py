"""The tasks that come with evalharness. Importing this registers them, and loads no data."""

from evalharness.builtin import language, tables, textbook  # noqa: F401 (each registers its tasks)
from evalharness.core.problem import kinds
from evalharness.core.task import task

for factory in [one for kind in kinds().values() for one in kind.tasks()]:
    task(factory)
