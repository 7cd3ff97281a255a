"""Works a run's figures out again, and finds where two sets of figures disagree."""

import math
import re
from collections.abc import Iterator
from typing import Any

from evalharness.core.run import Run
from evalharness.decide.named_code import is_loaded, scorer_of
from evalharness.scoring.predictions import Predictions
from evalharness.scoring.results import score_block
from evalharness.store.predictions import read_predictions

# Far above the rounding that differs between machines, and far below any printed digit.
RELATIVE, ABSOLUTE = 1e-6, 1e-9
_ROUNDED_ZERO = re.compile(r"-?\d(?:\.\d)?e-[1-9]\d+|-0\.000\b")


def rescored(run: Run) -> Run:
    """The run as its predictions would have it. Figures of scorers not loaded stay as stored."""
    fresh = run.draft()
    predictions = read_predictions(run)
    scorers = {name: scorer_of(run, name) for name in run.metrics if is_loaded(run, name)}
    for name, scorer in scorers.items():
        fresh.metrics[name].higher_is_better = scorer.direction(run.problem)
    for model in fresh.models:
        model.metrics, model.details = {}, {}
    for name, split in predictions.blocks:
        model, stored = fresh.model(name), run.model(name).metrics.get(split, {})
        figures, model.details[split] = score_block(predictions, name, split, [*scorers.values()])
        model.metrics[split] = {key: stored[key] for key in stored if key in run.metrics} | figures
        if model.candidates and split != "test" and run.metric in figures:
            model.candidates[model.best].score = figures[run.metric].value
    if "validation" in fresh.scored_splits and run.metric in scorers:
        fresh.selected, fresh.selection = _selected(fresh, predictions)
    return fresh


def _selected(run: Run, predictions: Predictions) -> tuple[str | None, str]:
    from evalharness.runner.selection import select

    # A model that failed later, on the test rows, was in the running at the time.
    models = [
        model.model_copy(update={"status": "ok" if "validation" in model.metrics else "failed"})
        for model in run.models
    ]
    each = dict.fromkeys((model.name for model in models), predictions)
    return select(run.model_copy(update={"models": models}), each, scorer_of(run, run.metric))


def disagreements(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    """A phrase for each place where two JSON documents differ by more than rounding."""
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in stored | fresh:
            yield from disagreements(stored.get(key), fresh.get(key), f"{place}.{key}")
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (ours, theirs) in enumerate(zip(stored, fresh, strict=True)):
            name = theirs.get("name", index) if isinstance(theirs, dict) else index
            yield from disagreements(ours, theirs, f"{place}[{name}]")
    elif not _are_close(stored, fresh):
        yield f"{place.lstrip('.')} is {_brief(stored)} but should be {_brief(fresh)}"


def _are_close(stored: Any, fresh: Any) -> bool:
    if isinstance(stored, str) and isinstance(fresh, str):
        return _ROUNDED_ZERO.sub("0.000", stored) == _ROUNDED_ZERO.sub("0.000", fresh)
    if not (isinstance(stored, float) and isinstance(fresh, float)):
        return False
    both_nan = math.isnan(stored) and math.isnan(fresh)
    return both_nan or math.isclose(stored, fresh, rel_tol=RELATIVE, abs_tol=ABSOLUTE)


def _brief(value: Any) -> str:
    text = "absent" if value is None else f"{value:.8g}" if type(value) is float else repr(value)
    return text if len(text) <= 90 else f"{text[:87]}..."
