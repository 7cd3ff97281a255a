"""What `gate` returns, with the sentences that every page and terminal shares."""

import json
from datetime import datetime
from typing import Any, Literal

from pydantic import Field, computed_field

from evalharness.core import ALPHA, Estimate, Record, Result
from evalharness.core.policy import GAPS, RELATIVE, VERDICT_FILE, By, rule_name
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.core.seal import LedgerRef
from evalharness.core.version import code_version
from evalharness.layout import decisions
from evalharness.store import DamagedRun
from evalharness.store.migrations import upgraded_verdict

Outcome = Literal["pass", "fail", "inconclusive"]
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


class Verdict(Result):
    verdict: Literal["pass", "fail", "inconclusive", "invalid"]
    objections: list[Reason] = []
    """Why the evidence is invalid."""
    rules: list[RuleResult] = []
    """Empty when the evidence is invalid."""
    run: str
    candidate: str | None = None
    baseline: str | None = None
    positive: str | None = None
    """The positive class, if a rule depends on it."""
    policy: PolicyUsed | None = None
    alpha: float = ALPHA
    ledger: LedgerRef | None = None
    test_looks: int | None = None
    """By the ledger at `time`; None if there was none at hand."""
    grounds: list[Reason] = []
    """What the verdict rests on: the lock, the looks, the level of the intervals."""
    time: datetime
    version: str = Field(default_factory=code_version)
    """Of the code that judged."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reasons(self) -> list[str]:
        unmet = [rule for rule in self.rules if rule.outcome != "pass"]
        unmet.sort(key=lambda rule: rule.outcome != "fail")
        return [one.sentence() for one in self.objections] + [rule.sentence for rule in unmet]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def notes(self) -> list[str]:
        return [one.sentence() for one in self.grounds]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def locked(self) -> bool:
        return bool(self.policy and self.policy.locked)

    @property
    def is_earlier(self) -> bool:
        return self.version != code_version()

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    @property
    def of_positive(self) -> str:
        return f" (positive class {self.positive})" if self.positive else ""

    @property
    def headline(self) -> str:
        who = f"{self.candidate} against {self.baseline}" if self.baseline else self.candidate
        unchecked = "".join(f" {one}" for one in self.unchecked)
        of = self.of_positive
        return {
            "pass": f"PASS: {who} clears every rule{of}.",
            "fail": f"FAIL: {who} breaks a rule{of}.",
            "inconclusive": f"INCONCLUSIVE: {who} is not shown to clear every rule{of}.",
            "invalid": "INVALID EVIDENCE: no rule was tested.",
        }[self.verdict] + unchecked

    @property
    def unchecked(self) -> list[str]:
        """What the headline must add about a judge that nobody has checked."""
        return [one.sentence() for one in self.grounds if one.code == "unchecked_judge"]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"rule": rule.name, "outcome": rule.outcome, "needs": rule.needs}
            | rule.estimate.model_dump(include={"value", "low", "high", "n"})
            for rule in self.rules
        ]

    def _repr_html_(self) -> str:
        from html import escape

        told = "".join(f"<p>{escape(text)}</p>" for text in (self.headline, *self.reasons))
        return told + (decisions.rules(self.rules).to_html() if self.rules else "")


def outcome_of(rules: list[RuleResult]) -> Outcome:
    found = {rule.outcome for rule in rules}
    return "fail" if "fail" in found else "pass" if found == {"pass"} else "inconclusive"


def stored_verdict(run: Run) -> Verdict | None:
    """The latest verdict on a run, as it was stored. `verify` says whether it still holds."""
    try:
        document = json.loads((run.path / VERDICT_FILE).read_bytes())
        return Verdict.model_validate(upgraded_verdict(document))
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise DamagedRun(f"Run {run.id} has a damaged {VERDICT_FILE}. Gate it again.") from error
