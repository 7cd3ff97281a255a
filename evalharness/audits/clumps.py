"""Rows in small, tight clumps that share a target: subjects or copies that no column names."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.neighbors import NearestNeighbors

from evalharness.audits.falls import FALL, Fall, fall_between
from evalharness.audits.open_rows import FEWEST_ROWS, OpenRows
from evalharness.core import Finding
from evalharness.core.finding import EVERY_METRIC

GAP = 2
"""A row's clump is its nearest rows, if the next one is `GAP` times as far away as they are."""
_SAMPLE, _MOST_COLUMNS, _FEWEST_VALUES, _WORD_AXES = 1000, 40, 20, 128
_LARGEST, _FEWEST_TO_A_CLASS, _ROUNDING = 200, 5, 1e-6


def clumps(rows: OpenRows) -> Iterator[Finding]:
    if len(rows) < FEWEST_ROWS:
        return
    if fall := next(filter(None, (_fall(rows, points) for points in _views(rows))), None):
        yield Finding(
            kind="clumps",
            severity="warning",
            message="Rows come in tight clumps, as repeated readings of one subject do. A "
            f"nearest-neighbour model's {fall} when whole clumps are held out, so this split "
            "overstates the score on new cases.",
            evidence={"by_row": fall.before, "by_clump": fall.after},
            fix="--group COLUMN, with a column that names each row's subject or source",
            undermines=[EVERY_METRIC],
            vouch="clumps",
        )


def _fall(rows: OpenRows, points: np.ndarray) -> Fall | None:
    """From a row's nearest neighbour to the nearest outside its clump."""
    # A clump that is a large part of its class may well be a kind of case.
    largest = min(_LARGEST, len(rows) // (_FEWEST_TO_A_CLASS * max(2, len(rows.classes))))
    if not largest:
        return None
    known, tested = points[: len(rows)], points[len(rows) :]
    # For so few rows and so many neighbours, a tree is several times slower.
    search = NearestNeighbors(n_neighbors=largest + 1, algorithm="brute").fit(known)
    far, near = search.kneighbors(known[:_SAMPLE])
    # A row's own unit is held out with it already.
    far[rows.units[near] == rows.units[: len(near), None]] = np.nan
    order = np.argsort(far, axis=1, kind="stable")
    far, near = (np.take_along_axis(one, order, axis=1) for one in (far + _ROUNDING, near))
    is_gap = far[:, 1:] >= GAP * far[:, :-1]
    beyond = (is_gap * np.arange(1, far.shape[1])).max(axis=1)
    if not beyond.any():
        return None
    if len(tested):
        reach = np.median(far[beyond > 0, 0])
        reached = search.kneighbors(tested, 1)[0] <= reach
        if reached.mean() < (far[:, 0] <= reach).mean() / 3:
            return None
    y, are_classes, least = rows.y[: len(near)], bool(rows.classes), FALL
    nearest, outside = rows.y[near[:, 0]], rows.y[near[np.arange(len(near)), beyond]]
    # Along a line, chance gives seven rows in ten a gap, and a far row predicts a curve less well.
    may_be_curve = not are_classes and (beyond > 0).mean() < 0.9
    if may_be_curve and (gain := fall_between(y, [nearest, y[::-1]], are_classes)):
        least = max(FALL, (gain.before - gain.after) / 3)
    return fall_between(y, [nearest, outside], are_classes, least)


def _views(rows: OpenRows) -> Iterator[np.ndarray]:
    """The open rows and then some test rows: by their measurements, and by their first text.

    Categories and codes form clumps by nature, so they are left out.
    """
    names = rows.features[: 5 * _MOST_COLUMNS]
    frame = pd.concat([rows.frame[names], rows.tested[names][:_SAMPLE]])
    numbers = frame.select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() >= _FEWEST_VALUES].iloc[:, :_MOST_COLUMNS]
    if numbers.shape[1] >= 3 or (numbers % 1).any(axis=None):
        # Clipped, or one wild value would make all the others look alike.
        low, high = (numbers.quantile(share) for share in (0.005, 0.995))
        yield ((numbers - low) / (high - low)).clip(-1, 2).fillna(0.5).to_numpy(float)
    for name in [name for name in frame if frame[name].dtype == "str"][:1]:
        words = HashingVectorizer(n_features=_WORD_AXES).transform(frame[name].fillna("").str[:500])
        yield words.toarray()
