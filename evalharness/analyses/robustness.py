"""A model's score as held-out images are smoothed through Gaussian scale space, or speckled."""

import math
from bisect import bisect
from typing import Any

import numpy as np
import pandas as pd
from scipy.fft import dctn, idctn

from evalharness.analyses.subject import NotApplicable, Subject, analysis
from evalharness.core import Analysis, Curve, Estimate, InputError, figure
from evalharness.data.folds import Fold
from evalharness.learners import Workload

SCALES = (0, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
"""Variances of the Gaussian, in square pixels."""
FLIP_RATES = (0, 0.05, 0.1, 0.2, 0.3)
_MOST_IMAGES = 1000
_MOST_PATTERNS = 64


def smooth(images: np.ndarray, scale: float) -> np.ndarray:
    """Diffuse the last two axes for a time `scale`, with reflecting edges.

    This is the discrete Gaussian kernel, for which smoothing by s and then t is exactly
    smoothing by s + t. A sampled Gaussian fails that at small scales.
    """
    if not scale:
        return images
    down, across = (1 - np.cos(np.pi * np.arange(size) / size) for size in images.shape[-2:])
    decay = np.exp(-scale * (down[:, None] + across))
    return idctn(dctn(images, axes=(-2, -1)) * decay, axes=(-2, -1))


@analysis("blur")
def blur(subject: Subject) -> Analysis:
    """The score on smoothed validation images, and the scale at which the model breaks."""
    run, shape = subject.experiment.run, _image_shape(subject)
    folds, held = _some_validation_rows(subject)
    images = subject.workload.features.to_numpy(float)[held].reshape(-1, *shape)
    scores = _scores(subject, folds, [smooth(images, t).reshape(len(held), -1) for t in SCALES])
    guessing = run.model("dummy").metrics["validation"][subject.metric].value
    breaks = breaking_scale(scores, guessing, run.metrics[subject.metric].higher_is_better)
    title = "Robustness to blur"
    curve = Curve(
        title=title,
        x_label="blur (standard deviation, pixels)",
        y_label=subject.metric,
        x=np.sqrt(SCALES).tolist(),
        lines={subject.model.name: scores},
        mark=breaks and math.sqrt(breaks),
    )
    if breaks is None:
        where = f"It keeps half its lead over guessing up to the largest scale, t = {SCALES[-1]}."
    else:
        after = bisect(SCALES, breaks)
        where = (
            f"It loses half its lead over guessing between t = {SCALES[after - 1]} and "
            f"{SCALES[min(after, len(SCALES) - 1)]}: at about {breaks:.2g}, a blur of "
            f"{math.sqrt(breaks):.1f} pixels."
        )
    figures = {
        f"t = {t:g}": Estimate(value=s, n=len(held)) for t, s in zip(SCALES, scores, strict=True)
    }
    summary = f"{subject.metric} on {len(held):,} validation images. {where}"
    return Analysis(name="blur", title=title, summary=summary, figures=figures, curves=[curve])


@analysis("pixel-noise")
def pixel_noise(subject: Subject) -> Analysis:
    """The score on validation images with pixels inverted, as they are and once restored."""
    from evalharness.estimators import HopfieldMemory, IsingDenoiser

    height, width = _image_shape(subject)
    folds, held = _some_validation_rows(subject)
    pixels = subject.workload.features.to_numpy(float)
    clean, inverted = pixels[held], pixels.min() + pixels.max() - pixels[held]
    draws = subject.random.random(clean.shape)
    noisy = [np.where(draws < rate, inverted, clean) for rate in FLIP_RATES]
    patterns = min(max(height * width // 6, 1), _MOST_PATTERNS)
    restorers = {
        "Ising": IsingDenoiser((height, width)),
        "Hopfield": HopfieldMemory(n_patterns=patterns, random_state=subject.experiment.task.seed),
    }
    lines = {"noisy": _scores(subject, folds, noisy)}
    for name, restorer in restorers.items():
        parts = []
        for fitted, rows in folds:  # A restorer too learns from its fold's training rows alone.
            restorer.fit(pixels[fitted])
            parts.append([restorer.transform(images[np.isin(held, rows)]) for images in noisy])
        lines[name] = _scores(subject, folds, list(map(np.vstack, zip(*parts, strict=True))))
    if any(None in scores for scores in lines.values()):
        raise NotApplicable("the metric is undefined at some level of noise")
    return _won_back(lines, subject.metric, len(held))


def _won_back(lines: dict[str, Any], metric: str, images: int) -> Analysis:
    title, at = "Robustness to pixel noise", FLIP_RATES.index(0.1)
    noisy = lines["noisy"]
    summary = (
        f"{metric} on {images:,} validation images. With 10% of pixels inverted it goes from "
        f"{figure(noisy[0])} to {figure(noisy[at])}. The Ising denoiser then changes it by "
        f"{lines['Ising'][at] - noisy[at]:+.3f}, and the Hopfield memory by "
        f"{lines['Hopfield'][at] - noisy[at]:+.3f}."
    )
    figures = {
        f"{rate:.0%} inverted, {name}": Estimate(value=scores[step], n=images)
        for step, rate in enumerate(FLIP_RATES)
        for name, scores in lines.items()
    }
    x_label, x = "share of pixels inverted", list(FLIP_RATES)
    curve = Curve(title=title, x_label=x_label, y_label=metric, x=x, lines=lines)
    return Analysis(
        name="pixel-noise", title=title, summary=summary, figures=figures, curves=[curve]
    )


def _some_validation_rows(subject: Subject) -> tuple[list[Fold], np.ndarray]:
    folds = [(fitted, held[: _MOST_IMAGES // len(subject.folds)]) for fitted, held in subject.folds]
    return folds, np.concatenate([rows for _, rows in folds])


def _scores(subject: Subject, folds: list[Fold], versions: list[np.ndarray]) -> list[float | None]:
    """The score on each version of the folds' validation rows. None of them is fitted on."""
    workload, held = subject.workload, np.concatenate([rows for _, rows in folds])
    origin = np.concatenate([np.arange(len(subject.units)), np.tile(held, len(versions))])
    further = pd.DataFrame(np.concatenate(versions), columns=workload.features.columns)
    features, target = pd.concat([workload.features, further]), np.asarray(workload.target)[origin]
    weights = None if workload.weights is None else workload.weights[origin]
    extended = Workload(features, target, subject.units[origin], workload.problem, weights)
    added = np.arange(len(subject.units), len(origin))
    folds = [(fitted, added[np.isin(origin[added], rows)]) for fitted, rows in folds]
    outcomes = subject.outcomes(folds, workload=extended)
    step = (np.concatenate([rows for _, rows in folds]) - added[0]) // len(held)
    return [subject.value(outcomes.take(step == index)) for index in range(len(versions))]


def breaking_scale(
    scores: list[float | None], guessing: float | None, higher_is_better: bool | None
) -> float | None:
    """Where the lead over guessing first falls to half, between the scales tried."""
    values = np.array(scores, float)
    if guessing is None or np.isnan(values).any():
        raise NotApplicable("the metric is undefined at some scale")
    if (values[0] - guessing) * (1 if higher_is_better else -1) <= 0.01:
        raise NotApplicable("it has no lead over guessing to lose")
    kept = (values - guessing) / (values[0] - guessing)
    if not (kept < 0.5).any():
        return None
    after = int(np.argmax(kept < 0.5))
    return float(np.interp(0.5, kept[[after, after - 1]], [SCALES[after], SCALES[after - 1]]))


def _image_shape(subject: Subject) -> tuple[int, ...]:
    shape, features = subject.experiment.dataset.image_shape, subject.workload.features
    if not shape:
        raise NotApplicable("the rows are not known to be images; give --image-shape")
    if (
        len(shape) != 2
        or min(shape) < 1
        or math.prod(shape) != features.shape[1]
        or set(features.dtypes) != {np.dtype(float)}
    ):
        raise InputError(
            f"Images of {' by '.join(map(str, shape))} do not fit {features.shape[1]} features. "
            "Every feature must be a pixel, in order of its name."
        )
    if features.isna().any(axis=None):
        raise NotApplicable("some pixels are missing, and the gaps would spread")
    return shape
