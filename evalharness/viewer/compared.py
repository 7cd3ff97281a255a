"""Comparisons, kept because a page and each of its charts ask for the same ones."""

from functools import lru_cache

from evalharness.core import ALPHA
from evalharness.core.policy import Rule
from evalharness.core.run import Run
from evalharness.decide import Comparison, Evidence, Slice, slices
from evalharness.decide.comparison.compare import compare_loaded
from evalharness.decide.comparison.pairing import Joined
from evalharness.decide.rules import Trial
from evalharness.decide.verdict import RuleResult
from evalharness.store import load_complete_run
from evalharness.viewer.open_run import OpenRun

Runs = tuple[OpenRun, ...]


@lru_cache(maxsize=4)
def compared(runs: Runs, baseline: str | None, metric: str | None, split: str | None) -> Comparison:
    held = {one.run.path: one for one in runs}

    def evidence_for(run: Run, on: str) -> Evidence:
        return held[run.path].any_evidence(on)

    loaded = [load_complete_run(one.run) for one in runs]
    found = compare_loaded(loaded, evidence_for, baseline, metric, (), split)
    sign = 1 if found.higher_is_better is False else -1
    found.differences.sort(key=lambda one: (one.value is None, sign * (one.value or 0)))
    return found


@lru_cache(maxsize=2)
def joined(runs: Runs, split: str) -> Evidence:
    parts = [one.any_evidence(split) for one in runs]
    return parts[0] if len(parts) == 1 else Joined(parts)


@lru_cache(maxsize=4)
def sliced(runs: Runs, split: str, metric: str, baseline: str, by: str) -> list[Slice]:
    return slices(joined(runs, split), metric, baseline, by)


@lru_cache(maxsize=64)
def held(
    runs: Runs, split: str, metric: str, baseline: str, model: str, margin: float, by: str | None
) -> list[RuleResult]:
    """The gate's own test, so that the page and a policy read an interval alike."""
    key = "increase_at_most" if metric in runs[0].run.account.neutral else "not_worse_by"
    rule = Rule.model_validate({"metric": metric, key: margin, "by": by})
    return list(Trial(model, baseline, ALPHA).judge(joined(runs, split), rule))
