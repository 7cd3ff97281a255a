"""Works a run's figures out again."""

from collections.abc import Iterator

import numpy as np

from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.decide.named_code import is_loaded, scorer_of
from evalharness.scoring.predictions import Predictions
from evalharness.scoring.results import score_block
from evalharness.scoring.thresholds import labels_at
from evalharness.store.migrations import FIRST, redefined
from evalharness.store.predictions import read_predictions


def rescored(run: Run) -> Run:
    """The run as its predictions would have it. Figures of scorers not loaded stay as stored."""
    fresh, kept = run.draft(), redefined(run)
    predictions = read_predictions(run)
    scorers = {name: scorer_of(run, name) for name in run.metrics if is_loaded(run, name)}
    for name, scorer in scorers.items():
        fresh.metrics[name].higher_is_better = scorer.direction(run.problem)
    for model in fresh.models:
        model.metrics, model.details = {}, {}
    for name, split in predictions.blocks:
        model, stored = fresh.model(name), run.model(name).metrics.get(split, {})
        scored = score_block(predictions, name, split, [*scorers.values()], run.staging)
        figures, model.details[split] = scored
        for key in kept:
            if key in stored and key in figures and stored[key].version == FIRST:
                figures[key].value, figures[key].n = stored[key].value, stored[key].n
        model.metrics[split] = {key: stored[key] for key in stored if key in run.metrics} | figures
        if model.candidates and split != "test" and run.metric in figures:
            model.candidates[model.best].score = figures[run.metric].value
    if "validation" in fresh.scored_splits and run.metric in scorers:
        fresh.selected, fresh.selected_by = _selected(fresh, predictions)
    return fresh


def off_threshold(run: Run) -> Iterator[str]:
    """Test labels that are not those which their model's threshold gives."""
    for model in run.models:
        if model.threshold is not None and "test" in model.metrics:
            said = read_predictions(run, [model.name]).outcomes(model.name, "test")
            chances = np.asarray(said.probabilities)[:, said.positive]
            if (labels_at(chances, model.threshold, said.positive) != said.prediction).any():
                yield f"the labels of {model.name} do not follow from its threshold"


def _selected(run: Run, predictions: Predictions) -> tuple[str | None, list[Reason]]:
    from evalharness.runner.selection import select

    # A model that failed later, on the test rows, was in the running at the time.
    models = [
        model.model_copy(update={"status": "ok" if "validation" in model.metrics else "failed"})
        for model in run.models
    ]
    each = dict.fromkeys((model.name for model in models), predictions)
    return select(run.model_copy(update={"models": models}), each, scorer_of(run, run.metric))
