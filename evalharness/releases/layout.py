"""A release's tables and charts, for the terminal, the reports and the viewer alike."""

from collections.abc import Iterable, Iterator

from evalharness.core import listed
from evalharness.decide.formats import Case, cases_of, junit
from evalharness.decide.verdict import RuleResult
from evalharness.layout.charts import bounds
from evalharness.layout.markdown import escaped, paragraphs
from evalharness.layout.table import Table, table, tag
from evalharness.releases.record import Release
from evalharness.releases.verdict import ReleaseVerdict


def scorecard(verdict: ReleaseVerdict) -> Table:
    rows = []
    for task in verdict.tasks:
        rows += [
            [task.name, one.name, tag(one.outcome), one.estimate, one.needs] for one in task.rules
        ]
        rows += [[task.name, "not judged", tag(task.verdict), None, None]] * (not task.rules)
    is_relative = any(rule.is_relative for task in verdict.tasks for rule in task.rules)
    note = "Where a rule compares two models, the figure is candidate minus baseline."
    staged = [
        task.name for task in verdict.tasks if any(one.code == "stages" for one in task.grounds)
    ]
    early = f"Tested in stages, which stop once the verdict is settled: {listed(staged)}."
    header = ["Task", "Rule", "Outcome", "Figure", "Must lie"]
    return table(header, rows, "scorecard", notes=[note] * is_relative + [early] * bool(staged))


def tasks(release: Release, verdict: ReleaseVerdict | None) -> Table:
    rows = [
        [task.name, tag(task.state), task.policy.candidate, task.policy.baseline, task.run]
        for task in release.tasks
    ]
    for row, judged in zip(rows, verdict.tasks if verdict else [], strict=False):
        row[1:3] = tag(judged.verdict), judged.candidate
    return table(["Task", "Outcome", "Candidate", "Baseline", "Run"], rows, "tasks", "Tasks")


def drawn_rules(verdict: ReleaseVerdict) -> tuple[str, list[bounds.Bounded]]:
    named = ((f"{task.name}: {one.name}", one) for task in verdict.tasks for one in task.rules)
    return bounds.drawn_rules(named)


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


def to_markdown(verdict: ReleaseVerdict) -> str:
    parts = [
        f"### {escaped(verdict.headline)}",
        "\n".join(f"- {escaped(reason)}" for reason in verdict.reasons),
        *paragraphs(scorecard(verdict)),
        escaped(" ".join([f"Release {verdict.release}.", *verdict.notes])),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def to_junit(verdict: ReleaseVerdict) -> str:
    """A suite for each task, after one for the whole."""
    whole: Case = (verdict.name, verdict.verdict, " ".join([verdict.headline, *verdict.reasons]))
    suites = {f"task {task.name}": cases_of(task) for task in verdict.tasks}
    return junit({f"evalharness release {verdict.release}": [whole]} | suites)
