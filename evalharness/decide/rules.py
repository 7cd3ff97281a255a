"""Judges each rule by its interval, never by its point estimate."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from evalharness.core import Estimate, listed
from evalharness.core.policy import Bound, Rule
from evalharness.core.reason import Reason
from evalharness.core.review import LABELS
from evalharness.decide.evidence import Evidence
from evalharness.decide.gaps import Gaps
from evalharness.decide.labels import labels_needed
from evalharness.decide.prediction_evidence import PredictionEvidence
from evalharness.decide.verdict import Outcome, RuleResult
from evalharness.scoring.corrected import judged_name
from evalharness.stats import HALF, items_needed

_EMPTY = "drawn for labels and left empty, which count against the release"


@dataclass(frozen=True)
class Trial:
    candidate: str
    baseline: str | None
    alpha: float

    def judge(self, evidence: Evidence, rule: Rule) -> Iterator[RuleResult]:
        """Each result, with how much more would settle one that is inconclusive."""
        for part, result in self.results(evidence, rule):
            if result.outcome == "inconclusive":
                result.grounds += self.advice(part, result, self.needed(part, result))
            yield result

    def results(self, evidence: Evidence, rule: Rule) -> Iterator[tuple[Evidence, RuleResult]]:
        """Each bound of a rule in each slice, after the evidence that it rests on."""
        absent = evidence.absent(*rule.columns) if isinstance(evidence, PredictionEvidence) else []
        for part, bound, label in _demands(evidence, rule):
            result = self._result(part, rule, bound, label)
            if absent:
                result.grounds.append(Reason.of("absent_slices", slices=listed(absent)))
            yield part, result

    def needed(
        self,
        evidence: Evidence,
        result: RuleResult,
        power: float = 0.8,
        truth: float | None = None,
    ) -> int | None:
        """How much evidence in all would settle a rule, if the figure's `truth` is as seen.

        Unscored items are supposed to go on at the same rate, and to count against the release.
        """
        bound, found, worst, best = result.demand, result.estimate, result.worst_case, None
        if found.value is None or found.approximate:
            return None
        truth = found.value if truth is None else truth
        if worst and bound.side(truth, truth) > 0:
            if worst.value is None:
                return None
            truth += worst.value - found.value
            if bound.side(truth, truth) <= 0:  # however many more there were
                return None
            found, best = worst, _against(evidence, result.metric, bound)
        half = replace(self, alpha=HALF)._measure(evidence, result.metric, bound, best)
        if bound.is_gap and (half.low == found.low if bound.is_floor else half.high == found.high):
            return None  # some slice has no interval, so nothing shows how fast this one narrows
        return items_needed(found, bound.threshold, self.alpha, power, half, truth)

    def _result(
        self, evidence: Evidence, rule: Rule, bound: Bound, label: str | None
    ) -> RuleResult:
        found, worst = self._measure(evidence, rule.metric, bound), None
        outcome, grounds = self._outcome(found, bound)
        models = [self.candidate, self.baseline or ""][: 1 + bound.is_relative]
        if unscored := sum(evidence.unscored(model, rule.metric) for model in models):
            best = _against(evidence, rule.metric, bound)
            worst = self._measure(evidence, rule.metric, bound, best)
            after = self._outcome(worst, bound)[0]
            stands = after == outcome or (outcome == "fail" and worst.value is None)
            outcome = outcome if stands else "inconclusive"
            code = "no_worst_case" if worst.value is None else "worst_case"
            words = _EMPTY if found.size[1] == LABELS else evidence.resolution
            grounds.append(Reason.of(code, unscored=unscored, words=words))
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

    def advice(self, evidence: Evidence, result: RuleResult, needed: int | None) -> list[Reason]:
        if not needed:
            return []
        if result.estimate.size[1] != LABELS:
            rough = [Reason.of("rough_count")] * bool(result.estimate.tail)
            return [Reason.of("items_needed", needed=needed), *rough, *self.on_groups(evidence)]
        if result.worst_case:  # filling in what was drawn comes first
            return []
        problem = cast(PredictionEvidence, evidence).run.problem
        of_all = self._measure(evidence, judged_name(result.metric, problem), result.demand)
        return [labels_needed(result.estimate, needed, of_all, self.alpha)]

    def on_groups(self, evidence: Evidence) -> list[Reason]:
        """A few copies among single items are no reason to speak of groups."""
        if not isinstance(evidence, PredictionEvidence):
            return []
        grouping = evidence.outcomes(self.candidate).grouping
        return [Reason.of("new_groups")] * (2 * grouping.items > 3 * grouping.units)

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
        return "inconclusive", [Reason.of("both_sides")]


def _demands(evidence: Evidence, rule: Rule) -> Iterator[tuple[Evidence, Bound, str | None]]:
    slices = evidence.slices(*rule.columns) if rule.by else {}
    bounds = rule.on(evidence.scale(rule.metric))
    for label, part in slices.items() if rule.by else [(None, evidence)]:
        yield from ((part, bound, label) for bound in bounds if not bound.is_gap)
    for bound in (bound for bound in bounds if bound.is_gap):
        yield cast(Evidence, Gaps(evidence, slices, is_ratio=bound.is_floor)), bound, None


def _against(evidence: Evidence, metric: str, bound: Bound) -> bool:
    """`best` for unscored items: towards the threshold, even if that is the better end."""
    return bound.is_floor == (evidence.scale(metric).higher_is_better is False)
