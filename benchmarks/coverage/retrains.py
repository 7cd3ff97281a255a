"""Populations on which a gate finds it hard to pass a good model, or to stop a damaged one."""

from dataclasses import replace

import numpy as np
from scipy import special

from benchmarks.coverage.worlds import ITEMS, Source, World, seeded
from evalharness.core import Problem
from evalharness.scoring import Outcomes

BINARY = Problem(kind="classification", classes=["0", "1"], positive="1")


def binary(target, chances, share):
    """A model that flags the `share` of items to which it gives the best chances."""
    flagged = chances > np.quantile(chances, 1 - share)
    return Outcomes(BINARY, target, flagged.astype(int), np.column_stack([1 - chances, chances]))


def rare_positives(share, correlation, grouping="none", gap=1.8):
    """Two equal, calibrated models whose noise is correlated."""
    name = f"{share:.1%} positives, noise correlated at {correlation}"
    source = Source(name, grouping)
    target = (special.ndtr(source.normal()) < share).astype(int)
    scores = (gap * target + noise for noise in source.pair(correlation))
    chances = (special.expit(gap * (one - gap / 2) + special.logit(share)) for one in scores)
    return World(name, grouping, source.sizes, *(binary(target, one, share) for one in chances))


def many_classes(classes, exponent, accuracy=0.75):
    """Two equal models of classes whose sizes follow Zipf's law. Errors favour common classes."""
    name = f"{classes} classes, Zipf {exponent}"
    source, shares = Source(name, "none"), np.arange(1.0, classes + 1) ** -exponent
    target, *guesses = source.random.choice(classes, (3, ITEMS), p=shares / shares.sum())
    problem = Problem(kind="classification", classes=[str(code) for code in range(classes)])
    models = [
        Outcomes(problem, target, np.where(special.ndtr(luck) < accuracy, target, guess))
        for luck, guess in zip(source.pair(), guesses, strict=True)
    ]
    return World(name, "none", source.sizes, *models)


def epochs(count):
    """Two equal models, each graded by the share of its `count` replies that are right."""
    name = f"{count} epochs"
    source, problem = Source(name, "none"), Problem(kind="graded")
    chances = [special.ndtr(0.6 + 1.2 * ease) for ease in source.pair()]
    grades = [source.random.binomial(count, one) / count for one in chances]
    models = (Outcomes(problem, np.zeros(ITEMS), one) for one in grades)
    return World(name, "none", source.sizes, *models)


def refitted_regression(correlation, grouping="none"):
    name = f"normal errors correlated at {correlation}"
    source, problem = Source(name, grouping), Problem(kind="regression")
    target = 2 * source.normal()
    models = (Outcomes(problem, target, target + error) for error in source.pair(correlation))
    return World(name, grouping, source.sizes, *models)


def rare_large_groups(share=0.01, size=30):
    """A bounded score on single items and a few large groups, on which alone the candidate is
    worse."""
    name = f"{share:.0%} of groups have {size} items"
    problem = Problem(kind="score", higher_is_better=True, bounds=(0, 1))
    random, is_large = seeded(name), np.arange(ITEMS) < share * ITEMS
    theirs, sizes = random.uniform(0.6, 0.9, ITEMS), np.where(is_large, size, 1)
    ours = np.clip(theirs + random.normal(0, 0.03, ITEMS) - 0.3 * is_large, 0, 1)
    models = (Outcomes(problem, np.zeros(sizes.sum()), one.repeat(sizes)) for one in (ours, theirs))
    return World(name, "copies", sizes, *models)


def unchanged(world):
    return replace(world, name=f"{world.name}, one model", candidate=world.baseline)


def forgetful(world, kept):
    """The candidate takes every class after the first `kept` for the commonest."""
    model = world.candidate
    candidate = replace(model, prediction=np.where(model.target < kept, model.prediction, 0))
    return replace(world, name=f"{world.name}, {kept} remembered", candidate=candidate)


def ruined(world, share, how):
    """The world with a `share` of the candidate's predictions replaced, in random whole units.

    A `wrong` one is that of an item with another target. A `blank` one is the lowest that the model
    gives, as when a feature is missing.
    """
    model, random = world.candidate, seeded(world.name, share, how)
    donors = np.arange(len(model))
    for item in np.flatnonzero((random.random(len(world.sizes)) < share).repeat(world.sizes)):
        donors[item] = random.choice(np.flatnonzero(model.target != model.target[item]))
    if how == "blank":
        scores = model.prediction if model.probabilities is None else model.probabilities[:, -1]
        donors[donors != np.arange(len(model))] = scores.argmin()
    candidate = replace(model.take(donors), target=model.target)
    return replace(world, name=f"{world.name}, {share:.0%} {how}", candidate=candidate)
