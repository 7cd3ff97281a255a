"""A model's score as held-out images are smoothed through Gaussian scale space."""

import math
from bisect import bisect

import numpy as np
import pandas as pd
from scipy.fft import dctn, idctn

from evalharness.analyses.subject import NotApplicable, Subject, analysis
from evalharness.core import Analysis, Curve, Estimate, InputError
from evalharness.learners import Workload

SCALES = (0, 0.25, 0.5, 1, 2, 4, 8, 16, 32)
"""Variances of the Gaussian, in square pixels."""
_MOST_IMAGES = 1000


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
    run, workload = subject.experiment.run, subject.workload
    shape = _image_shape(subject)
    folds = [(fitted, held[: _MOST_IMAGES // len(subject.folds)]) for fitted, held in subject.folds]
    held = np.concatenate([rows for _, rows in folds])
    images = workload.features.to_numpy(float)[held].reshape(-1, *shape)
    smoothed = np.concatenate([smooth(images, scale).reshape(len(held), -1) for scale in SCALES])

    # The smoothed images are further rows, which are scored and never fitted on.
    origin = np.concatenate([np.arange(len(subject.units)), np.tile(held, len(SCALES))])
    features = pd.concat(
        [workload.features, pd.DataFrame(smoothed, columns=workload.features.columns)]
    )
    extended = Workload(
        features, np.asarray(workload.target)[origin], subject.units[origin], workload.problem
    )
    added = np.arange(len(subject.units), len(origin))
    folds = [(fitted, added[np.isin(origin[added], rows)]) for fitted, rows in folds]
    outcomes = subject.outcomes(folds, workload=extended)
    step = (np.concatenate([rows for _, rows in folds]) - added[0]) // len(held)
    scores = [subject.value(outcomes.take(step == index)) for index in range(len(SCALES))]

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
        raise NotApplicable("some pixels are missing, and smoothing would spread the gaps")
    return shape
