"""Chooses the model to release from the validation scores, and says why."""

from evalharness.core import Estimate, listed
from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.scoring import Scorer
from evalharness.scoring.predictions import Predictions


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
    if not others:
        return best, why
    ours, theirs = (predictions[name].outcomes(name, "validation") for name in (best, others[0]))
    lead = scorer.difference(ours, theirs)
    if lead.low is None or lead.high is None:
        return best, why
    code = "chance_lead" if lead.low <= 0 <= lead.high else "clear_lead"
    return best, [*why, Reason.of(code, model=others[0], lead=Estimate(**dict(lead)))]
