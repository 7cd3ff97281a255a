"""Columns that look like a subject, whose rows a split by rows would put on both sides."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import HashingVectorizer

from evalharness.audits.falls import FALL, Fall, fall_between
from evalharness.audits.open_rows import FEWEST_ROWS, OpenRows
from evalharness.core import Finding
from evalharness.core.finding import EVERY_METRIC, option
from evalharness.data.keys import cell_hashes
from evalharness.data.repeats import repeated_units

_SUBJECT = re.compile(
    r"(?:(?:.*[\W_])?(?:subj(?:ect)?|speaker|patient|person|participant|user|customer|client"
    r"|student|author|writer|session|device|site|household|id)|group)"
    r"[\W_]?(?:id|no|nr|num|number|code|key|name)?\W?",
    re.I,
)
_SAMPLE, _MOST_CANDIDATES, _FEWEST_SUBJECTS = 1500, 6, 5
FALL_IF_UNNAMED = 0.15


def group_structure(rows: OpenRows) -> Iterator[Finding]:
    """Dropped columns and identifiers count too: the other columns can give a subject away."""
    if len(rows) < FEWEST_ROWS:
        return
    columns = rows.identifiers + rows.dropped + rows.features
    named = {*repeated_units(rows.frame[columns]), *filter(_is_named_so, columns)}
    names = [name for name in columns if _looks_like_subject(rows, name, name in named)]
    for name in sorted(names, key=lambda name: name not in named)[:_MOST_CANDIDATES]:
        if _is_on_both_sides(rows, name) and (fall := _fall(rows, name, name in named)):
            yield Finding(
                kind="group_structure",
                severity="warning",
                columns=[name],
                message=f"{name!r} looks like a subject. A nearest-neighbour model's {fall} when "
                "whole subjects are held out, so a split by rows overstates the score on new "
                "subjects.",
                evidence={"by_row": fall.before, "by_group": fall.after},
                fix=option("--group", name),
                undermines=[EVERY_METRIC],
                vouch=name,
            )


def _is_named_so(name: str) -> bool:
    return bool(_SUBJECT.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def _looks_like_subject(rows: OpenRows, name: str, is_named: bool) -> bool:
    column = rows.frame[name]
    if column.dtype.kind == "M" or (column.dtype.kind == "f" and (column.to_numpy() % 1 > 0).any()):
        return False
    levels = column.nunique()
    if not _FEWEST_SUBJECTS <= levels < column.count():
        return False
    if is_named:
        return True
    if column.dtype.kind == "f" and name in rows.features:
        # Whole numbers are measurements, unless the file lists each one's rows together.
        in_file = column.to_numpy()[np.argsort(column.index)]
        return 10 <= levels > np.count_nonzero(np.diff(in_file))
    return 10 <= levels <= 0.9 * column.count() and column.value_counts().iloc[0] <= 0.15 * len(
        column
    )


def _is_on_both_sides(rows: OpenRows, name: str) -> bool:
    return rows.tested.empty or bool(rows.tested[name].dropna().isin(rows.frame[name]).any())


def _fall(rows: OpenRows, name: str, is_named: bool) -> Fall | None:
    """Leaving out a row's copies, and then its whole subject."""
    subjects = np.where(rows.frame[name].isna(), rows.units, cell_hashes(rows.frame[name]))
    # Whole subjects are sampled, as many as fit, and at most a tenth of the sample from each.
    rank = pd.Series(subjects).groupby(subjects).cumcount().to_numpy()
    sample = np.lexsort([subjects, rank >= _SAMPLE // 10])[:_SAMPLE]
    features = [other for other in rows.features if other != name]
    if not is_named:  # Ordinary categories often repeat each other, as a town does its postcode.
        features = [other for other in features if rows.frame[other].dtype != "category"]
    distances, y = _distances(rows.frame[features].take(sample)), rows.y[sample]
    is_copy, is_own = (ids[sample, None] == ids[sample] for ids in (rows.units, subjects))
    # An ordinary category may predict through its own value; a subject's name may not.
    head_start = np.ptp(distances) + 1 if is_named and name in rows.features else 0
    by_row = np.where(is_copy, np.inf, distances - head_start * is_own).argmin(axis=1)
    by_group = np.where(is_copy | is_own, np.inf, distances).argmin(axis=1)
    least = FALL if is_named else FALL_IF_UNNAMED
    return fall_between(y, [y[by_row], y[by_group]], bool(rows.classes), least)


def _distances(features: pd.DataFrame) -> np.ndarray:
    """Squared distances up to a constant per row: by numbers, categories and words."""
    numbers = features.select_dtypes("number")
    X = np.nan_to_num(((numbers - numbers.mean()) / numbers.std()).to_numpy(np.float32))
    distances = (X * X).sum(axis=1) - 2 * X @ X.T
    for name in features.select_dtypes("category").columns[:50]:
        codes = features[name].cat.codes.to_numpy()
        distances += np.float32(2) * (codes[:, None] != codes)
    for name in [name for name in features if features[name].dtype == "str"][:3]:
        words = HashingVectorizer().transform(features[name].fillna("").str[:1000])
        distances -= 4 * (words @ words.T).toarray()
    return distances
