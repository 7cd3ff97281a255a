"""Object detection, scored from each image's stored matches as COCO scores it.

A resample of images only reweights those matches, so no box is matched twice.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalharness.core import Difference, Estimate
from evalharness.scoring.base import Scorer, Undefined
from evalharness.scoring.outcomes import Outcomes
from evalharness.scoring.shapes import Rate, Smooth
from evalharness.stats import Grouping, Jackknife, critical_value
from evalharness.stats.groups import upper_tail

BOX = np.dtype(
    [("image", "<u4"), ("class", "<u4"), ("score", "<f8"), ("hit", "<u2"), ("ignored", "<u2")]
)
"""A detection or, with a NaN score, a true box. `image` is the rank that breaks ties in score.
Bit t of `hit` and `ignored` is for an IoU threshold of 0.5 + 0.05 t."""

THRESHOLDS = 10
RECALLS = np.linspace(0, 1, 101)
DRAWS = 200
FEWEST_PER_CLASS = 30
BIAS_FACTOR = 3
"""Interpolated precision reads high on few boxes: in simulation, by about this many times what
resampling shows. Two models share that bias, so it leaves their difference alone."""
DETECTION = ("detection",)


@dataclass(frozen=True)
class Boxes:
    """The boxes of some images. `item` is the position of each one's image."""

    records: np.ndarray
    item: np.ndarray

    def where(self, chosen: np.ndarray) -> Self:
        return type(self)(self.records[chosen], self.item[chosen])

    def flagged(self, flag: str, threshold: int = 0) -> np.ndarray:
        return (self.records[flag] >> threshold & 1).astype(bool)

    def by_class(self, classes: int) -> list[Self]:
        order = np.argsort(self.records["class"], kind="stable")
        ends = np.cumsum(np.bincount(self.records["class"], minlength=classes))
        return [self.where(rows) for rows in np.split(order, ends[:-1])]


