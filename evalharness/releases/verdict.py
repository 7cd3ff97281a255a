"""A release's one verdict, made of its tasks'."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from pydantic import Field, computed_field

from evalharness.core import Result, listed
from evalharness.core.errors import counted
from evalharness.core.policy import VERDICT_FILE
from evalharness.core.reason import Reason
from evalharness.core.version import code_version
from evalharness.decide.verdict import EXIT_CODES, Verdict
from evalharness.releases.record import Release
from evalharness.store import DamagedRun

Word = Literal["pass", "fail", "inconclusive", "invalid"]
GRAVEST_FIRST: tuple[Word, ...] = ("invalid", "fail", "inconclusive", "pass")


class TaskVerdict(Verdict):
    name: str
    run: str | None = None  # type: ignore[assignment]
    """None if the task has no results."""

    @property
    def of_run(self) -> Verdict:
        return Verdict(**{key: value for key, value in self if key != "name"})


class ReleaseVerdict(Result):
    release: str
    name: str
    verdict: Word
    candidate: str | None = None
    baseline: str | None = None
    objections: list[Reason] = []
    """To the release as a whole. A task's own are with the task."""
    grounds: list[Reason] = []
    tasks: list[TaskVerdict]
    digest: str
    """Of the record that was judged."""
    time: datetime
    version: str = Field(default_factory=code_version)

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

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return [one.sentence() for one in self.grounds]

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def headline(self) -> str:
        every = counted(len(self.tasks), "task")
        some = f"{sum(task.verdict == self.verdict for task in self.tasks)} of {every}"
        told = dict.fromkeys(f" {one}" for task in self.tasks for one in task.unchecked)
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

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"task": task.name} | row
            for task in self.tasks
            for row in task.rows() or [{"outcome": task.verdict}]
        ]


def gravest(verdicts: Iterable[Word]) -> Word:
    return min(verdicts, key=GRAVEST_FIRST.index, default="invalid")


def stored_verdict(release: Release) -> ReleaseVerdict | None:
    """As it was stored. `verify` says whether it still holds."""
    try:
        return ReleaseVerdict.model_validate_json((release.path / VERDICT_FILE).read_bytes())
    except FileNotFoundError:
        return None
    except ValueError as error:
        raise DamagedRun(
            f"Release {release.id} has a damaged {VERDICT_FILE}. Gate it again."
        ) from error
