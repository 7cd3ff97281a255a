"""How often the intervals for average precision cover the truth, in simulation.

    python benchmarks/detection.py [--trials N]

Two detectors of like skill see the same images. The truth is their score on 100,000 images.
"""

import argparse

import numpy as np

from evalharness.core import Problem
from evalharness.scoring import SCORERS, Outcomes
from evalharness.scoring.detection import BOX, THRESHOLDS


def detectors(random, images, classes, skills=(0.8, 0.75)):
    """Classes fall off as 1 / rank, an image's boxes tend to share one, and some are hard."""
    shares = 1 / np.arange(1, classes + 1)
    shares /= shares.sum()
    image = np.arange(images).repeat(random.geometric(0.3, images))
    main, any_class = (random.choice(classes, n, p=shares) for n in (images, len(image)))
    kind = np.where(random.random(len(image)) < 0.5, main[image], any_class)
    ease, luck = random.normal(0, 0.1, images)[image], random.random(len(image))
    problem = Problem(kind="detection", classes=[str(code) for code in range(classes)])
    for skill in skills:
        own = np.where(random.random(len(image)) < 0.5, luck, random.random(len(image)))
        seen = own < skill + ease
        hit = seen * ((1 << random.binomial(THRESHOLDS, skill, len(image))) - 1)
        false = np.arange(images).repeat(random.poisson(2, images))
        parts = [
            (image, kind, np.nan, hit),
            (image[seen], kind[seen], random.beta(4, 2, seen.sum()), hit[seen]),
            (false, random.choice(classes, len(false), p=shares), random.beta(2, 3, len(false)), 0),
        ]
        records = np.concatenate([boxes(*part) for part in parts])
        records = records[np.argsort(records["image"], kind="stable")]
        ends = np.cumsum(np.bincount(records["image"], minlength=images))[:-1]
        matches = np.array([part.tobytes() for part in np.split(records, ends)], object)
        yield Outcomes(problem, np.zeros(images), matches)


def boxes(*columns):
    records = np.zeros(len(columns[0]), BOX)
    records["image"], records["class"], records["score"], records["hit"] = columns
    return records


def coverage(images, classes, trials, population=100_000):
    """For each metric: how often its interval covers, how often it is marked approximate, and
    how often the paired difference's interval covers."""
    random = np.random.default_rng([images, classes])
    everything = list(detectors(random, population, classes))
    truths = {name: [SCORERS[name].value(one) for one in everything] for name in ("ap", "ap50")}
    found = {name: [] for name in truths}
    for _ in range(trials):
        pair = list(detectors(random, images, classes))
        for name, (first, second) in truths.items():
            own, change = SCORERS[name].estimate(pair[0]), SCORERS[name].difference(*pair)
            covered = own.low <= first <= own.high, change.low <= first - second <= change.high
            found[name].append((covered[0], own.approximate, covered[1]))
    return {name: np.mean(rows, axis=0) for name, rows in found.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    trials = parser.parse_args().trials
    print("images  classes  metric  covers  approximate  difference covers")
    for images, classes in [(100, 1), (100, 5), (100, 40), (300, 10), (1000, 10)]:
        for name, (own, marked, paired) in coverage(images, classes, trials).items():
            print(f"{images:6}  {classes:7}  {name:6}  {own:6.1%}  {marked:11.0%}  {paired:17.1%}")
