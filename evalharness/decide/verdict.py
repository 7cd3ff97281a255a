"""What `gate` returns, with the sentences that every page and terminal shares."""

import json
from datetime import UTC, datetime
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, computed_field

from evalharness.core import ALPHA, Estimate, Record, Result
from evalharness.core.policy import GAPS, RELATIVE, VERDICT_FILE, Bound, By, rule_name
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.core.seal import LedgerRef
from evalharness.core.version import code_version
from evalharness.layout import decisions
from evalharness.layout.table import Table
from evalharness.store import DamagedRun
from evalharness.store.migrations import upgraded_verdict

Outcome = Literal["pass", "fail", "inconclusive"]
Word = Literal["pass", "fail", "inconclusive", "invalid"]
Case = tuple[str, str, str]
"""For a test report: a name, an outcome and the reason for it."""
EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3, "invalid": 4}


class RuleResult(Record):
    """One bound of one rule, in one slice."""

    metric: str
    bound: str
    """The policy's key, such as `not_worse_by`."""
    amount: float
    by: By = None
    slice: str | None = None
    threshold: float
    is_floor: bool
    """Whether the interval must lie above the threshold, rather than below."""
    estimate: Estimate
    """The candidate's figure, candidate minus baseline, or the gap between its slices."""
    worst_case: Estimate | None = None
    """The same with unscored items resolved against the release, if there are any."""
    outcome: Outcome
    grounds: list[Reason]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reason(self) -> str:
        told = (one.sentence(rule=self, threshold=self.threshold + 0) for one in self.grounds)
        return " ".join(told)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def name(self) -> str:
        return rule_name(self.metric, self.bound, self.amount, self.by, self.slice)

    @property
    def demand(self) -> Bound:
        return Bound(self.bound, self.amount, self.threshold, self.is_floor)

    @property
    def is_relative(self) -> bool:
        return self.bound in RELATIVE

    @property
    def figures(self) -> str:
        if self.bound in GAPS:
            told = "" if self.estimate.approximate else f" ({self.estimate.reason})"
            return f"the {self.bound.partition('_')[0]} {self.estimate}{told}"
        return f"{'the difference ' * self.is_relative}{self.estimate}"

    @property
    def needs(self) -> str:
        return f"{'above' if self.is_floor else 'below'} {self.threshold + 0:g}"

    @property
    def sentence(self) -> str:
        return f"{self.name}: {self.reason}"


class PolicyUsed(Record):
    name: str
    text: str
    digest: str
    locked: datetime | None = None
    """When the run locked this very policy, if it did."""


class Decision(Result):
    """A verdict on a run or on a release. Whatever stores or shows one needs no more than this."""

    subject: ClassVar[str]
    verdict: Word
    candidate: str | None = None
    baseline: str | None = None
    objections: list[Reason] = []
    """Why the evidence is invalid."""
    grounds: list[Reason] = []
    """What the verdict rests on: the lock, the looks, the level of the intervals."""
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    version: str = Field(default_factory=code_version)
    """Of the code that judged."""

    @classmethod
    def stored_in(cls, folder: Path) -> Self | None:
        """The latest, as it was stored. `verify` says whether it still holds."""
        try:
            document = json.loads((folder / VERDICT_FILE).read_bytes())
            return cls.model_validate(upgraded_verdict(document))
        except FileNotFoundError:
            return None
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            named = f"{cls.subject.capitalize()} {folder.name}"
            raise DamagedRun(f"{named} has a damaged {VERDICT_FILE}. Gate it again.") from error

    if TYPE_CHECKING:  # each kind of verdict has its own

        @property
        def title(self) -> str: ...
        @property
        def basis(self) -> str | None: ...
        @property
        def is_blind(self) -> bool: ...
        @property
        def headline(self) -> str: ...
        @property
        def reasons(self) -> list[str]: ...
        @property
        def table(self) -> Table: ...
        @property
        def suites(self) -> dict[str, list[Case]]: ...
        @property
        def named_rules(self) -> list[tuple[str, RuleResult]]: ...

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return [one.sentence() for one in self.grounds]

    @property
    def is_earlier(self) -> bool:
        return self.version != code_version()

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def timeless(self) -> str:
        return self.model_dump_json(exclude={"time": True, "tasks": {"__all__": {"time"}}})

    def _repr_html_(self) -> str:
        told = "".join(f"<p>{escape(text)}</p>" for text in (self.headline, *self.reasons))
        return told + (self.table.to_html() if self.table.rows else "")


