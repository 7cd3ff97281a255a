"""The signs that an answer was filled in: by its status, or by how far it is from real ones."""

import re

import numpy as np
import pandas as pd

from evalharness.core import Problem, listed
from evalharness.data.codes import are_codes
from evalharness.scoring.predictions import SLICE

Key = tuple[str, str]
Blocks = dict[Key, pd.DataFrame]
Masks = dict[Key, pd.Series]
_FAULT = (
    "(?<!no.)error|exception|crash|abort|cancel|skip|unavailable|fallback|timed?.?out"
    r"|rate.?limit|\b(?:oom|[45]\d\d)\b"
)
"""In a status, that a model gave no answer. A wrong answer or a retry is still an answer."""
_NO_LABEL = re.compile(r"(?i)-\d[\d.]*$|(api.|http.)?(error|exception|failed|timed?.?out)|http \d")


def failures(problem: Problem, blocks: Blocks) -> Masks:
    """By each model's status, which is only a slice where no row says `ok`. A slice on which all
    models agree is of the items, as an order's status is."""
    told: Masks = {}
    sliced: Masks = {}
    for key, block in blocks.items():
        names = (f"{SLICE}status", f"{SLICE}{key[0]}_status".lower())
        own = [name for name in block if name.lower() in names]
        is_wrong = block["score"] == 0 if problem.kind == "graded" else None
        told[key] = _are_faults(block["status"], is_wrong)
        sliced[key] = _are_faults(block[own[0]], is_wrong) if own else told[key] & False
    differ = len({one.to_numpy().tobytes() for one in sliced.values()}) > 1
    return {key: told[key] | (sliced[key] & differ) for key in blocks}


def _are_faults(statuses: pd.Series, is_wrong: pd.Series | None) -> pd.Series:
    """`failed` is a grade beside `passed`, or if no wrong answer goes by a milder name."""
    words = pd.Series(statuses.dropna().unique())
    text = words.astype("str").str.lower()
    is_grade = text.str.contains("fail|assert")
    is_fault = text.str.contains(_FAULT) | is_grade
    faults = statuses.isin(words[is_fault])
    is_mirrored = is_wrong is not None and faults[is_wrong].all() and not is_wrong.all()
    if is_mirrored or text.str.startswith("pass").any():
        return statuses.isin(words[is_fault & ~is_grade])
    return faults


def beside_classes(said: pd.Series, targets: pd.Series) -> dict[str, pd.Series]:
    """Where some class is itself like `-1` or `error`, another may only be absent by chance."""
    if any(map(_NO_LABEL.match, map(str, targets.unique()))):
        return {}
    labels = [label for label in said.unique() if _NO_LABEL.match(str(label))]
    return {f"{listed(labels, 3)} is no class": said.isin(labels)}


def beyond_targets(said: pd.Series, targets: pd.Series) -> dict[str, pd.Series]:
    """A floor such as `clip(0)` repeats too, but only where the targets are near it."""
    low, high, errors = targets.min(), targets.max(), (said - targets) ** 2
    is_out = ((said < low) & (said <= 0)) | (said > 2 * high - low)
    signs = {}
    for value, count in said[is_out & (said % 1 == 0)].value_counts().head(3).items():
        is_same = said == value
        ours, others = errors[is_same], errors[~is_same]
        is_costly = ours.sum() > others.sum() or (count >= 5 and ours.mean() > 4 * others.mean())
        if count > 1 and (is_costly or are_codes(pd.Series([low, high, value]))[-1]):
            signs[f"{value:.12g} is far from every target"] = is_same
    return signs


def below_scores(said: pd.Series) -> dict[str, pd.Series]:
    """Many scores are truly 0, but then others come near it. A few ratings may lie anywhere."""
    values = np.unique(said)
    least, rest = values[0], values[1:]
    if len(rest) < 20 or least > 0 or least % 1 or (said == least).sum() < 2:
        return {}
    lower, upper = np.quantile(rest, [0.25, 0.75])
    is_apart = least < 0 <= rest[0] or rest[0] - least > upper - lower
    return {f"{least:.12g} is far from its other scores": (said == least) & is_apart}
