"""What the formats for machines share."""

import json
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from evalharness.core import Estimate
from evalharness.core.run import ModelResult, Run
from evalharness.reports.dossier import Dossier
from evalharness.reports.sections import phrases


class Measured(NamedTuple):
    split: str
    metric: str
    estimate: Estimate


def measured(model: ModelResult) -> Iterator[Measured]:
    """Every figure that has a value. An undefined one is left out, and never written as 0."""
    for split, figures in model.metrics.items():
        for metric, found in figures.items():
            if found.value is not None and math.isfinite(found.value):
                yield Measured(split, metric, found)


def has_interval(found: Estimate) -> bool:
    return all(end is not None and math.isfinite(end) for end in (found.low, found.high))


def task_of(run: Run) -> str:
    if run.account.is_of_language_models:
        return "text-generation"
    return run.problem.type.hub_task(run.data)


def context(dossier: Dossier) -> dict[str, str]:
    """What a figure should not travel without."""
    run, verdict = dossier.run, dossier.verdict
    told = {
        "run": run.id,
        "run_digest": dossier.stamp.digest,
        "data_fingerprint": run.data.fingerprint,
        "seed": str(run.settings.seed),
        "decision": phrases.decision(dossier),
        "verdict": verdict.verdict if verdict else "none",
        "reasons": verdict and " ".join(verdict.reasons),
        "policy_digest": verdict and verdict.policy and verdict.policy.digest,
        "policy_locked": verdict and str(verdict.locked).lower(),
        "verdict_unchecked": dossier.stamp.verdict_unchecked and "true",
        "out_of_date": " ".join(dossier.out_of_date),
        "own_scorers_unchecked": dossier.stamp.scorers_unchecked and "true",
        "test_looks": phrases.looks(dossier),
        "positive_class": run.problem.positive,
        "warnings": " ".join(one.message for one in run.findings if one.severity != "info"),
    }
    return {name: value for name, value in told.items() if value}


def to_json(dossier: Dossier, content: dict[str, Any]) -> str:
    return json.dumps(dossier.concealed(content), indent=2, allow_nan=False) + "\n"