class Verdict(Decision):
    subject = "run"
    rules: list[RuleResult] = []
    """Empty when the evidence is invalid."""
    run: str
    positive: str | None = None
    """The positive class, if a rule depends on it."""
    policy: PolicyUsed | None = None
    alpha: float = ALPHA
    ledger: LedgerRef | None = None
    test_looks: int | None = None
    """By the ledger at `time`; None if there was none at hand."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reasons(self) -> list[str]:
        unmet = [rule for rule in self.rules if rule.outcome != "pass"]
        unmet.sort(key=lambda rule: rule.outcome != "fail")
        return [one.sentence() for one in self.objections] + [rule.sentence for rule in unmet]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def locked(self) -> bool:
        return bool(self.policy and self.policy.locked)

    @property
    def title(self) -> str:
        return f"Run {self.run}" + (f", policy {self.policy.name}" if self.policy else "")

    @property
    def basis(self) -> str | None:
        """The digest of what was demanded."""
        return self.policy.digest if self.policy else None

    @property
    def is_blind(self) -> bool:
        """Whether it was given without the ledger that counts the looks."""
        return self.ledger is not None and self.test_looks is None

    @property
    def of_positive(self) -> str:
        return f" (positive class {self.positive})" if self.positive else ""

    @property
    def headline(self) -> str:
        who = f"{self.candidate} against {self.baseline}" if self.baseline else self.candidate
        provisos = "".join(f" {one}" for one in self.provisos)
        of = self.of_positive
        return {
            "pass": f"PASS: {who} clears every rule{of}.",
            "fail": f"FAIL: {who} breaks a rule{of}.",
            "inconclusive": f"INCONCLUSIVE: {who} is not shown to clear every rule{of}.",
            "invalid": "INVALID EVIDENCE: no rule was tested.",
        }[self.verdict] + provisos

    @property
    def may_add(self) -> bool:
        """Whether its policy was let differ from the run's own, as a release's may."""
        return all(one.code != "other_policy" for one in self.objections)

    @property
    def provisos(self) -> list[str]:
        """What the headline must add."""
        codes = ("unchecked_judge", "looked_elsewhere", "tested_before")
        return [one.sentence() for one in self.grounds if one.code in codes]

    @property
    def table(self) -> Table:
        return decisions.rules(self.rules)

    @property
    def named_rules(self) -> list[tuple[str, RuleResult]]:
        return [(rule.name, rule) for rule in self.rules]

    @property
    def cases(self) -> list[Case]:
        outcome, told = ("pass", self.notes) if self.rules else (self.verdict, self.reasons)
        cases = [(rule.name, rule.outcome, rule.reason) for rule in self.rules]
        return [("the evidence is valid", outcome, " ".join(told)), *cases]

    @property
    def suites(self) -> dict[str, list[Case]]:
        return {f"evalharness gate {self.run}": self.cases}

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"rule": rule.name, "outcome": rule.outcome, "needs": rule.needs}
            | rule.estimate.model_dump(include={"value", "low", "high", "n"})
            for rule in self.rules
        ]


def outcome_of(rules: list[RuleResult]) -> Outcome:
    found = {rule.outcome for rule in rules}
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"


def stored_verdict(run: Run) -> Verdict | None:
    return Verdict.stored_in(run.path)
