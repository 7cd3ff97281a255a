"""Populations on which every metric's true value is known, and samples drawn from them."""

import zlib
from dataclasses import dataclass, replace

import numpy as np
from scipy import special, stats

from evalharness.core import Problem
from evalharness.scoring import Outcomes

SEED = 7
"""The constants of the methods were chosen on the populations of earlier seeds."""
ITEMS = 40_000
GROUPINGS = ("none", "copies", "clusters", "subjects")
SHARED_VARIANCE = {"clusters": 0.3, "subjects": 0.8}


def seeded(*names):
    return np.random.default_rng([SEED, zlib.crc32(repr(names).encode())])


@dataclass(frozen=True)
class World:
    """Two models on a population. Units are drawn with replacement, so its figures are exact."""

    name: str
    grouping: str
    sizes: np.ndarray
    candidate: Outcomes
    baseline: Outcomes

    def samples(self, n):
        random, starts = seeded(self.name, self.grouping, n), np.cumsum(self.sizes) - self.sizes
        count = round(n / self.sizes.mean())
        while True:
            units = random.integers(len(self.sizes), size=count)
            sizes = self.sizes[units]
            items = np.repeat(starts[units] - np.cumsum(sizes) + sizes, sizes)
            items += np.arange(len(items))
            groups = None if self.grouping == "none" else np.arange(count).repeat(sizes)
            yield tuple(_part(model, items, groups) for model in (self.candidate, self.baseline))


def _part(model, items, groups):
    probabilities = None if model.probabilities is None else model.probabilities[items]
    target, prediction = model.target[items], model.prediction[items]
    return Outcomes(model.problem, target, prediction, probabilities, groups=groups)


class Source:
    """Random draws, one for each item, that respect the grouping.

    One in twenty units of `copies` is 2 to 5 identical items. In `clusters` of ten, three tenths
    of the variance of each draw is shared; in `subjects` of 2 to 30 items, eight tenths.
    """

    def __init__(self, name, grouping):
        self.random, self.grouping = seeded(name, grouping), grouping
        self.sizes = np.ones(ITEMS, int)
        if grouping == "copies":
            self.sizes[::20] = np.resize([2, 3, 4, 5], ITEMS // 20)
        if grouping == "clusters":
            self.sizes = np.full(ITEMS // 10, 10)
        if grouping == "subjects":
            self.sizes = np.resize([2, 3, 5, 10, 30], ITEMS // 10)

    def normal(self, *shape):
        shared = self.random.normal(size=(len(self.sizes), *shape)).repeat(self.sizes, axis=0)
        share = SHARED_VARIANCE.get(self.grouping, 1)
        return np.sqrt(share) * shared + np.sqrt(1 - share) * self.random.normal(size=shared.shape)

    def pair(self, correlation=0.8):
        """A standard normal draw for each of two models."""
        common = np.sqrt(correlation) * self.normal()
        return [common + np.sqrt(1 - correlation) * self.normal() for _ in range(2)]


def classification(accuracy, classes, imbalance, grouping):
    """The commonest class is `imbalance` times the rarest, and the baseline 2 points worse."""
    name = f"accuracy {accuracy}, {classes} classes, {imbalance}:1"
    source = Source(name, grouping)
    shares = np.geomspace(imbalance, 1, classes)
    target = np.searchsorted(np.cumsum(shares / shares.sum())[:-1], special.ndtr(source.normal()))
    if grouping == "subjects":  # like a patient's diagnosis, the class is the same throughout
        target = target[np.cumsum(source.sizes) - 1].repeat(source.sizes)
    labels = [str(code) for code in range(classes)]
    problem = Problem(kind="classification", classes=labels, positive="1" if classes == 2 else None)
    rows, models = np.arange(len(target)), []
    for share_right, luck in zip((accuracy, accuracy - 0.02), source.pair(), strict=True):
        luck = luck - 0.2 * np.log(imbalance) * target / (classes - 1)  # rare classes are harder
        logits = source.normal(classes)
        logits[rows, target] = -np.inf
        logits[rows, target] = logits.max(axis=1) + luck - np.quantile(luck, 1 - share_right)
        models.append(Outcomes(problem, target, logits.argmax(1), special.softmax(2 * logits, 1)))
    return World(name, grouping, source.sizes, *models)


def confidence(style, accuracy, classes, imbalance, grouping):
    """A classification world whose probabilities are of a given style.

    `calibrated` ones are true. Under `label noise`, 2% of the targets are at odds with confident
    models. `hard` ones are all 0 or 1, like a tree's.
    """
    world = classification(accuracy, classes, imbalance, grouping)
    source, models = Source(style, grouping), [world.candidate, world.baseline]
    target, luck = world.candidate.target, special.ndtr(source.normal())
    if style == "calibrated":
        target = (world.candidate.probabilities.cumsum(axis=1)[:, :-1] < luck[:, None]).sum(axis=1)
    if style == "label noise":
        target = np.where(luck < 0.02, (target + 1) % classes, target)
    if style == "hard":
        models = [replace(one, probabilities=np.eye(classes)[one.prediction]) for one in models]
    models = [replace(one, target=target) for one in models]
    return World(f"{style}, {world.name}", grouping, world.sizes, *models)


NOISES = {
    "normal": lambda z: z,
    "t with 5 degrees": lambda z: stats.t.ppf(special.ndtr(z), 5),
    "t with 3 degrees": lambda z: stats.t.ppf(special.ndtr(z), 3),
    "log-normal": lambda z: np.exp(0.75 * z) - 1,
}


def regression(noise, grouping):
    source = Source(noise, grouping)
    signal = 2 * source.normal()
    ours, theirs = (NOISES[noise](z) for z in source.pair())
    target, problem = signal + ours, Problem(kind="regression")
    models = Outcomes(problem, target, signal), Outcomes(problem, target, target - 1.05 * theirs)
    return World(f"{noise} errors", grouping, source.sizes, *models)


SCORES = {
    "rating from 1 to 5": (lambda z: np.clip(np.round(4.3 + z), 1, 5), (1, 5)),
    "rare harm": (lambda z: np.clip(-z - 1.8, 0, 1), (0, 1)),
    "normal return": (lambda z: z, None),
    "log-normal cost": (lambda z: -np.exp(-z), None),
}


def score(name, grouping):
    source, (scale, bounds) = Source(name, grouping), SCORES[name]
    problem = Problem(kind="score", higher_is_better=name != "rare harm", bounds=bounds)
    ours, theirs = source.pair()
    models = (Outcomes(problem, np.zeros(len(z)), scale(z)) for z in (ours, theirs - 0.1))
    return World(name, grouping, source.sizes, *models)
