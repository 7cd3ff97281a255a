"""Works a run's figures out again, and finds where two sets of figures disagree."""

import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from evalharness.core.reason import Reason
from evalharness.core.run import Run
from evalharness.decide.named_code import is_loaded, scorer_of
from evalharness.scoring.predictions import Predictions
from evalharness.scoring.results import score_block
from evalharness.scoring.thresholds import labels_at
from evalharness.store.migrations import FIRST, redefined
from evalharness.store.predictions import read_predictions

# Far above the rounding that differs between machines, and far below any printed digit.
RELATIVE, ABSOLUTE = 1e-6, 1e-9
_WORDS = ("reason", "message", "fix", "selection", "version")
_BY_METHODS = ("method", "findings", "selected_by")
_VALUE, _INTERVAL = ("value", "n"), ("low", "high", "p", "se", "approximate")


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


def disagreements(
    stored: Any, fresh: Any, place: str = "", dated: list[str] | None = None
) -> Iterator[str]:
    """A phrase for each place where two JSON documents differ by more than rounding or wording.

    Give `dated` for a document from earlier code. What that code did not store is then passed
    over, and the places where its methods gave other intervals are added to the list.
    """
    if stored == fresh:
        return
    if isinstance(stored, dict) and isinstance(fresh, dict):
        keys: Iterable[str] = stored | fresh
        if dated is not None and isinstance(fresh.get("approximate"), bool):
            if stored.get("version") != fresh["version"]:
                ends = (disagreements(stored.get(key), fresh.get(key)) for key in _INTERVAL)
                dated += [place] * any(map(any, ends))
                keys = _VALUE
        elif dated is not None:
            keys = [key for key in stored if key not in _BY_METHODS or _is_named(stored[key])]
        for key in keys:
            if key not in _WORDS or _is_named(fresh.get(key, stored.get(key))):
                yield from disagreements(stored.get(key), fresh.get(key), f"{place}.{key}", dated)
    elif isinstance(stored, list) and isinstance(fresh, list) and len(stored) == len(fresh):
        for index, (ours, theirs) in enumerate(zip(stored, fresh, strict=True)):
            yield from disagreements(ours, theirs, _within(place, index, theirs), dated)
    elif not _are_close(stored, fresh):
        yield f"{place.lstrip('.')} is {_brief(stored)} but should be {_brief(fresh)}"


def absences(stored: Any, fresh: Any, place: str = "") -> Iterator[str]:
    """The places that today's code fills and a document from earlier code leaves empty."""
    if isinstance(stored, dict) and isinstance(fresh, dict):
        for key in fresh:
            if key not in (*_WORDS, *_BY_METHODS, *_INTERVAL) or isinstance(fresh[key], dict):
                yield from absences(stored.get(key), fresh[key], f"{place}.{key}")
    elif isinstance(stored, list) and isinstance(fresh, list):
        for index, (ours, theirs) in enumerate(zip(stored, fresh, strict=False)):
            yield from absences(ours, theirs, _within(place, index, theirs))
    elif stored is None and fresh is not None:
        yield place.lstrip(".")


def _within(place: str, index: int, part: Any) -> str:
    return f"{place}[{part.get('name', index) if isinstance(part, dict) else index}]"


def _is_named(part: Any) -> bool:
    """A user's class, metric or count may share its name with a field that holds words."""
    return isinstance(part, dict | int | float)


def _are_close(stored: Any, fresh: Any) -> bool:
    if not (isinstance(stored, float) and isinstance(fresh, float)):
        return False
    both_nan = math.isnan(stored) and math.isnan(fresh)
    return both_nan or math.isclose(stored, fresh, rel_tol=RELATIVE, abs_tol=ABSOLUTE)


def _brief(value: Any) -> str:
    text = "absent" if value is None else f"{value:.8g}" if type(value) is float else repr(value)
    return text if len(text) <= 90 else f"{text[:87]}..."
