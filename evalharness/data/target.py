"""Chooses the target column, and reads it as classes or as a quantity."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, Problem, listed, unknown
from evalharness.core.finding import EVERY_METRIC
from evalharness.core.problem import kinds
from evalharness.core.settings import Settings
from evalharness.data.label_sets import are_label_sets, label_columns_named
from evalharness.data.labels import as_labels, conventional_positive, in_natural_order, label_of
from evalharness.data.readers import TypedTable, find_column
from evalharness.data.readers.limits import MAX_CLASSES
from evalharness.data.readers.table import shown

_USUAL_NAMES = ("target", "class", "label")
FEW_VALUES = 30


def choose_target(table: TypedTable, settings: Settings) -> str | None:
    frame = table.frame
    if settings.target is not None:
        several = label_columns_named(settings.target, list(frame))
        return settings.target if several else find_column(settings.target, list(frame))
    usual = [name for name in frame if name.casefold() in _USUAL_NAMES]
    if table.target or len(usual) == 1:
        return table.target or usual[0]
    if settings.kind and not kinds()[settings.kind].is_supervised:
        return None
    few_valued = [name for name in frame if 2 <= frame[name].nunique() <= FEW_VALUES]
    candidates = dict.fromkeys([*usual, frame.columns[-1], *few_valued[::-1], *frame])
    raise InputError(
        f"Name the column to predict with --target. Candidates: {listed(candidates, 20)}."
    )


def read_target(
    column: pd.Series | None, settings: Settings, notes: list[Finding]
) -> tuple[Problem, pd.Series | None]:
    """The problem, and its column as labels or numbers."""
    return kinds()[settings.kind or _assume_kind(column, notes)].read_target(column, settings)


def may_merge_labels(column: pd.Series, kind: str | None) -> bool:
    """Whether these are decimals that may be classes, whose spelling would then matter."""
    if column.dtype.kind != "f" or (kind and not kinds()[kind].predicts_classes):
        return False
    values = column.dropna().unique()
    return len(values) <= (MAX_CLASSES if kind else FEW_VALUES) and bool((values % 1).any())


def as_classes(column: pd.Series, kind: str, positive: str | None) -> tuple[Problem, pd.Series]:
    _check_predictable(column)
    labels = as_labels(column)
    counts = labels.value_counts()
    if len(counts) > MAX_CLASSES:
        raise InputError(
            f"The target {column.name!r} has {len(counts):,} classes; the limit is "
            f"{MAX_CLASSES:,}. Check --target, or use --kind regression for a quantity."
        )
    classes = in_natural_order(counts.index)
    positive = positive_class(counts[classes].to_dict(), positive)
    problem = Problem(kind=kind, classes=classes, positive=positive)
    return problem, labels.cat.set_categories(classes)


def positive_class(counts: dict[str, int], named: str | None) -> str | None:
    """The named class. Of two, the conventional one, or else a guess: the rarer, or the last."""
    if named is not None:
        return class_named(named, counts)
    if len(counts) != 2:
        return None
    return conventional_positive([*counts]) or min(reversed(counts), key=counts.__getitem__)


def class_named(named: str, classes: Collection[str]) -> str:
    alike = [name for name in classes if name.casefold() == label_of(named).casefold()]
    if named in classes or len(alike) == 1:
        return named if named in classes else alike[0]
    raise unknown("class", named, classes)


def guessed_kind(values: np.ndarray, kind: str, columns: list[str]) -> Finding:
    """A few numbers may be classes, or may be counts or ratings. The metrics differ."""
    whole = "" if (values % 1).any() else "whole "
    return Finding(
        kind="assumption",
        severity="info",
        columns=columns,
        message=f"The target holds {len(values):,} {whole}numbers, "
        f"read as {'classes' if kind == 'classification' else 'a quantity'}.",
        evidence={"distinct": len(values)},
        fix="--kind classification or --kind regression",
        undermines=[EVERY_METRIC],
        vouch="kind",
    )


def kind_of_labels(column: pd.Series) -> str:
    """Lists are not taken for classes unasked: each would be unrelated to its members."""
    if are_label_sets(column):
        return "multilabel"
    labels = {str(label) for label in column.dropna().unique()[: MAX_CLASSES + 1]}

    def is_several(label: str) -> bool:
        parts = {part.strip() for part in re.split("[,;|]", label)}
        return len(parts) > 1 and parts <= labels

    are_lists = labels and all(re.fullmatch(r"\[.*\]|\{.*\}", one, re.S) for one in labels)
    if found := sorted(labels if are_lists else filter(is_several, labels)):
        raise InputError(
            f"The target holds lists, such as {shown(max(found, key=len))}. Give --kind multilabel "
            "if they are an item's labels, or --kind classification to take each list as a class."
        )
    return "classification"


def _assume_kind(column: pd.Series, notes: list[Finding]) -> str:
    if column.dtype.kind != "f":
        return kind_of_labels(column)
    values = np.unique(column.dropna())
    if len(values) <= 2:
        return "classification"
    if (values % 1).any():
        if len(values) <= min(FEW_VALUES, len(column) / 10):
            notes.append(guessed_kind(values, "regression", [str(column.name)]))
        return "regression"
    if len(values) > max(FEW_VALUES, min(MAX_CLASSES, len(column) // 50)):
        return "regression"
    numbered_from_the_start = values[0] in (0, 1) and values[-1] - values[0] + 1 == len(values)
    counts = column.value_counts()
    # Counts and ages also start at 0, but thin out; many numbered classes are about even.
    like_classes = len(values) <= 10 or counts.max() <= 3 * counts.min()
    classes = numbered_from_the_start and like_classes and len(column) >= 3 * len(values)
    if not classes and len(values) > FEW_VALUES:
        return "regression"
    kind = "classification" if classes else "regression"
    notes.append(guessed_kind(values, kind, [str(column.name)]))
    return kind


def _check_predictable(column: pd.Series) -> None:
    if column.dtype.kind == "M":
        raise InputError(f"The target {column.name!r} holds dates. Name another with --target.")
    if column.isna().all():
        raise InputError(
            f"The target {column.name!r} is empty in every row. Name another with --target or, "
            "for rows that have no labels, use `predict`."
        )
    if column.nunique() < 2:
        held = listed(as_labels(column).dropna().unique())
        raise InputError(f"The target {column.name!r} holds only {held}: nothing to predict.")


def as_quantity(column: pd.Series, positive: str | None) -> pd.Series:
    _check_predictable(column)
    if positive is not None:
        raise InputError("--positive needs classes. Add --kind classification, or leave it out.")
    try:
        return column.astype(np.float64)
    except ValueError as error:
        raise InputError(
            f"--kind regression needs numbers, but {column.name!r} holds "
            f"{listed(column.dropna().unique(), 4)}."
        ) from error
