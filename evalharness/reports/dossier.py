"""A verified run, with what every format says about it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from evalharness.core import Estimate
from evalharness.core.commands import Inputs
from evalharness.core.reason import Reason
from evalharness.core.run import ModelResult, Run
from evalharness.decide import (
    Comparison,
    Verdict,
    evidence_of,
    stored_verdict,
)
from evalharness.decide.comparison.compare import compare_loaded
from evalharness.decide.verification.verdicts import judge_again
from evalharness.layout.account import Account
from evalharness.reports.about import About
from evalharness.reports.privacy import concealer, rewritten
from evalharness.reports.stamp import Stamp
from evalharness.store.migrations import earlier_notes


@dataclass
class Dossier:
    run: Run
    stamp: Stamp
    inputs: Inputs

    @property
    def about(self) -> About:
        return self.stamp.about

    @cached_property
    def account(self) -> Account:
        return self.run.account.against(self.verdict.baseline if self.verdict else None)

    @property
    def split(self) -> str:
        """The best evidence that there is: test, else validation, else training rows."""
        return self.run.scored_splits[-1]

    @property
    def scored(self) -> list[ModelResult]:
        """The models with figures on that split, best first. A study's control has none."""
        ranked = self.run.ranked(self.split)
        return [one for one in ranked if self.split in one.metrics and one in self.account.models]

    @cached_property
    def verdict(self) -> Verdict | None:
        return self.verdict_at(self.stamp.looks)

    def verdict_at(self, looks: int | None) -> Verdict | None:
        """The stored verdict, judged again if the ledger's count or the code has moved since."""
        stored = stored_verdict(self.run)
        if stored is None or stored.policy is None:
            return stored
        if looks and not self.run.openings:
            looks = 0  # as the gate counts while it is sealed
        is_earlier = stored.is_earlier and not self.stamp.verdict_unchecked
        if looks in (None, stored.test_looks) and not is_earlier:
            return stored
        looks = stored.test_looks if looks is None else max(looks, stored.test_looks or 0)
        fresh = judge_again(self.run, stored, stored.policy, looks, self.inputs)
        fresh.grounds.append(Reason.of("judged_again", verdict=stored.verdict))
        return fresh

    @property
    def out_of_date(self) -> list[str]:
        """What was stored, and is not or may not be as today's methods would have it."""
        grounds = self.verdict.grounds if self.verdict else []
        told = [one.sentence() for one in grounds if one.code == "judged_again"]
        return told + earlier_notes(self.run)

    @cached_property
    def chosen(self) -> str | None:
        """The model that someone chose: for this report, in the policy, or by validation."""
        named = [one.name for at, one in enumerate(self.run.models) if at == self.stamp.model]
        return "".join(named) or (self.verdict and self.verdict.candidate) or self.run.selected

    @property
    def subject(self) -> ModelResult:
        """The model to describe in full. Where nobody chose one, it is the first in rank."""
        if self.chosen in [model.name for model in self.run.models if model.metrics]:
            return self.run.model(str(self.chosen))
        return self.scored[0]

    @property
    def subject_split(self) -> str:
        return [split for split in self.run.scored_splits if split in self.subject.metrics][-1]

    @cached_property
    def comparison(self) -> Comparison | None:
        """Paired differences on the run's own metric, where they can be worked out.

        On training rows there are none: the closer fit is not the better model.
        """
        run = self.run
        if self.split == "train" or not self.account.has_items:
            return None
        if self.stamp.scorers_unchecked and run.metrics[run.metric].source:
            return None
        named = self.verdict and self.verdict.baseline
        baseline = named if named in [model.name for model in self.scored] else None
        by = [*dict.fromkeys([*run.settings.by, *self.stamp.by])]
        evidence_for = partial(evidence_of, inputs=self.inputs)
        return compare_loaded([run], evidence_for, baseline, None, by, self.split)

    def figure(self, model: ModelResult, split: str | None = None) -> Estimate:
        return model.metrics.get(split or self.split, {}).get(self.run.metric, Estimate())

    def concealed(self, content: Any) -> Any:
        """Without quoted cells or the machine's folders, unless details were asked for."""
        return content if self.stamp.details else rewritten(content, self._conceal)

    @cached_property
    def _conceal(self) -> Callable[[str], str]:
        return concealer(self.run)
