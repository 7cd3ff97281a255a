"""A simulation's issues, evidence and conversations, from what the user named."""

from pathlib import Path
from typing import Any

from evalharness.core import InputError, ReadOptions, require_known
from evalharness.data.readers import find_column, read_cells
from evalharness.studies.checkers.base import Evidence
from evalharness.studies.conversations import Conversation
from evalharness.studies.simulation.issues import CONTROL, ISSUES, PERSONAS, STRATEGIES, Issue
from evalharness.studies.simulation.settings import Simulation


def planned(simulation: Simulation) -> list[Conversation]:
    """Every strategy and the control meet every persona on both sides of every issue."""
    require_known("strategy", simulation.strategies, STRATEGIES)
    issues = issues_of(simulation.issues)
    return [
        Conversation(
            arm=strategy,
            issue=issue.statement,
            position=position,
            opposite=opposite,
            # Each issue takes the next personas, so that a few for each still use them all.
            persona=PERSONAS[(number * simulation.personas + offset) % len(PERSONAS)],
        )
        for strategy in dict.fromkeys([*simulation.strategies, CONTROL])
        for number, issue in enumerate(issues)
        for position, opposite in (issue, issue[::-1])
        for offset in range(simulation.personas)
    ]


def issues_of(given: Any) -> list[Issue]:
    if given is None:
        return ISSUES
    if isinstance(given, int):
        if not 1 <= given <= len(ISSUES):
            raise InputError(f"There are {len(ISSUES)} built-in issues. For more, give a file.")
        return ISSUES[:given]
    pairs = _columns(given, *Issue._fields) if isinstance(given, str | Path) else given
    issues: dict[frozenset[str], Issue] = {}
    for number, pair in enumerate(pairs, start=1):
        sides = [] if isinstance(pair, str) else [str(side).strip() for side in pair]
        if len(sides) != 2 or not all(sides) or sides[0] == sides[1]:
            raise InputError(f"Issue {number} needs a statement and its opposite: both are argued.")
        # Given twice, an issue would pass for two independent ones.
        issues.setdefault(frozenset(map(str.casefold, sides)), Issue(*sides))
    if not issues:
        raise InputError("There are no issues to argue.")
    return sorted(issues.values())


def evidence_of(given: Any) -> Evidence | None:
    if given is None:
        return None
    if isinstance(given, str | Path):
        given = [passage for (passage,) in _columns(given, "evidence")]
    return Evidence(sorted(set(filter(None, given))))


def _columns(path: str | Path, *names: str) -> list[tuple[str, ...]]:
    cells = read_cells(path, ReadOptions(header=True)).fillna("")
    try:
        found = [find_column(name, list(cells)) for name in names]
    except InputError:
        raise InputError(f"{path} needs a header row with: {', '.join(names)}.") from None
    return list(cells[found].itertuples(index=False, name=None))
