"""What can be named in a command: tasks, learners and scorers."""

import inspect
from typing import Any, Literal

from evalharness.core import Record, Result
from evalharness.core.api import checked


class CatalogueEntry(Record):
    name: str
    summary: str
    kinds: list[str] = []


class Catalogue(Result):
    entries: list[CatalogueEntry]

    def rows(self) -> list[dict[str, Any]]:
        return [entry.model_dump() for entry in self.entries]


@checked
def catalogue(what: Literal["tasks", "learners", "scorers"]) -> Catalogue:
    """Everything of one kind that is registered, with a line on each.

    >>> "forest" in [entry.name for entry in evalharness.catalogue("learners").entries]
    True
    """
    if what == "tasks":
        import evalharness.builtin  # noqa: F401  (registers them)
        from evalharness.core.task import TASKS

        lines = {
            name: (inspect.getdoc(one) or "").partition("\n")[0] for name, one in TASKS.items()
        }
        return Catalogue(
            entries=[CatalogueEntry(name=name, summary=line) for name, line in lines.items()]
        )
    found: Any
    if what == "learners":
        from evalharness.learners import LEARNERS as found
    else:
        from evalharness.scoring.registry import BUILT_IN, SCORERS

        found = BUILT_IN | dict(SCORERS)
    entries = [
        CatalogueEntry(name=name, summary=one.summary, kinds=one.kinds)
        for name, one in found.items()
    ]
    return Catalogue(entries=entries)