def _boxes(outcomes: Outcomes) -> tuple[Boxes, Boxes]:
    """The true boxes, and the detections from most to least confident."""
    matches = outcomes.prediction.tolist()
    counts = [len(one) // BOX.itemsize for one in matches]
    boxes = Boxes(np.frombuffer(b"".join(matches), BOX), np.arange(len(counts)).repeat(counts))
    is_true = np.isnan(boxes.records["score"])
    found = boxes.where(~is_true)
    order = np.lexsort([found.records["image"], -found.records["score"]])
    return boxes.where(is_true), found.where(order)


def _weights(grouping: Grouping, draws: int) -> np.ndarray:
    """A row of ones, then a row for each resample of whole groups; the same at every call."""
    random, units = np.random.default_rng(0), grouping.units
    counts = [
        np.bincount(random.integers(units, size=units), minlength=units) for _ in range(draws)
    ]
    weights = np.array([np.ones(units), *counts], np.int32)
    return weights if grouping.codes is None else weights[:, grouping.codes]


def _class_precision(truth: Boxes, found: Boxes, weights: np.ndarray) -> np.ndarray:
    """One class's 101-point average precision, by threshold and row of weights."""
    wanted = weights[:, truth.item].sum(axis=1, keepdims=True)
    own = weights[:, found.item]
    seen = own.cumsum(axis=1, dtype=np.int32)
    precisions = np.zeros((THRESHOLDS, len(weights)))
    for threshold in range(THRESHOLDS):
        ignored = found.flagged("ignored", threshold)
        hits = np.flatnonzero(found.flagged("hit", threshold) & ~ignored)
        right, made = own[:, hits].cumsum(axis=1), seen[:, hits]
        if ignored.any():
            passed = np.pad(own[:, ignored].cumsum(axis=1), ((0, 0), (1, 0)))
            made = made - passed[:, ignored.cumsum()[hits]]
        best_ahead = np.maximum.accumulate((right / np.maximum(made, 1))[:, ::-1], axis=1)[:, ::-1]
        reached = RECALLS.searchsorted(right / np.maximum(wanted, 1), "right")
        precisions[threshold] = (best_ahead * np.diff(reached, prepend=0)).sum(axis=1)
    return np.where(wanted.T > 0, precisions / len(RECALLS), np.nan)


def _precisions(outcomes: Outcomes, draws: int = 0) -> np.ndarray:
    """By class, threshold and resample; NaN for a class with no true box."""
    classes, weights = len(outcomes.problem.classes), _weights(outcomes.grouping, draws)
    truth, found = outcomes.derived(_boxes)
    if not len(truth.item):
        raise Undefined("these images hold no true box")
    pairs = zip(truth.by_class(classes), found.by_class(classes), strict=True)
    return np.array([_class_precision(*pair, weights) for pair in pairs])


def _resampled(outcomes: Outcomes) -> np.ndarray:
    return _precisions(outcomes, DRAWS)


def _mean_of_classes(precisions: np.ndarray, thresholds: slice) -> np.ndarray:
    each = precisions[:, thresholds].mean(axis=1)
    present = np.isfinite(each).sum(axis=0)
    return np.nansum(each, axis=0)[present > 0] / present[present > 0]


def _interval(
    draws: np.ndarray, grouping: Grouping, alpha: float, least: float, method: str
) -> Difference:
    """t errors either side of `draws[0]`. The error is measured about that value, so it includes
    the resamples' bias; one more image's worth keeps a flawless model's interval open."""
    value, freedom = float(draws[0]), grouping.freedom
    square = np.mean((draws[1:] - value) ** 2) * grouping.effective_units / freedom
    error = math.sqrt(square + grouping.effective_units**-2)
    reach = critical_value(alpha, freedom) * error
    return Difference(
        value=value,
        low=max(value - reach, least),
        high=min(value + reach, 1),
        p=2 * upper_tail(abs(value) / error, freedom),
        n=grouping.items,
        method=grouping.label(method),
    )


def _estimate(draws: np.ndarray, grouping: Grouping, alpha: float) -> Estimate:
    found = _interval(draws, grouping, alpha, 0, "bootstrap of images")
    lower = (found.low or 0) - BIAS_FACTOR * max(draws[1:].mean() - draws[0], 0)
    return Estimate(**found.model_dump(exclude={"p", "low"}), low=max(lower, 0))


def _images_per_class(outcomes: Outcomes) -> np.ndarray:
    truth = outcomes.derived(_boxes)[0].by_class(len(outcomes.problem.classes))
    return np.array([len(np.unique(boxes.item)) for boxes in truth])


@dataclass(frozen=True, eq=False)
class AveragePrecision(Scorer):
    function: Callable[[Outcomes], np.ndarray] = _precisions
    bounds: tuple[float, float] = (0, 1)
    first: int = 0
    last: int = THRESHOLDS - 1

    def draws(self, precisions: np.ndarray) -> np.ndarray:
        return _mean_of_classes(precisions, slice(self.first, self.last + 1))

    def _value(self, outcomes: Outcomes, /) -> float:
        return float(self.draws(outcomes.derived(_precisions))[0])

    def _estimate(self, outcomes: Outcomes, alpha: float) -> Estimate:
        found = _estimate(self.draws(outcomes.derived(_resampled)), outcomes.grouping, alpha)
        images = outcomes.derived(_images_per_class)
        if len(images[images > 0]) / (1 / images[images > 0]).sum() < FEWEST_PER_CLASS:
            found.approximate = True
            found.reason = f"approximate with a typical class in under {FEWEST_PER_CLASS} images"
        return found

    def _difference(self, candidate: Outcomes, baseline: Outcomes, alpha: float) -> Difference:
        ours, theirs = (self.draws(one.derived(_resampled)) for one in (candidate, baseline))
        return _interval(ours - theirs, candidate.grouping, alpha, -1, "paired bootstrap of images")


def counts_by_image(outcomes: Outcomes) -> dict[str, np.ndarray]:
    """Each image's true boxes, detections, and false positives and misses at IoU 0.5."""
    truth, found = outcomes.derived(_boxes)
    images = {
        "target": truth.item,
        "prediction": found.item,
        "false_positives": found.item[~found.flagged("hit") & ~found.flagged("ignored")],
        "misses": truth.item[~truth.flagged("hit")],
    }
    return {name: np.bincount(items, minlength=len(outcomes)) for name, items in images.items()}


def _per_image(name: str, summary: str) -> Scorer:
    def mean(outcomes: Outcomes) -> Jackknife:
        counts = outcomes.derived(counts_by_image)[name]
        return Jackknife.of_mean(counts.astype(float), (0, math.inf))

    return Smooth(name, summary, DETECTION, mean, higher_is_better=False, bounds=(0, math.inf))


def _mislocated(outcomes: Outcomes) -> tuple[np.ndarray, np.ndarray]:
    truth, found = outcomes.derived(_boxes)
    counted = np.bincount(truth.item, minlength=len(outcomes)) > 0
    if not counted.any():
        raise Undefined("these images hold no true box")
    found = found.where(~found.flagged("ignored"))
    images, most_confident = np.unique(found.item, return_index=True)
    wrong = np.ones(len(outcomes), bool)
    wrong[images] = ~found.flagged("hit")[most_confident]
    return wrong[counted], counted


AP = AveragePrecision("ap", "COCO's mean average precision, over IoU 0.5 to 0.95", DETECTION)
AP50 = AveragePrecision("ap50", "Mean average precision at IoU 0.5", DETECTION, last=0)
DETECTION_SCORERS: list[Scorer] = [
    AP,
    AP50,
    AveragePrecision("ap75", "Mean average precision at IoU 0.75", DETECTION, first=5, last=5),
    _per_image("false_positives", "Detections per image that match no true box at IoU 0.5"),
    _per_image("misses", "True boxes per image that no detection matches at IoU 0.5"),
    Rate(
        "localisation_error",
        "Share of images whose most confident box lacks the right class or an IoU of 0.5",
        DETECTION,
        _mislocated,
        False,
    ),
]


def precision_by_class(outcomes: Outcomes, alpha: float) -> dict[str, dict[str, Estimate]]:
    """`ap` and `ap50` for each class that has a true box."""
    images, table = outcomes.derived(_images_per_class), {}
    for code in np.flatnonzero(images):
        own = outcomes.derived(_resampled)[code : code + 1]
        table[outcomes.problem.classes[code]] = {
            one.name: _of_class(one.draws(own), outcomes.grouping, int(images[code]), alpha)
            for one in (AP, AP50)
        }
    return table


def _of_class(draws: np.ndarray, grouping: Grouping, images: int, alpha: float) -> Estimate:
    """Resamples of a class's few images can all agree, so the interval is at least Wilson's
    distance from a flawless record on that many."""
    found = _estimate(draws, grouping, alpha)
    square = critical_value(alpha) ** 2
    unseen = square / (images + square)
    value = float(draws[0])
    found.low = min(found.low or 0, value * (1 - unseen))
    found.high = max(found.high or 0, value + (1 - value) * unseen)
    found.n, found.approximate = images, images < FEWEST_PER_CLASS
    return found
