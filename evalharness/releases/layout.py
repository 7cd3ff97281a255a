"""A release's tasks and history, for the terminal, the reports and the viewer alike."""

from collections.abc import Iterable, Iterator

from evalharness.decide.verdict import RuleResult
from evalharness.layout.table import Table, table, tag
from evalharness.releases.record import Release
from evalharness.releases.verdict import ReleaseVerdict


def tasks(release: Release, verdict: ReleaseVerdict | None) -> Table:
    rows = [
        [task.name, tag(task.state), task.policy.candidate, task.policy.baseline, task.run]
        for task in release.tasks
    ]
    for row, judged in zip(rows, verdict.tasks if verdict else [], strict=False):
        row[1:3] = tag(judged.verdict), judged.candidate
    return table(["Task", "Outcome", "Candidate", "Baseline", "Run"], rows, "tasks", "Tasks")


def over_releases(
    verdict: ReleaseVerdict, known: Iterable[ReleaseVerdict]
) -> Iterator[tuple[str, list[tuple[ReleaseVerdict, RuleResult]]]]:
    """For each of its rules, the same figure in each release that has it, in the order given."""
    figures: dict[tuple, list[tuple[ReleaseVerdict, RuleResult]]] = {}
    for other in known:
        for key, rule in _figures(other):
            figures.setdefault(key, []).append((other, rule))
    for key, rule in _figures(verdict):
        if len(figures.get(key, ())) > 1:
            yield f"{key[0]}: {rule.name}", figures[key]


def _figures(verdict: ReleaseVerdict) -> Iterator[tuple[tuple, RuleResult]]:
    for task in verdict.tasks:
        for rule in task.rules:
            yield (task.name, rule.metric, rule.bound, str(rule.by), rule.slice), rule


def history(name: str, title: str, points: list[tuple[ReleaseVerdict, RuleResult]]) -> Table:
    rows = (
        [one.name, tag(rule.outcome), rule.estimate, rule.needs, rule.estimate.n]
        for one, rule in points
    )
    return table(["Release", "Outcome", "Figure", "Must lie", "Items"], rows, name, title)
