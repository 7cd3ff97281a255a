"""Chooses the model to release from the validation scores, and says why."""

import numpy as np

from evalharness.core import Estimate, listed
from evalharness.core.operating import TUNE
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.runner.experiment import Entrants, Experiment
from evalharness.scoring import Scorer
from evalharness.scoring.predictions import Predictions

RARE = 0.25
"""Of two classes, one with less than this share of the rows is seldom the likelier."""


def rank_by_default(experiment: Experiment, field: list[Entrants]) -> None:
    """Where no metric was named: by cost if there are costs, or by AUC if one class is rare."""
    task, run = experiment.task, experiment.run
    if task.metric or task.scorers:
        return
    if task.costs:
        run.metric = "expected_cost"
    elif task.threshold != TUNE and _has_rare_class(experiment) and _all_rank(field):
        run.metric = "roc_auc"
    experiment.scorers.sort(key=lambda one: one.name != run.metric)
    run.metrics = dict(sorted(run.metrics.items(), key=lambda pair: pair[0] != run.metric))


def _has_rare_class(experiment: Experiment) -> bool:
    problem, rows = experiment.run.problem, experiment.split.development
    if not (problem.type.predicts_classes and len(problem.classes) == 2 and len(rows)):
        return False
    validated = np.bincount(experiment.dataset.y[experiment.split.validated], minlength=2)
    return all(validated) and min(np.bincount(experiment.dataset.y[rows])) < RARE * len(rows)


def _all_rank(field: list[Entrants]) -> bool:
    """Whether there are learners to choose from, and each scores the rows that it labels."""
    learners = [one for each in field for one in getattr(each, "learners", {}).values()]
    methods = ("predict_proba", "decision_function")
    return len(learners) > 1 and all(
        any(hasattr(x.estimator, m) for m in methods) for x in learners
    )


def select(
    run: Run, predictions: dict[str, Predictions], scorer: Scorer
) -> tuple[str | None, list[Reason]]:
    if "validation" not in run.scored_splits:
        return None, [Reason.of("no_validation")]
    # A model fitted elsewhere may have been trained on these very rows.
    values = {
        model.name: model.metrics["validation"][run.metric].value
        for model in run.ranked("validation")
        if model.status == "ok" and model.kind != "fitted"
    }
    scores = {name: value for name, value in values.items() if value is not None}
    unranked = listed(name for name in values if name not in scores)
    if not scores or (unranked and [*scores] == ["dummy"]):
        return None, [Reason.of("no_score", metric=run.metric)]
    best, *others = scores
    if not others and any(model.kind == "fitted" for model in run.models):
        return None, [Reason.of("rows_seen")]
    if scorer.direction(run.problem) is None:
        why_not = Reason.of("no_direction", metric=run.metric)
        return (None, [why_not]) if others else (best, [Reason.of("only_model", model=best)])
    facts = {"model": best, "metric": run.metric, "score": Estimate(value=scores[best])}
    why = [Reason.of("best_defined" if unranked else "best", **facts, models=unranked)]
    if best == "dummy":
        return best, [*why, Reason.of("dummy_best")]
    why += _lead(best, others[0], predictions, scorer) if others else []
    is_rare = run.metric == "roc_auc" and not (run.settings.metric or run.settings.threshold)
    return best, why + [Reason.of("rare_class")] * is_rare


def _lead(best: str, second: str, made: dict[str, Predictions], scorer: Scorer) -> list[Reason]:
    ours, theirs = (made[name].outcomes(name, "validation") for name in (best, second))
    lead = scorer.difference(ours, theirs)
    if lead.low is None or lead.high is None:
        return []
    code = "chance_lead" if lead.low <= 0 <= lead.high else "clear_lead"
    return [Reason.of(code, model=second, lead=Estimate(**dict(lead)))]
