"""One boosting run serves every number of rounds."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from evalharness.learners import Answer, Search, Training


def staged(rounds: str) -> Search:
    """The search for an estimator with `staged_predict`, whose parameter `rounds` counts them."""
    return Search((rounds,), partial(_run, rounds), takes_weights=True)


def _run(rounds: str, estimators: list[Any], training: Training, held_out: Any) -> Iterator[Answer]:
    counts = [getattr(estimator, rounds) for estimator in estimators]
    model = training.fit(estimators[counts.index(max(counts))])
    classes = getattr(model, "classes_", None)
    methods = ["predict"] if classes is None else ["predict", "predict_proba", "decision_function"]
    stages = [_stages(model, method, held_out, counts) for method in methods]
    for count, *parts in zip(counts, *stages, strict=True):
        whole = model if count == max(counts) else None
        yield Answer(*parts, classes=classes, model=whole)  # type: ignore[misc]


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
