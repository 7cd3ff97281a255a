"""Learns what a scorer depends on by trying it on made-up items, so that no real one is needed."""

from dataclasses import replace

import numpy as np

from evalharness.core import Problem
from evalharness.scoring.base import Scorer
from evalharness.scoring.outcomes import Outcomes


def made_up(problem: Problem) -> Outcomes:
    """Items of every class, many of them mistaken, with no symmetry between the classes."""
    size, random = len(problem.classes), np.random.default_rng(0)
    target = np.append(np.arange(size), random.integers(size, size=200))
    target[-30:] = 0
    chances = random.random((len(target), size))
    chances[np.arange(len(target)), target] += 0.2
    chances /= chances.sum(axis=1, keepdims=True)
    return Outcomes(problem, target, chances.argmax(axis=1), chances)


def depends_on_positive(scorer: Scorer, problem: Problem) -> bool:
    items = made_up(problem)
    first, last = (
        replace(items, problem=problem.model_copy(update={"positive": name}))
        for name in (problem.classes[0], problem.classes[-1])
    )
    return _tells_apart(scorer, first, last)


def depends_on_labels(scorer: Scorer, problem: Problem) -> bool:
    """As opposed to the probabilities alone."""
    items = made_up(problem)
    return _tells_apart(scorer, items, replace(items, prediction=items.target))


def _tells_apart(scorer: Scorer, one: Outcomes, other: Outcomes) -> bool:
    try:
        first, last = scorer.value(one), scorer.value(other)
    except Exception:  # A user's scorer may refuse made-up items, and then we cannot tell.
        return True
    return not np.isclose(first or 0, last or 0, rtol=1e-9, atol=1e-12)
