"""A release's one verdict, made of its tasks'."""

from collections.abc import Iterable
from typing import Any

from pydantic import computed_field

from evalharness.core import listed
from evalharness.core.errors import counted
from evalharness.decide.verdict import Case, Decision, RuleResult, Verdict, Word
from evalharness.layout.decisions import RELATIVE, rule_cell
from evalharness.layout.table import Table, table, tag

GRAVEST_FIRST: tuple[Word, ...] = ("invalid", "fail", "inconclusive", "pass")


class TaskVerdict(Verdict):
    name: str
    run: str | None = None  # type: ignore[assignment]
    """None if the task has no results."""

    @property
    def of_run(self) -> Verdict:
        return Verdict(**{key: value for key, value in self if key != "name"})


class ReleaseVerdict(Decision):
    """Its objections are to the release as a whole. A task's own are with the task."""

    subject = "release"
    release: str
    name: str
    tasks: list[TaskVerdict]
    digest: str
    """Of the record that was judged."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reasons(self) -> list[str]:
        """What blocks the release, gravest first. A reason that tasks share is given once."""
        tasks: dict[str, list[str]] = {}
        for task in sorted(self.tasks, key=lambda one: GRAVEST_FIRST.index(one.verdict)):
            for reason in task.reasons:
                tasks.setdefault(reason, []).append(task.name)
        told = [f"{listed(names)}: {reason}" for reason, names in tasks.items()]
        return [one.sentence() for one in self.objections] + told

    @property
    def title(self) -> str:
        return f"Release {self.release}"

    @property
    def basis(self) -> str:
        return self.digest

    @property
    def is_blind(self) -> bool:
        return any(task.is_blind for task in self.tasks)

    @property
    def headline(self) -> str:
        every = counted(len(self.tasks), "task")
        some = f"{sum(task.verdict == self.verdict for task in self.tasks)} of {every}"
        told = dict.fromkeys(f" {one}" for task in self.tasks for one in task.provisos)
        return {
            "pass": f"PASS: {self.name} clears every rule of {every}.",
            "fail": f"FAIL: {self.name} breaks a rule in {some}.",
            "inconclusive": f"INCONCLUSIVE: {self.name} is not shown to clear {some}.",
            "invalid": f"INVALID EVIDENCE: {self.name} cannot be released on it.",
        }[self.verdict] + "".join(told)

    @property
    def substance(self) -> list[Any]:
        """What a later gate must find for this verdict to stand."""
        return [self.digest, self.verdict, *((one.verdict, one.test_looks) for one in self.tasks)]

    @property
    def table(self) -> Table:
        """The scorecard."""
        rows = []
        for task in self.tasks:
            rows += [
                [task.name, rule_cell(x), tag(x.outcome), x.estimate, x.worst_case, x.needs]
                for x in task.rules
            ] or [[task.name, "not judged", tag(task.verdict), None, None, None]]
        notes = [RELATIVE] * any(rule.is_relative for _, rule in self.named_rules)
        if staged := [x.name for x in self.tasks if any(one.code == "stages" for one in x.grounds)]:
            notes.append(
                f"Tested in stages, which stop once the verdict is settled: {listed(staged)}."
            )
        vouched = dict.fromkeys(
            f"{one.facts.get('kind')} in {task.name}"
            for task in self.tasks
            for one in task.grounds
            if one.code == "allowed"
        )
        if vouched:
            notes.append(f"Vouched for: {', '.join(vouched)}.")
        header = ["Task", "Rule", "Outcome", "Figure", "Worst case", "Must lie"]
        return table(header, rows, "scorecard", notes=notes)

    @property
    def named_rules(self) -> list[tuple[str, RuleResult]]:
        return [(f"{task.name}: {one.name}", one) for task in self.tasks for one in task.rules]

    @property
    def suites(self) -> dict[str, list[Case]]:
        """One for each task, after one for the whole."""
        whole: Case = (self.name, self.verdict, " ".join([self.headline, *self.reasons]))
        tasks = {f"task {task.name}": task.cases for task in self.tasks}
        return {f"evalharness release {self.release}": [whole]} | tasks

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"task": task.name} | row
            for task in self.tasks
            for row in task.rows() or [{"outcome": task.verdict}]
        ]


def gravest(verdicts: Iterable[Word]) -> Word:
    return min(verdicts, key=GRAVEST_FIRST.index, default="invalid")
