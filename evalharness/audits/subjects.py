"""Columns that look like a subject, whose rows a split by rows would put on both sides."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evalharness.audits.open_rows import FEWEST_ROWS, OpenRows
from evalharness.core import Finding
from evalharness.core.finding import option
from evalharness.data.keys import cell_hashes

_SUBJECT = re.compile(
    r"(?:^|[\W_])(?:subj(?:ect)?|speaker|patient|person|participant|user|customer|client|student"
    r"|author|writer|session|device|site|household|group|id)(?:id|no)?(?:$|[\W_])",
    re.I,
)
_SAMPLE, _MOST_CANDIDATES, _FEWEST_SUBJECTS = 1500, 6, 5
FALL, FALL_IF_UNNAMED = 0.05, 0.15


def group_structure(rows: OpenRows) -> Iterator[Finding]:
    if rows.is_grouped or len(rows) < FEWEST_ROWS:
        return
    names = [name for name in rows.features + rows.dropped if _looks_like_subject(rows, name)]
    for name in sorted(names, key=lambda name: not _is_named_so(name))[:_MOST_CANDIDATES]:
        scores = _both_scores(rows, name)
        if scores is None:
            continue
        metric = "accuracy" if rows.classes else "R²"
        yield Finding(
            kind="group_structure",
            severity="warning",
            columns=[name],
            message=f"{name!r} looks like a subject. A nearest-neighbour model's {metric} falls "
            f"from {scores[0]:.2f} to {scores[1]:.2f} when whole subjects are held out, so a "
            "split by rows overstates the score on new subjects.",
            evidence={"by_row": scores[0], "by_group": scores[1]},
            fix=option("--group", name),
        )


def _is_named_so(name: str) -> bool:
    return bool(_SUBJECT.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def _looks_like_subject(rows: OpenRows, name: str) -> bool:
    column = rows.frame[name]
    if column.dtype.kind == "M" or (column.dtype.kind == "f" and (column.to_numpy() % 1 > 0).any()):
        return False
    levels = column.nunique()
    if not _FEWEST_SUBJECTS <= levels <= 0.9 * column.count():
        return False
    if _is_named_so(name):
        return True
    if column.dtype.kind == "f":
        # Whole numbers are measurements, unless the file lists each one's rows together.
        in_file = column.to_numpy()[np.argsort(column.index)]
        return 10 <= levels > np.count_nonzero(np.diff(in_file))
    return levels >= 10 and column.value_counts().iloc[0] <= 0.15 * len(column)


def _both_scores(rows: OpenRows, name: str) -> tuple[float, float] | None:
    """Leaving out a row's copies, and then its whole subject; None if the fall is slight."""
    subjects = np.where(rows.frame[name].isna(), rows.units, cell_hashes(rows.frame[name]))
    # Whole subjects are sampled, as many as fit, and at most a tenth of the sample from each.
    rank = pd.Series(subjects).groupby(subjects).cumcount().to_numpy()
    sample = np.lexsort([subjects, rank >= _SAMPLE // 10])[:_SAMPLE]
    # An ordinary category predicts through its own value; only a subject's name may not.
    features = [other for other in rows.features if other != name or _is_named_so(name)]
    distances, y = _distances(rows.frame[features].take(sample)), rows.y[sample]
    gains = []
    for held_out in (rows.units[sample], subjects[sample]):
        distances[held_out[:, None] == held_out] = np.inf
        guess = y[distances.argmin(axis=1)]
        gains.append(1.0 * (guess == y) if rows.classes else 1 - (guess - y) ** 2 / (y.var() or 1))
    fall = gains[0] - gains[1]
    least = FALL if _is_named_so(name) else FALL_IF_UNNAMED
    if fall.mean() < max(least, 4 * fall.std() / np.sqrt(len(fall))):
        return None
    return float(gains[0].mean()), float(gains[1].mean())


def _distances(features: pd.DataFrame) -> np.ndarray:
    """Squared distances up to a constant per row: standardised numbers, and unequal categories."""
    numbers = features.select_dtypes("number")
    X = np.nan_to_num(((numbers - numbers.mean()) / numbers.std()).to_numpy(np.float32))
    distances = (X * X).sum(axis=1) - 2 * X @ X.T
    for name in features.select_dtypes("category").columns[:50]:
        codes = features[name].cat.codes.to_numpy()
        distances += np.float32(2) * (codes[:, None] != codes)
    return distances
