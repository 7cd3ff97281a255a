"""Judges each rule by its interval, never by its point estimate."""

from collections.abc import Iterator
from dataclasses import dataclass

from evalharness.core import Estimate
from evalharness.core.policy import Bound, Rule
from evalharness.core.reason import Reason
from evalharness.decide.evidence import Evidence
from evalharness.decide.verdict import Outcome, RuleResult
from evalharness.stats import items_needed


@dataclass(frozen=True)
class Trial:
    candidate: str
    baseline: str | None
    alpha: float

    def judge(self, evidence: Evidence, rule: Rule) -> Iterator[RuleResult]:
        parts = evidence.slices(rule.by).items() if rule.by else [(None, evidence)]
        bounds = rule.on(evidence.scale(rule.metric))
        for label, part in parts:
            for bound in bounds:
                yield self._judge(part, rule, bound, label)

    def _judge(self, evidence: Evidence, rule: Rule, bound: Bound, label: str | None) -> RuleResult:
        found, worst = self._measure(evidence, rule.metric, bound), None
        outcome, grounds = self._outcome(found, bound)
        models = [self.candidate, self.baseline or ""][: 1 + bound.is_relative]
        if unscored := sum(evidence.unscored(model, rule.metric) for model in models):
            # Against the release means towards the threshold, even if that is the better end.
            best = bound.is_floor == (evidence.scale(rule.metric).higher_is_better is False)
            worst = self._measure(evidence, rule.metric, bound, best)
            after = self._outcome(worst, bound)[0]
            stands = after == outcome or (outcome == "fail" and worst.value is None)
            outcome = outcome if stands else "inconclusive"
            code = "no_worst_case" if worst.value is None else "worst_case"
            grounds.append(Reason.of(code, unscored=unscored, words=evidence.resolution))
            if _lie_apart(found, worst, bound.threshold):  # however many more there were
                grounds = [one for one in grounds if one.code != "items_needed"]
        return RuleResult(
            metric=rule.metric,
            bound=bound.key,
            amount=bound.amount,
            by=rule.by,
            slice=label,
            threshold=bound.threshold,
            is_floor=bound.is_floor,
            estimate=found,
            worst_case=worst,
            outcome=outcome,
            grounds=grounds,
        )

    def _measure(
        self, evidence: Evidence, metric: str, bound: Bound, best: bool | None = None
    ) -> Estimate:
        if bound.is_relative:
            baseline = self.baseline or ""
            return evidence.difference(self.candidate, baseline, metric, self.alpha, best)
        return evidence.estimate(self.candidate, metric, self.alpha, best)

    def _outcome(self, found: Estimate, bound: Bound) -> tuple[Outcome, list[Reason]]:
        if found.value is None or found.low is None or found.high is None:
            return "inconclusive", [Reason.of("undefined")]
        if found.approximate:
            return "inconclusive", [Reason.of("approximate")]
        if side := bound.side(found.low, found.high):
            where = "above" if (side > 0) == bound.is_floor else "below"
            return "pass" if side > 0 else "fail", [Reason.of(where)]
        needed = items_needed(found, bound.threshold, self.alpha)
        advice = [Reason.of("items_needed", needed=needed)] if needed else []
        return "inconclusive", [Reason.of("both_sides"), *advice]


def _lie_apart(found: Estimate, worst: Estimate, threshold: float) -> bool:
    if found.value is None or worst.value is None:
        return False
    return (found.value - threshold) * (worst.value - threshold) <= 0
