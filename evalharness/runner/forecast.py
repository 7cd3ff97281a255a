"""What would defeat a locked policy, or leave it undecided, said before the test opens."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalharness.audits.quotes import SEALED
from evalharness.core import Estimate, Finding, figure, listed
from evalharness.core.policy import Bound, Policy, Rule, rule_name
from evalharness.data.slices import key_of
from evalharness.runner.experiment import Experiment
from evalharness.runner.locking import DEFEATED, UNDECIDABLE, policy_models, slices_by
from evalharness.scoring import Outcomes, Rate, Scorer, find_scorer
from evalharness.scoring.predictions import Predictions
from evalharness.scoring.resources import Resource
from evalharness.stats import tango, wilson
from evalharness.stats.gaps import Gap


def forecast(experiment: Experiment, validation: dict[str, Predictions]) -> list[Finding]:
    """Judged from validation results and the test set's size; no test label is read."""
    run, candidate, defeats = experiment.run, experiment.run.candidate, []
    if (policy := run.locked_policy) is None:
        return []
    if candidate is None:
        defeats.append('No model was selected, so the policy needs candidate = "NAME".')
    elif candidate == policy.baseline:
        defeats.append(f"{candidate}, the policy's baseline, was selected: it has no candidate.")
    elif candidate == "dummy" and not policy.candidate:
        defeats.append("No learner beat dummy, so the policy has no candidate.")
    if failed := [name for name in policy_models(run) if run.model(name).status != "ok"]:
        defeats.append(f"The policy needs {listed(failed)}, which failed.")
    looks = max((one.evidence.get("looks", 0) for one in run.findings), default=0)
    if looks >= policy.max_test_looks:
        defeats.append(
            f"The policy's budget of looks ({policy.max_test_looks}) is spent, so a gate will "
            "refuse any opening but an exact replay."
        )
    found = [Finding(kind=DEFEATED, severity="warning", message=text) for text in defeats]
    ahead = _Forecast(experiment, validation, candidate, policy)
    if doubts := [doubt for rule in policy.rules for doubt in ahead.doubts(rule)]:
        more = f" So are {len(doubts) - 4} more." * (len(doubts) > 4)
        message = f"The test set is likely too small to decide: {'; '.join(doubts[:4])}.{more}"
        fix = "more test items (--test-share), or wider margins, before the test set opens"
        found.append(Finding(kind=UNDECIDABLE, severity="warning", message=message, fix=fix))
    return found


def _undecided(found: Estimate, bound: Bound, rows_per_test_row: float) -> str | None:
    """Why a validation figure, at the test set's size, would settle nothing."""
    if found.value is None or found.low is None or found.high is None:
        return f", and on validation {found.reason}"
    stretch = math.sqrt(rows_per_test_row)
    low, high = (found.value + (end - found.value) * stretch for end in (found.low, found.high))
    if bound.is_gap:
        low, high = max(low, 0), min(high, 1) if bound.is_floor else high
    if bound.side(low, high):
        return None
    return f", for an interval of about {figure(low)} to {figure(high)}"


@dataclass(frozen=True)
class _Forecast:
    experiment: Experiment
    validation: dict[str, Predictions]
    candidate: str | None
    policy: Policy

    def doubts(self, rule: Rule) -> Iterator[str]:
        problem = self.experiment.run.problem
        if problem.awaits_scores:  # so its scale is not known yet
            return
        scorer = find_scorer(rule.metric, problem)
        if isinstance(scorer, Resource):  # which a table's models show only in their test
            return
        bounds = rule.on(scorer.scale(problem))
        slices = list(self._slices(rule))
        for label, size, rows in slices:
            for bound in bounds:
                if why := self._doubt(scorer, bound, size, rows):
                    name = rule_name(rule.metric, bound.key, bound.amount, rule.by, label)
                    yield f"{name} ({size:,} test items{why})"
        for bound in bounds:
            if bound.is_gap and (why := self._gap_doubt(scorer, bound, slices)):
                name = rule_name(rule.metric, bound.key, bound.amount, rule.by, None)
                yield f"{name} ({sum(size for _, size, _ in slices):,} test items{why})"

    def _gap_doubt(self, scorer: Scorer, bound: Bound, slices: list[Any]) -> str | None:
        sizes, name = [size for _, size, _ in slices], self.candidate or ""
        if name not in self.validation or not all(sizes):
            return None
        whole = self.validation[name].outcomes(name, "validation")
        parts = {label: whole.take(rows) for label, _, rows in slices}
        low, high = scorer.range(whole.problem)
        found = Gap(bound.is_floor, high - low).estimate(
            lambda alpha: [{label: scorer.estimate(one, alpha) for label, one in parts.items()}],
            self.policy.alpha,
        )
        return _undecided(found, bound, len(whole) / sum(sizes))

    def _slices(self, rule: Rule) -> Iterator[tuple[str | None, int, np.ndarray]]:
        """Each slice's count of test rows, and its positions among the validation predictions."""
        dataset, sealed = self.experiment.dataset, self.experiment.split.sealed
        rows = self.experiment.split.validated if self.validation else np.arange(0)
        rows = rows[np.argsort(dataset.items[rows])]
        if rule.by is None:
            yield None, int(sealed.sum()), np.arange(len(rows))
            return
        both = np.concatenate([rows, np.flatnonzero(sealed)])
        every = slices_by(rule, dataset, np.arange(len(dataset)))
        hidden = {label for label, places in every.items() if len(places) and sealed[places].all()}
        known = self.experiment.run.split
        may_be_absent = known and key_of(rule.columns) in known.open_intersections
        for label, places in slices_by(rule, dataset, both).items():
            if may_be_absent and not len(every[label]):
                continue
            shown = SEALED if label in hidden else label
            yield shown, int((places >= len(rows)).sum()), places[places < len(rows)]

    def _doubt(self, scorer: Scorer, bound: Bound, size: int, rows: np.ndarray) -> str | None:
        if not size:
            return ", so it cannot pass"
        if bound.is_gap:
            return None
        names = [self.candidate, self.policy.baseline][: 1 + bound.is_relative]
        if not len(rows) or not all(name in self.validation for name in names):
            return self._beyond_reach(scorer, bound, size)
        models = [self.validation[n].outcomes(n, "validation").take(rows) for n in names if n]
        found = self._measure(scorer, models)
        # Items are in order of their hashes, so the first few are a random sample.
        sample = self._measure(
            scorer, [one.take(np.arange(min(size, len(rows)))) for one in models]
        )
        if found.low is not None and sample.approximate and size <= len(rows):
            return f", {sample.reason}"
        return _undecided(found, bound, len(rows) / size)

    def _measure(self, scorer: Scorer, models: list[Outcomes]) -> Estimate:
        if len(models) == 1:
            return scorer.estimate(models[0], self.policy.alpha)
        return scorer.difference(models[0], models[1], self.policy.alpha)

    def _beyond_reach(self, scorer: Scorer, bound: Bound, size: int) -> str | None:
        """With no validation results, only the most favourable case is known."""
        if not isinstance(scorer, Rate):
            return None
        if not bound.is_relative:
            best = wilson(size * bound.is_floor, size, self.policy.alpha)
            return None if bound.side(*best) > 0 else ", too few even for a perfect score"
        is_margin = bound.threshold and (bound.threshold < 0) == bound.is_floor
        alike = tango(0, 0, size, self.policy.alpha)
        return ", too few even for equal models" if is_margin and not bound.side(*alike) else None
