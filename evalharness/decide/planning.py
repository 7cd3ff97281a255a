"""How much evidence a policy needs, going by a run. It opens no test set and costs no look."""

from dataclasses import replace
from itertools import islice
from typing import Any

from pydantic import computed_field

from evalharness.core import Estimate, InputError, Record, Result, listed
from evalharness.core.commands import Inputs
from evalharness.core.policy import Policy
from evalharness.core.run import Run
from evalharness.data.stages import last_alpha
from evalharness.decide.evidence import Evidence, evidence_of, last_split
from evalharness.decide.judging import candidate_of
from evalharness.decide.named_code import load_scorers
from evalharness.decide.rules import Trial
from evalharness.decide.stages import replayed
from evalharness.decide.verdict import RuleResult
from evalharness.layout.table import Table, table
from evalharness.runner.doubts import as_read_by

_MOST_PLANNED = 10**6
"""Beyond this, the last stage's alpha hardly changes."""


class Need(Record):
    """One bound of one rule, in one slice. Counts are of the whole set, in `estimate.size`."""

    rule: str
    estimate: Estimate
    would_pass: bool
    """Whether the figure seen is on the passing side."""
    needed: int | None
    """To settle the rule if the figure seen is the true one; None if nothing shows how many."""
    if_equal: int | None
    """To pass it if the two models are truly equal."""


class Needs(Result):
    run: str
    split: str
    power: float
    rules: list[Need]
    cautions: list[str]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def total(self) -> int | None:
        """What the most demanding rule needs to pass; None if some rule is not on course to."""
        if any(one.needed is None or not one.would_pass for one in self.rules):
            return None
        return self._hardest.needed

    @property
    def _hardest(self) -> Need:
        return max(self.rules, key=lambda one: (one.needed or 0) / max(one.estimate.size[0], 1))

    @property
    def headline(self) -> str:
        if failing := [one.rule for one in self.rules if one.needed and not one.would_pass]:
            return f"If these figures are true, no amount of data passes {listed(failing, 3)}."
        if self.total is None:
            unknown = [one.rule for one in self.rules if not one.needed]
            return f"This run cannot show how much data {listed(unknown, 3)} would take."
        held, units = self._hardest.estimate.size
        amount = f"About {self.total:,}" if self.total > held else f"No more than {held:,}"
        return f"{amount} test {units} in all would pass, if these figures are true."

    @property
    def table(self) -> Table:
        rows = (
            [
                *(one.rule, one.estimate, "{:,} {}".format(*one.estimate.size)),
                *((one.needed, None) if one.would_pass else (None, one.needed)),
                one.if_equal,
            ]
            for one in self.rules
        )
        header = ["Rule", f"On {self.split}", "Of", "To pass", "To fail", "To pass if equal"]
        chance = f"Each count gives its own rule a chance of {100 * self.power:g}% or more."
        return table(header, rows, "needs", notes=[chance, *self.cautions])

    def rows(self) -> list[dict[str, Any]]:
        return [one.model_dump(exclude={"estimate"}) for one in self.rules]


def needs(run: Run, policy: Policy, power: float, inputs: Inputs) -> Needs:
    """From the test split once it is open, and until then from the validation split."""
    load_scorers(inputs.scorers)
    trial = Trial(candidate_of(run, policy), policy.baseline, policy.alpha)
    if trial.candidate == trial.baseline:
        raise InputError(
            f'Run {run.id} selected {trial.baseline}, the baseline itself. Add candidate = "NAME" '
            "to the policy."
        )
    # The pilot's own stages must not widen the intervals: `at` is given the level that is planned.
    pilot, split = as_read_by(policy, run).model_copy(update={"staging": None}), last_split(run)
    evidence = evidence_of(pilot, split, inputs)

    def at(alpha: float) -> list[Need]:
        own = replace(trial, alpha=alpha)
        results = (pair for rule in policy.rules for pair in own.results(evidence, rule))
        return [_need(own, part, result, power) for part, result in results]

    found, cautions = at(policy.alpha), list[str]()
    if split != "test":
        cautions.append("Validation figures are optimistic, since tuning used those rows.")
    if run.staging and run.staging.is_partial:
        cautions.append("The test stopped early, so its figures lean towards its verdict.")
    if policy.is_staged:
        items = min(_largest(found), policy.max_items or _MOST_PLANNED, _MOST_PLANNED)
        found = at(last_alpha(items, policy.stop_early, policy.max_items or items, policy.alpha))
        cautions.append("The counts and intervals allow for the policy's stages.")
    if policy.max_items and _largest(found) > policy.max_items:
        cautions.append(f"The policy's max_items is only {policy.max_items:,}.")
    if any(one.estimate.approximate for one in found):
        cautions.append("A figure marked ~ settles no rule. Plan from a run too large for that.")
    if rough := [one.rule for one in found if one.estimate.tail and one.needed]:
        cautions.append(f"A few huge errors can put a count several times out: {listed(rough, 3)}.")
    cautions += [one.sentence() for one in trial.on_groups(evidence)]
    if run.staging and run.policy and run.policy.digest == policy.digest:
        for advice in islice(replayed(run).advice(), 1):  # a long tail has been told of above
            cautions.append(f"The counts are for a new test. As for this one: {advice.sentence()}")
    return Needs(run=run.id, split=split, power=power, rules=found, cautions=cautions)


def _largest(found: list[Need]) -> int:
    return max((one.needed or 1 for one in found), default=1)


def _need(trial: Trial, evidence: Evidence, result: RuleResult, power: float) -> Need:
    bound = result.demand
    value, suits_equals = result.estimate.value, bound.is_relative and bound.side(0, 0) > 0
    return Need(
        rule=result.name,
        estimate=result.estimate,
        would_pass=value is not None and bound.side(value, value) > 0,
        needed=trial.needed(evidence, result, power),
        if_equal=trial.needed(evidence, result, power, truth=0) if suits_equals else None,
    )
