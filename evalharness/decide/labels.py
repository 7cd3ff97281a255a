"""What the gate asks about judges: who judged, whether people checked, and how many more should."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from evalharness.core import Estimate, Finding, listed
from evalharness.core.policy import Policy
from evalharness.core.problem import NamedScore, Problem
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.core.study import ACCURACY
from evalharness.scoring.corrected import judged_name, score_meant
from evalharness.stats.groups import critical_value

UNNAMED = ""
"""The judge of scores that were given elsewhere, perhaps by a model."""
_POWER = critical_value(0.4)


def judges_of(policy: Policy, run: Run) -> dict[str, str]:
    """The judge behind each figure of the policy that has one, or may have."""
    scores = dict.fromkeys(score_meant(rule.metric, run.problem) for rule in policy.rules)
    return {score: judge for score in scores if (judge := _judge_of(score, run)) is not None}


def objections(policy: Policy, run: Run, models: list[str]) -> Iterator[Reason]:
    for score in judges_of(policy, run):
        review = run.reviews.get(score)
        judged = [model for model in models if not run.problem.is_opponent(model, score)]
        counts = {model: review.labels_of(model) if review else 0 for model in judged}
        wanted = min(policy.human_labels, *(run.model(one).details["test"].n for one in models))
        short = [model for model in judged if counts[model] < wanted]
        if review and (absent := [model for model in judged if model not in review.models]):
            yield Reason.of("not_reviewed", metric=score, models=listed(absent))
        elif short:
            has = listed(f"{model} has {counts[model]:,}" for model in short)
            facts = {"metric": score, "wanted": wanted, "has": has, "run": run.id}
            yield Reason.of("too_few_labels", **facts)


def unchecked(policy: Policy, run: Run) -> Iterator[Reason]:
    metrics = defaultdict(list)
    calibration = run.study and run.study.design.calibration
    for score, judge in judges_of(policy, run).items():
        is_checked = score in run.reviews and run.reviews[score].has_labels
        if not (is_checked or calibration or _source_of(score, run)):
            metrics[judge].append(score)
    for judge, names in metrics.items():
        code = "perhaps_judged" if judge == UNNAMED else "unchecked_judge"
        yield Reason.of(code, judge=judge, metrics=listed(names))


def biases(policy: Policy, run: Run, models: list[str]) -> Iterator[Finding]:
    """Figures that labels do not correct, though they have shown that their judge is biased."""
    for score in judges_of(policy, run):
        if source := _source_of(score, run):
            for model, one in run.reviews[source].models.items():
                if model in models and (one.bias.low or 0) * (one.bias.high or 0) > 0:
                    yield Finding(
                        kind="judge_bias",
                        severity="warning",
                        message=f"{score} is on the judge's word, and on {model} its bias was "
                        f"measured as {one.bias}.",
                        fix=f"a rule on {source}, which the labels correct",
                        undermines=[rule.metric for rule in policy.rules],
                        vouch="judge",
                    )


def labels_needed(found: Estimate, needed: int, of_all: Estimate, alpha: float) -> Reason:
    """`needed` would do if items and labels grew together. With the items as they are, the square
    of the width falls only towards that of an interval `of_all` of them."""
    drawn, now, least = found.size[0], _width(found) ** 2, _width(of_all) ** 2
    items = of_all.size[0]
    # A further round is tested at half the level of this one.
    dearer = ((critical_value(alpha / 2) + _POWER) / (critical_value(alpha) + _POWER)) ** 2
    wanted = now * drawn / needed / dearer
    if wanted <= least or now <= least or drawn >= items:
        return Reason.of("labels_cannot_tell")
    between = (wanted - least) / (now - least)
    total = 1 / (between / drawn + (1 - between) / items)
    more = min(max(math.ceil((total - drawn) / 10), 1) * 10, items - drawn)
    return Reason.of("labels_needed", more=more, total=drawn + more)


def _width(found: Estimate) -> float:
    return math.inf if found.low is None or found.high is None else found.high - found.low


def _judge_of(score: str, run: Run) -> str | None:
    problem = run.problem
    if run.study:
        return (run.study.design.checker or UNNAMED) if score == ACCURACY else None
    score = next((one for one in run.reviews if judged_name(one, problem) == score), score)
    named = _named(score, problem)
    if named is None and (problem.headline or not problem.type.is_marked):
        return None
    # Inspect's logs show whether a model was asked. A table or another harness may not.
    is_logged = any("generate" in model.identity for model in run.models) or run.split
    is_open = not is_logged or score in run.reviews
    grader = next((one.identity.get("roles", {}).get("grader") for one in run.models), None)
    earlier = grader and not named and grader["model"]
    return (named.judge if named else problem.judge) or earlier or (UNNAMED if is_open else None)


def _named(score: str, problem: Problem) -> NamedScore | None:
    """pass@k is made of another score's grades."""
    of = re.fullmatch(r"(?:(.+)\.)?pass(?:_at_|@)\d+", score)
    if of and score not in problem.scores:
        score = score_meant(of[1] or problem.headline or "", problem)
    return problem.scores.get(score)


def _source_of(score: str, run: Run) -> str | None:
    """The reviewed score whose grades this uncorrected figure is made of."""
    for name, review in run.reviews.items():
        ours, theirs = _named(score, run.problem), _named(name, run.problem)
        is_alike = (ours and ours.words[:1]) == (theirs and theirs.words[:1])
        is_own = score == judged_name(name, run.problem)
        if review.has_labels and score not in run.reviews and (is_alike or is_own):
            return name
    return None
