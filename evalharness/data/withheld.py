"""The rows that a model fitted elsewhere was trained on, which can test no model fairly."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evalharness.core import Finding, InputError, listed
from evalharness.core.task import Task
from evalharness.data.dataset import Dataset
from evalharness.data.keys import Keys, among, numbered, row_keys
from evalharness.data.labels import as_labels, respellings
from evalharness.data.load import read_source
from evalharness.data.near_copies import has_near_copy
from evalharness.data.readers import TypedTable
from evalharness.data.supplied import align


def withheld_rows(task: Task, dataset: Dataset) -> tuple[np.ndarray | None, list[Finding]]:
    """A mask of the rows in `task.trained_on`, with their copies and groups."""
    if not task.trained_on:
        return None, []
    tables = [_read(source, task, dataset) for source in task.trained_on]
    seen = np.logical_or.reduce([_found_in(table, dataset) for table in tables])
    related = seen.copy()
    for table in tables:
        for name in filter(None, (dataset.id, dataset.group)):
            if name in table:
                ours, theirs = (_keys(frame, [name]) for frame in (dataset.frame, table))
                related |= among(ours, theirs) & dataset.frame[name].notna().to_numpy()
    withheld = among(dataset.units, dataset.units[related])
    _check_enough_is_left(dataset, withheld, "--trained-on")
    return withheld if withheld.any() else None, [_finding(dataset, seen, withheld)]


def with_previous_rows(
    dataset: Dataset, trained: np.ndarray, withheld: np.ndarray | None
) -> tuple[np.ndarray | None, Finding]:
    """Add the rows that the previous model was trained on, with their copies and groups."""
    theirs = among(dataset.units, dataset.units[trained])
    withheld = theirs if withheld is None else withheld | theirs
    _check_enough_is_left(dataset, withheld, "--previous")
    told = _finding(dataset, trained, theirs, "previous model's")
    return withheld if withheld.any() else None, told


def _read(source: Any, task: Task, dataset: Dataset) -> pd.DataFrame:
    is_path = isinstance(source, str | Path)
    name = f"--trained-on {Path(source).name}" if is_path else "The --trained-on table"
    table = read_source(source, task, like=TypedTable(dataset.frame))
    frame = align(table.frame, dataset.frame, [], name)
    shared = [column for column in dataset.features if column in frame]
    if 2 * len(shared) < len(dataset.features) and dataset.id not in frame:
        lacking = listed(column for column in dataset.features if column not in frame)
        raise InputError(f"{name} lacks the columns {lacking}, so its rows cannot be recognised.")
    for column in dataset.frame.select_dtypes("category"):
        if column in frame:
            labels = as_labels(frame[column])
            changes = respellings(labels.cat.categories, dataset.frame[column].cat.categories)
            frame[column] = labels.astype("str").replace(changes)
    return frame


def _found_in(table: pd.DataFrame, dataset: Dataset) -> np.ndarray:
    columns = [name for name in dataset.frame if name in table and name not in dataset.unkeyed]
    if not columns:
        return np.zeros(len(dataset), bool)
    if not (dataset.own_keying.coarse and dataset.target in table):
        found = among(_keys(dataset.frame, columns), _keys(table, columns))
        if dataset.own_keying.coarse:
            return found
        ours, theirs = dataset.frame[columns], table[columns]
        return found | has_near_copy(ours, theirs, bool(dataset.image_shape), dataset.allowed)
    # Equal rows of a coarse table are separate observations, so each training row takes out one.
    ours, theirs = (_keys(one, [*columns, str(dataset.target)]) for one in (dataset.frame, table))
    return among(numbered(ours, dataset.items), numbered(theirs))


def _keys(frame: pd.DataFrame, columns: list[str]) -> Keys:
    """Fractions count to single precision, since saving a table can move their last digits."""
    cells = frame[columns]
    numbers = cells.select_dtypes("float")
    with np.errstate(all="ignore"):
        rounded = numbers.where(numbers % 1 == 0, numbers.astype(np.float32).astype(float))
    cells = pd.concat([cells.drop(columns=numbers.columns), rounded], axis=1)
    return row_keys(cells, {name: name for name in columns})


def _check_enough_is_left(dataset: Dataset, withheld: np.ndarray, flag: str) -> None:
    is_test = dataset.parts == "test" if dataset.parts is not None else np.zeros(len(dataset), bool)
    if withheld.all() or (is_test.any() and withheld[is_test].all()):
        raise InputError(
            f"The fitted models were trained on every row that could test them ({flag}). "
            "Give data that they have not seen."
        )


def _finding(
    dataset: Dataset, seen: np.ndarray, withheld: np.ndarray, whose: str = "fitted models'"
) -> Finding:
    others = int(withheld.sum() - seen.sum())
    also = f", and {others:,} more share an id or group with its rows" * bool(others)
    return Finding(
        kind="trained_on",
        severity="info",
        rows=dataset.frame.index[withheld][:10].tolist(),
        message=f"{seen.sum():,} of {len(dataset):,} rows are in the {whose} training data"
        f"{also}.{' They test no model, but learners may train on them.' * bool(withheld.any())}",
        evidence={"rows": withheld.sum()},
    )
