"""The column that says how much each row counts, for `run` and `score` alike."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, Problem, listed
from evalharness.core.errors import counted
from evalharness.core.settings import Settings
from evalharness.data.readers.names import columns_among, find_column, folded
from evalharness.data.readers.table import SAMPLE_WEIGHT, shown


def weight_column(settings: Settings, names: list[str], target: str | None) -> str | None:
    """The one named, or else the usual one, unless the user has dropped it or made it a feature."""
    if settings.weight is None:
        taken = [target, *columns_among([*settings.drop, *settings.allow], names)]
        usual = (name for name in names if folded(name) == folded(SAMPLE_WEIGHT))
        return next((name for name in usual if name not in taken), None)
    if (name := find_column(settings.weight, names)) == target:
        raise InputError(f"{name!r} is the target, so it cannot also be --weight.")
    return name


def with_weights(frame: pd.DataFrame) -> pd.DataFrame:
    return frame if SAMPLE_WEIGHT in frame else frame.assign(**{SAMPLE_WEIGHT: 1.0})


def weighted(problem: Problem, column: str, notes: list[Finding]) -> Problem:
    if "weight" not in problem.type.declares or problem.scores or problem.awaits_scores:
        raise InputError(
            f"{column!r} would weigh the rows, but the figures of this {problem.kind} task take no "
            "weights. Leave out --weight, or the column."
        )
    message = f"Rows are weighted by {column!r} in every figure. Counts are of rows."
    notes.append(Finding(kind="weights", severity="info", columns=[column], message=message))
    return problem.model_copy(update={"weight": column})


def checked_weights(cells: pd.Series, numbers: np.ndarray | None = None) -> np.ndarray:
    """`numbers` are what the cells say, if those are not typed yet."""
    if numbers is None:
        numbers = cells.to_numpy(float) if cells.dtype.kind == "f" else np.full(len(cells), np.nan)
    if (bad := ~np.isfinite(numbers) | (numbers < 0)).any():
        first = cells[bad].iloc[0]
        raise InputError(
            f"A weight is a number, 0 or more, but {cells.name!r} "
            f"{'is empty or no number' if pd.isna(first) else f'holds {shown(first)}'} (see rows "
            f"{listed(cells.index[bad], 5)}). Correct or remove those rows."
        )
    if not numbers.any():
        raise InputError(f"Every weight in {cells.name!r} is 0, so no row would count.")
    return numbers


def check_classes_count(labels: pd.Series, counts: np.ndarray, column: str) -> None:
    if len(left := labels[counts].unique()) < 2:
        raise InputError(
            f"Only rows of the class {shown(left[0])} have a weight above 0 in {column!r}, so "
            "there is nothing to tell apart. Check --weight."
        )


def weightless_note(rows: Collection[int]) -> Finding:
    message = f"Set aside for having a weight of 0: {counted(len(rows), 'row')}."
    return Finding(kind="zero_weight", severity="info", rows=list(rows)[:10], message=message)
