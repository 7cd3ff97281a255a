"""From stored predictions to the figures in a run's record."""

from collections.abc import Iterable

from evalharness.core import ALPHA, Estimate, InputError, Problem
from evalharness.core.run import Detail, MetricInfo
from evalharness.core.staging import Staging
from evalharness.scoring.base import Scorer
from evalharness.scoring.named import is_absent
from evalharness.scoring.predictions import Predictions
from evalharness.scoring.registry import SCORERS, default_metrics, find_scorer


def choose_scorers(wanted: Iterable[str | Scorer], problem: Problem) -> list[Scorer]:
    """Those wanted, then every built-in one that applies. The first selects the model."""
    chosen: dict[str, Scorer] = {}
    for spec in (*wanted, *default_metrics(problem)):
        if isinstance(spec, Scorer) and SCORERS.setdefault(spec.name, spec) is not spec:
            if SCORERS[spec.name].source is None:
                raise InputError(f"A metric is already called {spec.name}. Rename your scorer.")
            SCORERS[spec.name] = spec
        name = spec if isinstance(spec, str) else spec.name
        chosen.setdefault(name, find_scorer(name, problem))
    return list(chosen.values())


def describe_scorers(scorers: list[Scorer], problem: Problem) -> dict[str, MetricInfo]:
    return {
        one.name: MetricInfo(higher_is_better=one.direction(problem), source=one.source)
        for one in scorers
    }


def score_block(
    predictions: Predictions,
    model: str,
    split: str,
    scorers: list[Scorer],
    staging: Staging | None = None,
) -> tuple[dict[str, Estimate], Detail]:
    outcomes = predictions.outcomes(model, split)
    statuses = predictions.frame["status"].take(predictions.blocks[model, split]).value_counts()
    staging = staging if split == "test" else None
    alpha = ALPHA * staging.share if staging else ALPHA
    detail = Detail(
        n=len(outcomes),
        unscored=outcomes.unscored.sum(),
        statuses={name: count for name, count in statuses.items() if count and name != "ok"},
        **predictions.problem.type.detail(outcomes, alpha),
    )
    wanted = (one for one in scorers if not is_absent(one.name, outcomes))
    figures = {one.name: one.estimate(outcomes, alpha) for one in wanted}
    if staging:
        figures = {name: staging.labelled(found) for name, found in figures.items()}
    return figures, detail
