"""One boosting run serves every number of rounds."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.ensemble import AdaBoostRegressor

from evalharness.estimators.boosting import Booster
from evalharness.learners import Answer, Search, Training


def staged(rounds: str) -> Search:
    """The search for an estimator with `staged_predict`, whose parameter `rounds` counts them."""
    return Search((rounds,), partial(_run, rounds), takes_weights=True)


def _run(rounds: str, estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    counts = [getattr(estimator, rounds) for estimator in estimators]
    model = training.fit(estimators[counts.index(max(counts))])
    for count, answer in zip(counts, _answers(model, held_out, counts), strict=True):
        yield replace(answer, model=model if count == max(counts) else None)


def _answers(model: Any, held_out: Any, counts: list[int]) -> Iterator[Answer]:
    """Two kinds of model can pass over the rounds that nobody asks about."""
    classes = getattr(model, "classes_", None)
    if isinstance(model, Booster):
        for shares in model.probabilities_after(held_out, counts):
            yield Answer(model.classes_[shares.argmax(axis=1)], shares, classes=classes)
        return
    if isinstance(model, AdaBoostRegressor):
        for count in counts:
            part = copy(model)
            part.estimators_ = model.estimators_[:count]
            yield Answer(part.predict(held_out))
        return
    methods = ["predict"] if classes is None else ["predict", "predict_proba", "decision_function"]
    stages = [_stages(model, method, held_out, counts) for method in methods]
    for parts in zip(*stages, strict=True):
        yield Answer(*parts, classes=classes)  # type: ignore[misc]


def _margins(estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    """Under log loss the margins give the labels and probabilities too, so one pass is enough."""
    counts = [estimator.max_iter for estimator in estimators]
    model = training.fit(estimators[counts.index(max(counts))])
    for margins in _stages(model, "decision_function", held_out, counts):
        if margins.size == len(margins):
            second = expit(margins)
            codes, shares = (margins.ravel() > 0).astype(int), np.column_stack([1 - second, second])
        else:
            codes, shares = margins.argmax(axis=1), softmax(margins, axis=1)
        yield Answer(model.classes_[codes], shares, margins, model.classes_)


MARGINS = Search(("max_iter",), _margins, takes_weights=True)


def _stages(model: Any, method: str, X: Any, counts: list[int]) -> list[Any]:
    if not hasattr(model, method):
        return [None] * len(counts)
    kept, last = {}, None
    for count, last in enumerate(getattr(model, f"staged_{method}")(X), start=1):
        if count in counts:
            kept[count] = last.copy()
    # Boosting that stopped early would have stopped there for any larger count.
    return [kept.get(count, last) for count in counts]
