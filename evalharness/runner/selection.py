"""Chooses the model to release from the validation scores, and says why."""

from evalharness.core import figure, listed
from evalharness.core.run import Run
from evalharness.scoring import Scorer
from evalharness.scoring.predictions import Predictions


def select(run: Run, predictions: dict[str, Predictions], scorer: Scorer) -> tuple[str | None, str]:
    if "validation" not in run.scored_splits:
        return None, "Nothing is selected, since no row was held out for validation."
    # A model fitted elsewhere may have been trained on these very rows.
    values = {
        model.name: model.metrics["validation"][run.metric].value
        for model in run.ranked("validation")
        if model.status == "ok" and model.kind != "fitted"
    }
    scores = {name: value for name, value in values.items() if value is not None}
    unranked = listed(name for name in values if name not in scores)
    if not scores or (unranked and [*scores] == ["dummy"]):
        return None, (
            f"Nothing is selected: no model tuned here has a validation {run.metric}. "
            "Choose another with --metric."
        )
    best, *others = scores
    if not others and any(model.kind == "fitted" for model in run.models):
        return None, "Nothing is selected: a model fitted elsewhere may have seen these rows."
    reason = f"{best} has the best validation {run.metric} ({figure(scores[best])})"
    reason += f", which is undefined for {unranked}." if unranked else "."
    if best == "dummy":
        return best, f"{reason} No learner does better than ignoring the features."
    if not others:
        return best, reason
    ours, theirs = (predictions[name].outcomes(name, "validation") for name in (best, others[0]))
    lead = scorer.difference(ours, theirs)
    if lead.low is None or lead.high is None:
        return best, reason
    verdict = "could be chance" if lead.low <= 0 <= lead.high else "is clear of zero"
    return best, f"{reason} Its difference from {others[0]}, {lead}, {verdict}."
