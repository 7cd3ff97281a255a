"""Checks that a review drew what it should have, and that its record follows from its labels."""

from pkgutil import resolve_name

from evalharness.core.run import Run
from evalharness.decide.verification.disagreements import disagreements
from evalharness.decide.verification.results import Check
from evalharness.runner.labels import measured
from evalharness.store.labels import FILE, drawing_order
from evalharness.store.predictions import read_labels


def check_labels(run: Run) -> list[Check]:
    if not (run.reviews or run.problem.reviewed or FILE in run.files):
        return []
    every, faults = read_labels(run), []
    shares = {score: review.share for score, review in run.reviews.items()}
    if shares != run.problem.reviewed or set(shares) != set(every["score"]):
        faults.append("the record does not name the scores and rounds that were labelled")
    for score, review in run.reviews.items():
        labels, replies = every[every["score"] == score], resolve_name(run.problem.type.replies)
        replies = replies(run, score)
        for model, own in labels.groupby("model") if review.draws else ():
            items = replies.items(model)
            if set(own["item"]) != set(items[drawing_order(items)[: review.draws[-1]]]):
                faults.append(f"the labelled items of {model} are not those of the draw")
        again = review.model_copy(update={"models": measured(labels, replies.scale.bounds)})
        stored, fresh = (one.model_dump(mode="json") for one in (review, again))
        faults += disagreements(stored, fresh, score, [] if run.has_earlier_figures else None)
    told = "The draw, and the judge's bias and agreement, follow from the stored labels."
    return [Check.of("labels", faults, told)]
